//! State that lies behind a handle, and finding the handles that values hold.
//!
//! A container's clones share its contents, and a query's clones share its filter. So cloning what
//! holds one does not copy that state, and two holders must still share it after a load. Before a
//! world is hashed, copied or saved, a [`HandleCollector`] therefore lists every such handle once.

use std::any::{Any, TypeId};
use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::hasher::StateHasher;
use super::references;
use crate::error::{Error, Result};
use crate::id::WorldId;
use crate::map::Map;
use crate::remapping::{MOST_NESTED_CONTAINERS, Remapping};
use crate::schema::value::Value;

/// Equal for a handle and its clones, while one of them lives.
pub(crate) type HandleKey = (TypeId, u64);

/// A container, a query or a system's handle. The defaults suit one that has nothing behind it.
#[allow(unused_variables)]
pub(crate) trait Handle: Any + Send + Sync {
    /// Equal for a handle and its clones alone.
    fn identity(&self) -> u64;

    fn share(&self) -> Arc<dyn Handle>;

    /// Itself, or a copy in which the ids are replaced.
    fn remapped(&self, remapping: &mut Remapping<'_>) -> Arc<dyn Handle> {
        self.share()
    }

    /// Keeps the world's local systems from writing it. False, once, if one has already.
    fn claim_as_state(&self, world: WorldId) -> bool {
        true
    }

    /// Completes the job that writes its contents, and shows those to the collector.
    fn visit_contents(&self, collector: &mut HandleCollector) -> Result<()> {
        Ok(())
    }

    /// For a container, a number that changes whenever its contents may have.
    fn write_count(&self) -> Option<u64> {
        None
    }

    /// `None` if only its world can describe them.
    fn save_contents(&self) -> Option<Value> {
        None
    }

    fn hash_contents(&self, hasher: &mut StateHasher<'_>) {}

    /// A new handle with a copy of the contents.
    fn copy(&self) -> Result<Arc<dyn Handle>> {
        Ok(self.share())
    }

    /// Completes the jobs that use it, and says whether `exchange` would fail.
    fn prepare_exchange(&self) -> Result<()> {
        Ok(())
    }

    /// Swaps its contents with those of `other`, which is of its type.
    fn exchange(&self, other: &dyn Handle) -> Result<()> {
        Ok(())
    }
}

impl dyn Handle {
    pub(crate) fn key(&self) -> HandleKey {
        ((self as &dyn Any).type_id(), self.identity())
    }

    pub(crate) fn is_container(&self) -> bool {
        self.write_count().is_some()
    }

    pub(crate) fn downcast<H: Handle>(&self) -> Option<&H> {
        (self as &dyn Any).downcast_ref()
    }
}

/// What values of a type can hold. It spares looking into those that hold nothing of interest.
#[derive(Default)]
pub struct Holds {
    /// An entity, an archetype or a container.
    pub(crate) ids: bool,
    /// A handle, or a value whose `State` is written by hand.
    pub(crate) may_hold_handles: bool,
    entered: SmallVec<[&'static str; 8]>,
}

impl Holds {
    pub(crate) fn of(describe: fn(&mut Self)) -> Self {
        let mut holds = Self::default();
        describe(&mut holds);
        holds
    }

    /// False if the struct `T` was entered before, as one that holds a list of itself is.
    pub fn enter<T>(&mut self) -> bool {
        let name = std::any::type_name::<T>();
        let is_new = !self.entered.contains(&name);
        self.entered.extend(is_new.then_some(name));
        is_new
    }
}

/// The handles in some values, in the order in which they were first met.
#[derive(Default)]
pub struct HandleCollector {
    pub(crate) handles: Vec<Found>,
    places: Map<HandleKey, usize>,
    /// By holder, a digest of the values whose `Clone` the engine cannot vouch for.
    pub(crate) opaque: BTreeMap<String, u64>,
    /// That of the holder which is being surveyed.
    digest: Option<u64>,
    /// The places of the containers whose contents are being surveyed.
    open: Vec<usize>,
    failure: Option<Error>,
}

pub(crate) struct Found {
    pub(crate) handle: Arc<dyn Handle>,
    /// Whether it was met more than once.
    pub(crate) is_shared: bool,
    /// The name of the resource, system or component in which it was first met.
    pub(crate) holder: Arc<str>,
}

impl HandleCollector {
    /// Has `visit` show it values that belong to the resource, system or component called `name`.
    pub(crate) fn holder(&mut self, name: &str, visit: impl FnOnce(&mut Self)) -> Result<()> {
        self.digest = self.opaque.get(name).copied();
        let earlier = self.handles.len();
        visit(self);
        let holder = LazyCell::new(|| Arc::<str>::from(name));
        self.handles[earlier..].iter_mut().for_each(|found| found.holder = Arc::clone(&holder));
        if let Some(digest) = self.digest {
            self.opaque.insert(name.to_owned(), digest);
        }
        match self.failure.take() {
            None => Ok(()),
            Some(cause @ Error::Conversion { .. }) => Err(cause),
            Some(cause) => Err(Error::conversion(name, cause)),
        }
    }

    fn fail(&mut self, cause: Error) {
        self.failure.get_or_insert(cause);
    }

    pub(crate) fn handle(&mut self, handle: &dyn Handle) {
        let known = self.places.get(&handle.key()).copied();
        let is_cycle = known.is_some_and(|place| self.open.contains(&place));
        if is_cycle || self.open.len() >= MOST_NESTED_CONTAINERS {
            return self.fail(Error::NestedContainers { most: MOST_NESTED_CONTAINERS });
        }
        if let Some(place) = known {
            return self.handles[place].is_shared = true;
        }
        let place = self.handles.len();
        self.places.insert(handle.key(), place);
        self.handles.push(Found {
            handle: handle.share(),
            is_shared: false,
            holder: Arc::default(),
        });
        self.open.push(place);
        if let Err(cause) = handle.visit_contents(self) {
            self.fail(cause);
        }
        self.open.pop();
    }

    /// For a value that only a user's own code can look into.
    pub(crate) fn opaque(&mut self, to_value: impl FnOnce() -> Result<Value>) {
        let (value, handles) = references::collecting(to_value);
        handles.iter().for_each(|handle| self.handle(&**handle));
        let mut bytes = Vec::new();
        match value {
            Ok(value) => value.write_tagged(&mut bytes),
            Err(cause) => self.fail(cause),
        }
        self.digest = Some(xxh3_64_with_seed(&bytes, self.digest.unwrap_or(0)));
    }
}
