//! Mods: code that runs inside someone else's systems, and knows them only by name.
//!
//! A [`Mod`] resolves what it needs once, through a [`Loader`], and leaves hooks. A hook runs in
//! place of a system's update, and calls [`Next`] for the rest. The manual's `docs/mods.md` goes
//! through it step by step.
//!
//! ```
//! use ashlar_ecs::World;
//! use ashlar_ecs::mods::{ComponentType, Link, Loader, Mod, Off};
//! # use ashlar_ecs::{Component, System, SystemResult, SystemState};
//! # #[derive(Component, Clone, Copy)] #[component(name = "game::Health")] struct Health { now: u32 }
//! # struct Poison;
//! # impl System for Poison {
//! #     fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
//! #         Ok(state.query().all::<Health>().build().map(drop)?)
//! #     }
//! #     fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
//! #         state.entity_job::<&mut Health>().schedule_parallel(|health, _| health.now -= 1)?;
//! #         Ok(())
//! #     }
//! # }
//!
//! struct Mercy;
//!
//! impl Mod for Mercy {
//!     fn name(&self) -> &str {
//!         "mercy"
//!     }
//!
//!     fn init(&self, loader: &mut Loader) -> Result<(), Off> {
//!         let poison = loader.system("Poison")?;
//!         let health = ComponentType::resolve(loader, "game::Health")?.field::<u32>("now")?;
//!         loader.hook(&poison, Link::default(), move |context, next| {
//!             next.run(context);
//!             let mut cursor = context.cursor()?;
//!             while let Some(mut row) = cursor.next()? {
//!                 row.set(&health, row.get(&health)?.max(1))?;
//!             }
//!             Ok(())
//!         })
//!     }
//! }
//!
//! # let mut world = World::new();
//! # world.add_system(Poison)?;
//! let knight = world.create_entity(Health { now: 1 })?;
//! world.load_mod(&Mercy)?;
//! world.update()?;
//! assert_eq!(world.get_component::<Health>(knight)?.now, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// From the bottom up. The middle three need each other: a chain moves the cursors, which are kept
// with the system's hooks, which run the chain.
mod loaded;

mod chain;
mod cursor;
mod intercept;

mod loader;

mod registry;

pub use chain::{Link, Next};
pub use cursor::{Cursor, Row};
pub use loaded::Fault;
pub use loader::{Loader, Mod, SystemInfo};
pub use registry::ModInfo;

pub use crate::addons::reflect::{
    ComponentType, Data, DataMut, Off, ReadTicket, Reader, RowKey, TypedField, WriteTicket, Writer,
};
pub use crate::raw::name_hash;

/// What a hook is handed: the state of the system that it runs in (M5). It cannot outlive the hook,
/// or go to another thread.
///
/// What a hook reads, writes and schedules counts as the system's, and so never races a job. The one
/// difference is that a panic in its job is a [`Fault`] of the mod, and skips none of the system's.
///
/// ```compile_fail,E0277
/// fn hook(context: &mut ashlar_ecs::mods::Context) {
///     std::thread::scope(|scope| drop(scope.spawn(move || context.set_enabled(false))));
/// }
/// ```
pub type Context<'w> = crate::SystemState<'w>;
