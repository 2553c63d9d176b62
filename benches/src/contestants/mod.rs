//! The libraries, each in the fastest idiom that we know for it.

mod ashlar;
#[cfg(feature = "peers")]
mod bevy;
#[cfg(feature = "peers")]
mod flecs;
mod game;
mod gameplay;
#[cfg(feature = "peers")]
mod hecs;
#[cfg(feature = "peers")]
mod legion;
#[cfg(feature = "peers")]
mod rayon;
#[cfg(feature = "peers")]
mod sparsey;
mod vecs;

pub use self::vecs::Vecs;
#[cfg(feature = "peers")]
pub use self::{flecs::Flecs, rayon::Rayon};
pub use ashlar_ecs::World as Ashlar;
#[cfg(feature = "peers")]
pub use {
    ::hecs::World as Hecs, ::legion::World as Legion, ::sparsey::World as Sparsey,
    bevy_ecs::world::World as Bevy,
};

pub trait Named {
    /// The title of its column.
    const NAME: &str;
}

/// A library's world.
pub trait Contestant: Sized + 'static {
    type Id: Copy + 'static;

    fn new() -> Self;

    /// Creates `body(0)` to `body(count - 1)` in one call.
    fn create_bodies(&mut self, count: usize) -> Vec<Self::Id>;

    /// Creates `unit(0)` to `unit(count - 1)` in one call.
    fn create_units(&mut self, count: usize) -> Vec<Self::Id>;

    /// For libraries that are faster when nobody wants the ids.
    fn create_units_without_ids(&mut self, count: usize) {
        self.create_units(count);
    }

    /// The checksums of all its components, and 1 for each `Tag`.
    fn checksum(&mut self) -> u64;
}

/// A world that can create one entity from the tuple `B`.
pub trait Create<B>: Contestant {
    fn create(&mut self, bundle: B) -> Self::Id;
}

/// How a peer lists entities: inline while they are few, as Ashlar's buffers are.
#[cfg(feature = "peers")]
type IdList<Id> = smallvec::SmallVec<[Id; 4]>;
