//! State that lies behind a handle, and finding the handles that values hold.
//!
//! A container's clones share its contents, and a query's clones share its filter. So cloning what
//! holds one does not copy that state, and two holders must still share it after a load. Before a
//! world is hashed, copied or saved, a [`HandleCollector`] therefore lists every such handle once.

use std::any::{Any, TypeId};
use std::cell::{LazyCell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::hasher::StateHasher;
use crate::error::{Error, Result};
use crate::id::WorldId;
use crate::map::Map;
use crate::remapping::{MOST_NESTED_CONTAINERS, Remapping};
use crate::schema::context::with_context;
use crate::schema::value::Value;

/// Equal for a handle and its clones, while one of them lives.
pub(crate) type HandleKey = (TypeId, u64);

/// A container, a query or a system's handle. The defaults suit one that has nothing behind it.
#[allow(unused_variables)]
pub(crate) trait Handle: Any + Send + Sync {
    /// Equal for a handle and its clones, and for nothing else.
    fn identity(&self) -> u64;

    /// A clone, which shares its contents.
    fn share(&self) -> Arc<dyn Handle>;

    /// Itself, or a copy in which the ids are replaced.
    fn remapped(&self, remapping: &mut Remapping<'_>) -> Arc<dyn Handle> {
        self.share()
    }

    /// Keeps the world's local systems from writing it. It gives false, one time, if one already has.
    fn claim_as_state(&self, world: WorldId) -> bool {
        true
    }

    /// Completes the job that writes its contents, and visits the handles in those.
    fn visit_contents(&self, collector: &mut HandleCollector) -> Result<()> {
        Ok(())
    }

    /// For a container, a number that changes whenever its contents may have.
    fn write_count(&self) -> Option<u64> {
        None
    }

    /// A container's contents. `None` for any other handle.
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

/// What values of a type can hold. Values that hold nothing of interest are then skipped.
#[derive(Default)]
pub struct Holds {
    /// An entity, an archetype or a container.
    pub(crate) ids: bool,
    /// A handle, or a value whose `State` is written by hand.
    pub(crate) may_hold_handles: bool,
    /// A value that holds nothing, but whose `State` the engine has written by hand.
    pub(crate) is_by_hand: bool,
    /// A field that is marked `#[state(skip)]`.
    pub has_skipped_fields: bool,
    entered: SmallVec<[&'static str; 8]>,
}

impl Holds {
    pub(crate) fn of(describe: fn(&mut Self)) -> Self {
        let mut holds = Self::default();
        describe(&mut holds);
        holds
    }

    /// False if the type `T` was entered before, as one that holds a list of itself is.
    pub fn enter<T>(&mut self) -> bool {
        let name = std::any::type_name::<T>();
        let is_new = !self.entered.contains(&name);
        self.entered.extend(is_new.then_some(name));
        is_new
    }
}

/// Collects the handles in some values, in the order in which they were first met.
#[derive(Default)]
pub struct HandleCollector {
    pub(crate) handles: Vec<Found>,
    indices: Map<HandleKey, usize>,
    /// By holder, a digest of the values whose `Clone` the engine cannot vouch for.
    pub(crate) opaque: BTreeMap<String, u64>,
    /// The digest of the holder that is being visited.
    digest: Option<u64>,
    /// The indices of the containers whose contents are being visited.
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
    /// Runs `visit` on values that belong to the resource, system or component called `name`.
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
        let known = self.indices.get(&handle.key()).copied();
        let is_cycle = known.is_some_and(|index| self.open.contains(&index));
        if is_cycle || self.open.len() >= MOST_NESTED_CONTAINERS {
            return self.fail(Error::NestedContainers { most: MOST_NESTED_CONTAINERS });
        }
        if let Some(index) = known {
            return self.handles[index].is_shared = true;
        }
        let index = self.handles.len();
        self.indices.insert(handle.key(), index);
        let holder = Arc::default();
        self.handles.push(Found { handle: handle.share(), is_shared: false, holder });
        self.open.push(index);
        if let Err(cause) = handle.visit_contents(self) {
            self.fail(cause);
        }
        self.open.pop();
    }

    /// Visits a value that only a user's own code can look into, by converting it to a [`Value`].
    pub(crate) fn opaque(&mut self, to_value: impl FnOnce() -> Result<Value>) {
        let (value, handles) = collecting(to_value);
        handles.iter().for_each(|handle| self.handle(&**handle));
        let mut bytes = Vec::new();
        match value {
            Ok(value) => value.write_tagged(&mut bytes),
            Err(cause) => self.fail(cause),
        }
        self.digest = Some(xxh3_64_with_seed(&bytes, self.digest.unwrap_or(0)));
    }
}

/// How a handle's `to_state` writes it.
enum Writing {
    /// Each handle is added here, and written as its index.
    Collecting(Vec<Arc<dyn Handle>>),
    /// These handles are written as their numbers.
    Numbered(Map<HandleKey, u32>),
}

thread_local!(static WRITING: RefCell<Option<Writing>> = const { RefCell::new(None) });

/// Runs `code`, and also gives the handles whose `to_state` was called.
pub(crate) fn collecting<R>(code: impl FnOnce() -> R) -> (R, Vec<Arc<dyn Handle>>) {
    match with_context(&WRITING, Writing::Collecting(Vec::new()), code) {
        (outcome, Writing::Collecting(handles)) => (outcome, handles),
        _ => unreachable!("inner calls put it back"),
    }
}

/// While `code` runs, each of `handles` is written as its index among them.
pub(crate) fn numbering<'a, R>(
    handles: impl Iterator<Item = &'a dyn Handle>,
    code: impl FnOnce() -> R,
) -> R {
    let numbers = handles.map(|handle| handle.key()).zip(0..).collect();
    with_context(&WRITING, Writing::Numbered(numbers), code).0
}

/// The reference to write for `handle`, or `None` if its contents are to be written inline.
pub(crate) fn reference_to(handle: &dyn Handle) -> Option<Value> {
    WRITING.with_borrow_mut(|writing| match writing.as_mut()? {
        Writing::Collecting(handles) => {
            handles.push(handle.share());
            Some(Value::Reference(handles.len() as u32 - 1))
        }
        Writing::Numbered(numbers) => numbers.get(&handle.key()).copied().map(Value::Reference),
    })
}
