//! Systems, the groups that update them, and the world that holds both.

mod barrier;
mod cursor;
mod default_groups;
mod driver;
mod fields;
mod group;
mod image;
mod intercept;
mod order;
mod rate;
mod registry;
mod state;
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
pub use fields::SystemField;
pub(crate) use fields::{FieldCopy, FieldImage, FieldRef};
pub use group::SystemGroup;
pub(crate) use image::{SystemImage, SystemsImage};
pub(crate) use intercept::{Extension, Interceptor, Original};
pub use order::{OrderWarning, UpdateOrder};
pub use rate::FixedStep;
pub use registry::SystemHandle;
pub(crate) use registry::Systems;
pub use state::SystemState;
pub(crate) use system::catch_panic;
pub use system::{GroupId, System, SystemResult};
pub use time::Time;
pub use world::World;
pub(crate) use world::check_time;
