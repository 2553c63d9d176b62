//! One observer, and a list of them.

use std::panic::Location;

use crate::error::{Cause, Error};
use crate::manager::EntityManager;
use crate::raw::{TypeIndex, TypeKey};
use crate::storage::{ChangeKind, LogEntry};
use crate::systems::SystemResult;

pub(super) type Stateless = dyn Fn(&mut EntityManager, LogEntry) -> SystemResult + Send + Sync;
pub(super) type Local = dyn FnMut(&mut EntityManager, LogEntry) -> SystemResult + Send;

/// What an observer runs for, and where it was registered.
#[derive(Clone, Copy)]
pub(super) struct Trigger {
    pub(super) key: &'static TypeKey,
    pub(super) kind: ChangeKind,
    pub(super) registered_at: &'static Location<'static>,
    /// The index of the system that registered it, if one did.
    pub(super) owner: Option<usize>,
}

impl Trigger {
    #[inline]
    pub(super) fn name(&self) -> String {
        let call = match self.kind {
            ChangeKind::Added => "on_add",
            ChangeKind::Removed => "on_remove",
            _ => "on_destroy",
        };
        format!("`{call}::<{}>` at {}", self.key.name(), self.registered_at)
    }

    #[inline]
    pub(super) fn failure(&self, entry: LogEntry, cause: Cause) -> Error {
        Error::Observer { observer: self.name(), entity: entry.entity, cause }
    }
}

/// Observers by their types, and each type's in the order of their registration.
#[derive(Clone)]
pub(super) struct ObserverList<F>(Vec<Vec<(Trigger, F)>>);

impl<F> Default for ObserverList<F> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<F> ObserverList<F> {
    pub(super) fn push(&mut self, index: TypeIndex, trigger: Trigger, observer: F) {
        self.0.resize_with(self.0.len().max(index.as_usize() + 1), Vec::new);
        self.0[index.as_usize()].push((trigger, observer));
    }

    pub(super) fn remove_those_of(&mut self, system: usize) {
        for of_type in &mut self.0 {
            of_type.retain(|(trigger, _)| trigger.owner != Some(system));
        }
    }

    pub(super) fn of(&self, entry: LogEntry) -> impl Iterator<Item = &(Trigger, F)> {
        let of_type = self.0.get(entry.index.as_usize()).map_or(&[][..], |list| list);
        of_type.iter().filter(move |(trigger, _)| trigger.kind == entry.kind)
    }

    pub(super) fn of_mut(&mut self, entry: LogEntry) -> impl Iterator<Item = &mut (Trigger, F)> {
        let of_type = self.0.get_mut(entry.index.as_usize()).map_or(&mut [][..], |list| list);
        of_type.iter_mut().filter(move |(trigger, _)| trigger.kind == entry.kind)
    }
}
