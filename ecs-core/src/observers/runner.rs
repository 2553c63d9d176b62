//! Running a world's observers over the log.

use std::any::Any;
use std::sync::Arc;

use ashlar_jobs::host::LocalScope;

use super::loops::Chains;
use super::observer::{Local, ObserverList, Stateless, Trigger};
use crate::error::{Cause, Error};
use crate::manager::{EntityManager, ObserverRunner};
use crate::storage::LogEntry;
use crate::systems::{SystemResult, catch_panic};

/// So many failures of local observers are kept for the next update.
const MOST_LOCAL_FAILURES: usize = 16;

#[derive(Default)]
pub(super) struct Observers {
    /// Snapshots share it.
    pub(super) stateless: Arc<ObserverList<Arc<Stateless>>>,
    pub(super) local: ObserverList<Box<Local>>,
    chains: Chains,
}

impl Observers {
    #[inline]
    pub(super) fn of(manager: &mut EntityManager) -> Option<&mut Self> {
        (manager.reactions.observers.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    #[inline]
    fn run_for(&mut self, manager: &mut EntityManager, entry: LogEntry, failures: &mut Vec<Error>) {
        let world = manager.store.id();
        for (trigger, observer) in self.local.of_mut(entry) {
            let _scope = LocalScope::begin(world.to_bits());
            manager.jobs.local.set_active(true);
            let outcome = call(manager, |manager| observer(manager, entry));
            manager.jobs.local.set_active(false);
            let refused = manager.jobs.local.take_refusal().map_err(Cause::from);
            // Its failure must not reach the caller, who would then act otherwise than on a peer.
            let kept = &mut manager.reactions.local_failures;
            if let Err(cause) = outcome.and(refused)
                && kept.len() < MOST_LOCAL_FAILURES
            {
                kept.push(trigger.failure(entry, cause));
            }
        }
        for (trigger, observer) in self.stateless.of(entry) {
            if manager.store.id() == world
                && let Err(cause) = call(manager, |manager| observer(manager, entry))
            {
                failures.push(trigger.failure(entry, cause));
            }
        }
    }

    #[inline]
    fn loop_error(&self, log: &[LogEntry], position: usize) -> Error {
        let mut changes: Vec<LogEntry> = Vec::new();
        for entry in self.chains.recent(position).map(|own| log[own]) {
            if !changes.iter().any(|own| (own.index, own.kind) == (entry.index, entry.kind)) {
                changes.push(entry);
            }
        }
        let observers = changes.iter().rev().flat_map(|&entry| self.stateless.of(entry));
        let observers = observers.map(|(trigger, _)| Trigger::name(trigger)).collect();
        Error::ObserverLoop { observers, entity: log[position].entity }
    }
}

impl ObserverRunner for Observers {
    #[inline]
    fn run(&mut self, manager: &mut EntityManager, failures: &mut Vec<Error>) {
        // What an observer reads, builds or schedules is not the running system's.
        let (world, system) = (manager.store.id(), manager.jobs.swap_running_system(None));
        let mut position = 0;
        self.chains.begin(manager.store.log.entries().len());
        while let Some(&entry) = manager.store.log.entries().get(position) {
            let log = manager.store.log.entries();
            if self.stateless.of(entry).next().is_some() && !self.chains.admits(log, position) {
                failures.push(self.loop_error(log, position));
                break;
            }
            self.run_for(manager, entry, failures);
            if manager.store.id() != world {
                return failures.push(Error::WrongWorld { what: "entity manager" });
            }
            self.chains.note_effects(position, manager.store.log.entries().len());
            position += 1;
        }
        manager.jobs.swap_running_system(system);
    }

    #[inline]
    fn remove_those_of(&mut self, system: usize) {
        Arc::make_mut(&mut self.stateless).remove_those_of(system);
        self.local.remove_those_of(system);
    }
}

/// Calls an observer, and completes the jobs that it has scheduled.
#[inline]
fn call(
    manager: &mut EntityManager,
    observer: impl FnOnce(&mut EntityManager) -> SystemResult,
) -> SystemResult {
    let outcome = catch_panic(|| observer(manager)).flatten();
    if !manager.store.in_flight().is_empty() {
        manager.store.in_flight().complete_all()?;
    }
    outcome
}

/// Which observers a world had at a snapshot, apart from the local ones.
pub(crate) struct ObserversImage(Option<Arc<ObserverList<Arc<Stateless>>>>);

impl ObserversImage {
    pub(crate) fn of(manager: &mut EntityManager) -> Self {
        Self(Observers::of(manager).map(|observers| Arc::clone(&observers.stateless)))
    }

    pub(crate) fn restore(&self, manager: &mut EntityManager) {
        if let Some(observers) = Observers::of(manager) {
            observers.stateless = self.0.clone().unwrap_or_default();
        }
    }
}
