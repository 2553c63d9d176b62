//! Systems, the groups that update them, and the world that holds both.

// From the bottom up: each module uses only its own group and those before it.
mod fields;
mod handle;
mod provenance;
mod requirements;
mod time;
mod topological;
mod waiting;

mod order;

mod members;

// These four need each other: a system is handed a state, whose driver calls the registry's systems.
mod driver;
mod registry;
mod state;
mod system;

mod barrier;
mod group;

mod function_params;
mod rate;

mod function;

mod condition;

mod game_state;
mod settings;
mod system_like;

mod config;

mod default_groups;
mod not_a_system;

mod frame_order;

mod on_demand;
mod world;

mod turns;

pub use barrier::EntityCommandBufferSystem;
pub(crate) use barrier::is_stand_in;
pub use condition::{Condition, IntoCondition, OnlyReads, not};
pub use config::{IntoSystem, SystemConfig};
pub use default_groups::{
    FixedStepSimulationSystemGroup, InitializationSystemGroup, LateSimulationSystemGroup,
    PresentationSystemGroup, SimulationSystemGroup, VariableRateSimulationSystemGroup, barriers,
};
pub use fields::{Declared, SystemField};
pub(crate) use fields::{constant_fields, digest};
pub(crate) use function::is_pointer;
pub use function_params::{BesideState, CommandsAt, Kept, Own, SystemParam};
pub use game_state::{GameState, StateValue, in_state};
pub use group::SystemGroup;
pub use handle::SystemHandle;
pub(crate) use members::{Members, Timing, reaches};
pub use not_a_system::NotASystem;
pub use order::{OrderWarning, UpdateOrder};
pub(crate) use provenance::Creator;
pub use rate::FixedStep;
pub(crate) use registry::{Body, Entry, Interceptor, Status, SystemListener, Systems};
pub(crate) use requirements::Requirements;
pub use state::SystemState;
pub(crate) use system::{Callback, catch_panic};
pub use system::{GroupId, System, SystemResult};
pub(crate) use time::is_valid_time;
pub use time::{FrameNumber, Time};
pub use world::World;
