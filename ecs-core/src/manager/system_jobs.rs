//! What the manager knows of the system that is running.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use ashlar_jobs::host::{HandleList, PanicSink};
use ashlar_jobs::recording::SyncReason;
use ashlar_jobs::sync::{AtomicU64, Ordering};
use ashlar_jobs::{Access, JobHandle};

use crate::error::Result;
use crate::id::{Entity, WorldId};
use crate::matching::{FilterCell, Filtered, QueryIndex, Since};
use crate::raw::{Epoch, RawStore, TermPlanId, TypeIndex, TypeKey, TypeRegistry, Version};
use crate::storage::Store;

/// A system's part in the tracking. The tracker holds it while the system runs.
#[derive(Default)]
pub(crate) struct SystemJobs {
    /// Whose `loops` and `queries` these are. Safe code can swap two worlds' managers (H11).
    pub(crate) world: WorldId,
    /// Its index among that world's systems.
    pub(crate) index: usize,
    /// Its read and write sets (DEP-1).
    pub(super) types: Vec<(TypeIndex, Access)>,
    /// The part of them that the world has not met, and so has no index for.
    unmet_types: Vec<(&'static TypeKey, Access)>,
    /// The loops whose types are in those sets, by their [`loop_key`].
    loops: Vec<usize>,
    /// `None` while it is still `earlier_jobs`. A job follows those directly, so they are seldom
    /// combined.
    pub(super) dependency: Option<JobHandle>,
    /// The jobs from outside this update that conflict with its sets. Even an independent job
    /// follows them, if it uses a component.
    pub(super) earlier_jobs: HandleList,
    /// The id of the first job of this update, or `u64::MAX`. Jobs follow the earlier users of their
    /// containers (G11).
    pub(super) first_job: u64,
    /// The queries that it has built, or implied by a loop or a job (SYS-4).
    pub(crate) queries: Vec<QueryIndex>,
    pub(crate) last_version: LastVersion,
    /// Those that mods can find. The first is the default for a cursor (M6).
    pub(crate) named_queries: Vec<NamedQuery>,
    /// Until its `on_create` has returned.
    pub(crate) is_new: bool,
    /// While a mod's code runs instead of the system's.
    pub(crate) hook: Option<HookScope>,
}

pub(crate) struct NamedQuery {
    pub(crate) name: Cow<'static, str>,
    /// The index, and the types of the filter's values, mean nothing in any other.
    pub(crate) world: WorldId,
    pub(crate) index: QueryIndex,
    pub(crate) filter: FilterCell,
    pub(crate) owners_last_version: LastVersion,
}

/// What a hook leaves to be looked at afterwards.
#[derive(Default)]
pub(crate) struct HookScope {
    /// The panics of its jobs are the mod's, and not the system's (M4).
    pub(crate) panics: PanicSink,
    pub(crate) jobs: HandleList,
    /// The replicated components that it has written and not yet marked (M7).
    /// They go by the entity and the hash of the type's name.
    pub(crate) unmarked: BTreeMap<(Entity, u32), TypeIndex>,
}

impl SystemJobs {
    pub(crate) fn new(world: WorldId, index: usize, last_version: LastVersion) -> Box<Self> {
        Box::new(Self { world, index, last_version, is_new: true, ..Self::default() })
    }

    /// A query that is built again replaces the last one of its name.
    pub(crate) fn keep_query(
        &mut self,
        name: Option<&'static str>,
        world: WorldId,
        index: QueryIndex,
        filter: &FilterCell,
    ) {
        let name = match name {
            _ if self.hook.is_some() => return,
            Some(name) => Cow::Borrowed(name),
            None if self.is_new => format!("query {}", self.named_queries.len() + 1).into(),
            None => return,
        };
        let owners_last_version = self.last_version.clone();
        let query = NamedQuery { name, world, index, filter: filter.clone(), owners_last_version };
        match self.named_queries.iter_mut().find(|earlier| earlier.name == query.name) {
            Some(earlier) => *earlier = query,
            None => self.named_queries.push(query),
        }
    }

    /// Lets mods find a `Query` that is borrowed in `on_create`, as a function's parameters are.
    #[inline]
    pub(crate) fn keep_view(&mut self, world: WorldId, query: &Filtered) {
        if self.is_new {
            let filter = FilterCell::default();
            query.filter.as_deref().inspect(|&own| filter.set(Some(own.clone())));
            self.keep_query(None, world, query.index, &filter);
        }
    }

    pub(crate) fn set_queries(&mut self, queries: &[QueryIndex]) {
        if self.queries != queries {
            queries.clone_into(&mut self.queries);
            // Each loop then adopts its query again.
            self.loops.clear();
        }
    }

    /// Completes the dependency that it left last time (DEP-4).
    #[inline(always)]
    pub(crate) fn complete_previous_update(&self, store: &RawStore) -> Result<()> {
        if !store.in_flight().is_empty()
            && let Some(dependency) = &self.dependency
        {
            store.in_flight().complete(dependency, &|| SyncReason::PreviousUpdate)?;
        }
        Ok(())
    }

    /// Its dependency, as one handle.
    #[inline]
    pub(super) fn combined_dependency(&mut self, store: &RawStore) -> &JobHandle {
        self.dependency.get_or_insert_with(|| combine(&self.earlier_jobs, store))
    }

    #[inline(always)]
    #[allow(clippy::manual_contains, reason = "that is tuned for long lists")]
    pub(super) fn has_declared_loop(&self, plan: TermPlanId, implies_query: bool) -> bool {
        self.loops.iter().any(|&known| known == loop_key(plan, implies_query))
    }

    pub(super) fn note_loop(&mut self, world: WorldId, plan: TermPlanId, implies_query: bool) {
        if self.world == world && !self.has_declared_loop(plan, implies_query) {
            self.loops.push(loop_key(plan, implies_query));
        }
    }

    /// Like `widen`, for a type that the world has not met, and so no job uses yet.
    #[cold]
    pub(super) fn declare_unmet(&mut self, key: &'static TypeKey, access: Access) {
        if !self.unmet_types.iter().any(|(unmet, declared)| unmet.is(key) && *declared >= access) {
            self.unmet_types.push((key, access));
        }
    }

    /// Adds to the sets. True if that changed them.
    #[inline]
    pub(super) fn widen(&mut self, index: TypeIndex, access: Access) -> bool {
        match self.types.iter_mut().find(|(declared, _)| *declared == index) {
            Some((_, declared)) if *declared >= access => return false,
            Some((_, declared)) => *declared = access,
            None => self.types.push((index, access)),
        }
        true
    }

    #[inline]
    pub(super) fn resolve_unmet_types(&mut self, types: &TypeRegistry) {
        if !self.unmet_types.is_empty() {
            self.resolve_some(types);
        }
    }

    #[cold]
    fn resolve_some(&mut self, types: &TypeRegistry) {
        for position in (0..self.unmet_types.len()).rev() {
            let (key, access) = self.unmet_types[position];
            if let Some(index) = types.find(key) {
                self.unmet_types.remove(position);
                self.widen(index, access);
            }
        }
    }
}

fn combine(jobs: &HandleList, store: &RawStore) -> JobHandle {
    if jobs.is_clear() {
        return JobHandle::default();
    }
    let (combined, is_new) = jobs.clone().take_combined();
    if is_new {
        store.in_flight().add(&combined);
    }
    combined
}

#[inline(always)]
fn loop_key(plan: TermPlanId, implies_query: bool) -> usize {
    2 * plan.0 + usize::from(implies_query)
}

/// When a system last ran (VER-3), which its queries compare against (VER-10).
#[derive(Clone, Debug, Default)]
pub(crate) struct LastVersion(Arc<LastUpdate>);

#[derive(Debug, Default)]
struct LastUpdate {
    version: AtomicU64,
    /// For a local system, the dirty epoch that began then.
    epoch: Option<AtomicU64>,
}

impl LastVersion {
    pub(crate) fn new(is_local: bool) -> Self {
        Self(Arc::new(LastUpdate { epoch: is_local.then(Default::default), ..Default::default() }))
    }

    pub(super) fn has_other_owners(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn is_local(&self) -> bool {
        self.0.epoch.is_some()
    }

    pub(crate) fn get(&self) -> Version {
        Version::new(self.0.version.load(Ordering::Relaxed) as u32)
    }

    #[inline]
    pub(crate) fn set(&self, version: Version) {
        self.0.version.store(version.get().into(), Ordering::Relaxed);
    }

    /// It changes with each update. For a local system that holds even if a restore came between.
    pub(crate) fn turn(&self) -> u32 {
        self.0.epoch.as_ref().unwrap_or(&self.0.version).load(Ordering::Relaxed) as u32
    }

    pub(crate) fn set_epoch(&self, epoch: Epoch) {
        self.0.epoch.iter().for_each(|own| own.store(epoch.to_bits(), Ordering::Relaxed));
    }

    /// A restore rewinds versions, so a local system's filters go by dirty epochs (F4).
    #[inline]
    pub(crate) fn since(&self, store: &Store) -> Since {
        match &self.0.epoch {
            None => Since::Version(self.get()),
            Some(epoch) => {
                Since::Epoch(store.lowest_stamp(Epoch::from_bits(epoch.load(Ordering::Relaxed))))
            }
        }
    }
}
