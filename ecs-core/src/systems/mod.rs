//! Systems, the groups that update them, and the world that holds both.

mod barrier;
mod cursor;
mod default_groups;
mod driver;
mod factory;
mod fields;
mod group;
mod handle;
mod image;
mod intercept;
mod members;
mod order;
mod origin;
mod rate;
mod registry;
mod state;
mod survey;
mod system;
mod time;
mod waiting;
mod world;

pub use barrier::EntityCommandBufferSystem;
pub use cursor::{Cursor, Row};
pub use default_groups::{
    FixedStepSimulationSystemGroup, InitializationSystemGroup, LateSimulationSystemGroup,
    PresentationSystemGroup, SimulationSystemGroup, VariableRateSimulationSystemGroup, barriers,
};
pub use fields::{Declared, SystemField};
pub use group::SystemGroup;
pub use handle::SystemHandle;
pub(crate) use image::{Requirements, SystemImage, SystemsImage};
pub(crate) use intercept::{Extension, Interceptor, ModSwitch, Original};
pub(crate) use members::{Members, Timing};
pub use order::{OrderWarning, UpdateOrder};
pub(crate) use origin::Origin;
pub use rate::FixedStep;
pub(crate) use registry::{Body, Entry, Systems};
pub use state::SystemState;
pub(crate) use system::catch_panic;
pub use system::{GroupId, System, SystemResult};
pub use time::Time;
pub use world::World;
pub(crate) use world::check_time;
