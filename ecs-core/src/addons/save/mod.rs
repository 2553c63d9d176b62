//! A world as bytes that outlast the program. `docs/save-format.md` describes them.

mod atomic_file;
mod budget;
mod contents;
mod diff;
mod difference;
mod envelope;
mod factory;
mod file;
mod format_1;
mod inspect;
mod load;
mod options;
mod slots;
mod world_record;
mod write_entities;

use std::fmt;
use std::sync::OnceLock;

pub use atomic_file::AtomicFile;
use contents::Contents;
pub use difference::{Difference, DifferenceSubject};
pub use inspect::{SavedArchetype, SavedComponent};
pub use options::LoadOptions;

use crate::error::Result;

/// All of a world's state, as bytes that another process and a later program can load. Equal worlds
/// give equal bytes.
///
/// It describes itself, so it can be [inspected](Self::components_of) and [compared](Self::diff)
/// without the types that it holds.
///
/// ```
/// # use ashlar_ecs::{Component, Save, World};
/// #[derive(Component, Clone, Copy)]
/// #[component(name = "game::Health")]
/// struct Health(u32);
///
/// let mut world = World::new();
/// let knight = world.create_entity(Health(10))?;
/// let bytes = world.save()?.into_bytes();
///
/// let mut later = World::new();
/// later.register_components::<Health>()?;
/// later.load(&Save::from_bytes(bytes)?)?;
/// assert_eq!(later.get_component::<Health>(knight)?.0, 10);
/// assert_eq!(later.state_hash()?, world.state_hash()?);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[doc(alias("SerializeWorld", "SerializeUtility"))]
pub struct Save {
    bytes: Vec<u8>,
    /// A save that a world has just written is parsed only if it is loaded or looked into.
    contents: OnceLock<Contents>,
}

impl Save {
    /// Checks bytes that [`as_bytes`](Self::as_bytes) gave.
    ///
    /// # Errors
    /// If they are cut short or damaged, or of a newer format.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let contents = Contents::parse(&bytes, envelope::open(&bytes)?)?;
        Ok(Self { bytes, contents: contents.into() })
    }

    fn just_written(bytes: Vec<u8>) -> Self {
        Self { bytes, contents: OnceLock::new() }
    }

    #[inline]
    fn contents(&self) -> &Contents {
        let parse = || Contents::parse(&self.bytes, envelope::FORMAT);
        self.contents.get_or_init(|| parse().expect("a world writes only what can be parsed"))
    }

    /// What its file holds.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What its file holds.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Save");
        fields
            .field("frame", &self.frame())
            .field("bytes", &self.bytes.len())
            .finish_non_exhaustive()
    }
}
