//! Systems, the groups that update them, and the world that holds both.

mod barrier;
mod group;
mod registry;
mod state;
mod system;
mod world;

pub use barrier::EntityCommandBufferSystem;
pub use group::{
    InitializationSystemGroup, PresentationSystemGroup, SimulationSystemGroup, SystemGroup,
};
pub use registry::SystemHandle;
pub use state::SystemState;
pub use system::{GroupId, System, SystemResult};
pub use world::World;
