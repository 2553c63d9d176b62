//! [Proptest](proptest) strategies that put a world through random operations on your own
//! components. It needs the `proptest` feature.
//!
//! List the types in [`Operations`], draw sequences from it, and check after each step what should
//! always hold. A failure shrinks to a few operations, which print as readable lines.
//!
//! ```
//! use ashlar_ecs::strategies::Operations;
//! use ashlar_ecs::{Component, Entity, World};
//! use proptest::prelude::*;
//! use proptest::test_runner::TestRunner;
//!
//! #[derive(Component, Clone, Copy, Debug)]
//! struct Health(u32);
//!
//! #[derive(Component, Clone, Copy, Debug)]
//! struct Target(Entity);
//!
//! // The bug: a target may have died, or may have no health.
//! fn attack(world: &mut World) -> ashlar_ecs::Result<()> {
//!     let mut targets = Vec::new();
//!     world.for_each::<&Target>(|target| targets.push(target.0))?;
//!     targets.into_iter().try_for_each(|target| world.set_component(target, Health(0)))
//! }
//!
//! let operations = Operations::new().component((1..100_u32).prop_map(Health)).reference(Target);
//! let outcome = TestRunner::deterministic().run(&operations.sequences(0..20), |sequence| {
//!     let mut world = World::new();
//!     for operation in &sequence {
//!         operation.apply(&mut world)?;
//!         attack(&mut world)?;
//!     }
//!     Ok(())
//! });
//! assert!(outcome.unwrap_err().to_string().contains("Target"));
//! ```
//!
//! # Observers, relations and events
//!
//! Set the world up as your game does, and list its relations and events too.
//!
//! ```
//! use ashlar_ecs::strategies::Operations;
//! use ashlar_ecs::*;
//! use proptest::prelude::*;
//! use proptest::test_runner::TestRunner;
//!
//! #[derive(Component, Clone, Copy, Debug)]
//! struct Purse(u32);
//!
//! #[derive(Relation, Clone, Copy)]
//! #[relation(hierarchy, destroy_source)]
//! struct CarriedBy(Entity);
//!
//! #[derive(Relation, Clone, Copy)]
//! #[relation(many)]
//! struct Owes(Entity);
//!
//! #[derive(Event, Clone)]
//! struct Paid(Entity, u32);
//!
//! let operations = Operations::new()
//!     .component((1..100_u32).prop_map(Purse))
//!     .reference(CarriedBy)
//!     .relating(Owes)
//!     .event(1..9_u32, Paid);
//! let outcome = TestRunner::deterministic().run(&operations.sequences(0..20), |sequence| {
//!     let mut world = World::new();
//!     // The bug: it also runs for an owner that has been destroyed.
//!     world.on_remove::<Purse>(|world, owner, _| Ok(world.set_entity_enabled(owner, false)?))?;
//!     for operation in &sequence {
//!         operation.apply(&mut world)?;
//!         world.update()?;
//!     }
//!     Ok(())
//! });
//! assert!(outcome.unwrap_err().to_string().contains("Destroy"));
//! ```

mod changes;
mod operation;
mod operations;

pub use operation::Operation;
pub use operations::Operations;
