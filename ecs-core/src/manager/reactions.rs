//! Reading the log of structural changes, at the end of the call that wrote it.
//!
//! Subscribers are the engine's own, and see each change at once, also one that an observer makes.
//! Observers are a user's. They run one at a time, from the outermost call alone, so a chain of
//! them takes no stack.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use super::EntityManager;
use crate::error::{Error, Result};
use crate::raw::{TypeIndex, TypeKey};
use crate::storage::{ChangeKind, LogEntry};

/// Is shown each change of one type, in the log's order, while no job is in flight. It finds a
/// removed value with `manager.store.log.removed_value(&entry)`, and makes no structural change.
pub(crate) type Subscriber = fn(&mut EntityManager, LogEntry);

/// A world's observers, as the manager knows them.
pub(crate) trait ObserverRunner: Any + Send {
    /// Runs them for every entry of the log, and for those that they add.
    fn run(&mut self, manager: &mut EntityManager, failures: &mut Vec<Error>);

    /// Removes those that the system with this index has registered.
    fn remove_those_of(&mut self, system: usize);
}

/// Which readers of the log have to wait.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum Hold {
    #[default]
    Nothing,
    Observers,
    Everything,
}

#[derive(Default)]
pub(crate) struct Reactions {
    subscribers: Vec<(TypeIndex, Subscriber)>,
    /// `None` if there are none, and while they run.
    pub(crate) observers: Option<Box<dyn ObserverRunner>>,
    pub(crate) hold: Hold,
    /// Those of local observers, which the next update reports.
    pub(crate) local_failures: Vec<Error>,
}

impl EntityManager {
    /// Shows `subscriber` every later change of a type. A restore or a load does not undo this.
    #[inline]
    pub(crate) fn subscribe(
        &mut self,
        key: &TypeKey,
        keeps_values: bool,
        subscriber: Subscriber,
    ) -> Result<TypeIndex> {
        let index = self.store.register(key)?;
        self.store.watch(index, keeps_values);
        self.reactions.subscribers.push((index, subscriber));
        Ok(index)
    }

    /// Ends a structural change: whoever watches a type that it touched hears of it.
    #[inline(always)]
    pub(crate) fn react(&mut self) -> Result<()> {
        self.react_after(Ok(()))
    }

    /// Like `react`, for a change that has this outcome.
    #[inline(always)]
    pub(crate) fn react_after<R>(&mut self, outcome: Result<R>) -> Result<R> {
        if self.store.log.has_unread()
            && let Err(failure) = self.read_log()
        {
            return Err(both(outcome.err(), *failure));
        }
        outcome
    }

    /// Makes several changes, and has the log read only after the last, even if they panic.
    #[inline]
    pub(crate) fn as_one_change<R>(
        &mut self,
        changes: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        self.holding(Hold::Everything, changes)
    }

    /// The same, but only those readers wait that `hold` names.
    #[inline]
    pub(crate) fn holding<R>(
        &mut self,
        hold: Hold,
        changes: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        let outer = self.reactions.hold;
        self.reactions.hold = if hold > outer { hold } else { outer };
        self.store.log.is_held = self.reactions.hold == Hold::Everything;
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| changes(self)));
        (self.reactions.hold, self.store.log.is_held) = (outer, outer == Hold::Everything);
        let reacted = if self.store.log.entries().is_empty() { Ok(()) } else { self.read_log() };
        let outcome = outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
        match reacted {
            Ok(()) => outcome,
            Err(failure) => Err(both(outcome.err(), *failure)),
        }
    }

    /// The error is boxed, since copying an unboxed result costs more than running an observer.
    #[inline(never)]
    pub(crate) fn read_log(&mut self) -> Result<(), Box<Error>> {
        if self.reactions.hold == Hold::Everything {
            return Ok(());
        }
        let mut failures = Vec::new();
        self.settle(&mut failures);
        if self.reactions.hold == Hold::Nothing {
            if let Some(mut observers) = self.reactions.observers.take() {
                self.reactions.hold = Hold::Observers;
                observers.run(self, &mut failures);
                (self.reactions.hold, self.reactions.observers) = (Hold::Nothing, Some(observers));
            }
            self.store.log.clear();
        }
        if failures.is_empty() { Ok(()) } else { Error::gather(failures).map_err(Box::new) }
    }

    /// Does the engine's own part for the unread entries, in rounds, since that can add more.
    #[inline]
    fn settle(&mut self, failures: &mut Vec<Error>) {
        while self.store.log.has_unread() {
            let unread = self.store.log.read_next();
            if !self.reactions.subscribers.is_empty() {
                unread.clone().for_each(|own| self.tell_subscribers(self.store.log.entries()[own]));
            }
            self.store.keep_relations(unread, failures);
        }
    }

    fn tell_subscribers(&mut self, entry: LogEntry) {
        for position in 0..self.reactions.subscribers.len() {
            let (index, subscriber) = self.reactions.subscribers[position];
            if index == entry.index && entry.kind != ChangeKind::Written {
                subscriber(self, entry);
            }
        }
    }
}

#[cold]
fn both(first: Option<Error>, second: Error) -> Error {
    match first {
        Some(first) => Error::Several(vec![first, second]),
        None => second,
    }
}
