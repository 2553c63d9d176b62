//! Who reads a queue, and which of its items are therefore kept.

use std::ops::{Deref, DerefMut};
use std::sync::Weak;

use ashlar_jobs::NativeBox;

use super::cursor::Cursor;
use super::queue::{AnyQueue, StoredQueue};
use crate::id::Entity;
use crate::map::Map;
use crate::raw::TypeIndex;
use crate::storage::Store;

/// How many turns in a row a reader with a full backlog may miss before it has stalled.
const GRACE_TURNS: u32 = 256;

/// The names of the variants are part of the save format.
#[derive(ashlar_macros::State, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ChannelKind {
    Events,
    Added,
    Removed,
    RemovedValues,
}

impl ChannelKind {
    /// How the name of each queue, and so of its stand-in type, begins.
    pub(crate) const PREFIX: &str = "the queue of ";

    pub(crate) fn queue_name(self, subject: &str) -> String {
        let what = ["events", "added", "removed", "removed values"][self as usize];
        format!("{}{what} {subject}", Self::PREFIX)
    }
}

/// The item that a removal or an addition would give for each of these entities, which have the
/// type. It takes out any entity whose value cannot be cloned.
pub(crate) type ListItems = fn(&Store, TypeIndex, &mut Vec<Entity>) -> StoredQueue;

#[derive(Clone)]
pub(crate) enum Owner {
    /// By its index.
    System(usize),
    Host,
    /// It reads for as long as this can be upgraded.
    Addon(Weak<()>),
}

impl PartialEq for Owner {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::System(one), Self::System(other)) => one == other,
            (Self::Addon(one), Self::Addon(other)) => one.ptr_eq(other),
            (one, other) => matches!((one, other), (Self::Host, Self::Host)),
        }
    }
}

pub(crate) struct Reader {
    pub(crate) owner: Owner,
    pub(crate) is_local: bool,
    /// Whether it joined in `on_create`, and so belongs to the program rather than to its state.
    pub(crate) is_declared: bool,
    cursor: Cursor,
    /// While its backlog is full.
    pub(crate) stall: Option<Stall>,
    /// A clone of the cursor that jobs claim, so that two never move it at once.
    for_jobs: Option<NativeBox<Cursor>>,
}

/// A reader as it was at the start of the last frame.
#[derive(Clone, Copy)]
pub(crate) struct Stall {
    pub(crate) taken: u64,
    /// Its system's.
    pub(crate) last_turn: u32,
    pub(crate) missed_turns: u32,
}

/// What retention needs to know of a world's systems, by their indices.
pub(crate) trait Turns {
    fn exists(&self, system: usize) -> bool;

    /// A number that changes when it is updated or stopped.
    fn last_turn(&self, system: usize) -> u32;

    /// Whether nothing but an interval or a group's rate keeps it from updating.
    fn is_scheduled(&self, system: usize) -> bool;
}

impl Reader {
    pub(crate) fn new(owner: Owner, is_local: bool, is_declared: bool, cursor: Cursor) -> Self {
        Self { owner, is_local, is_declared, cursor, stall: None, for_jobs: None }
    }

    #[inline]
    pub(crate) fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    /// No job may be reading. Its missed turns still count, or a game that often rolls back would
    /// keep a stalled reader's events for ever.
    pub(crate) fn set_cursor(&mut self, cursor: Cursor) {
        let stall = self.stall.filter(|stall| stall.taken == self.cursor.taken());
        self.stall = stall.map(|stall| Stall { taken: cursor.taken(), ..stall });
        (self.cursor, self.for_jobs) = (cursor, None);
    }

    pub(crate) fn claim_for_jobs(&mut self) -> &NativeBox<Cursor> {
        let new = || NativeBox::named("a reader's place in its queue", self.cursor.clone());
        self.for_jobs.get_or_insert_with(new)
    }

    #[inline]
    pub(crate) fn claimed_by_jobs(&self) -> Option<&NativeBox<Cursor>> {
        self.for_jobs.as_ref()
    }

    /// One that shares nothing that changes.
    pub(crate) fn copy(&self) -> Self {
        let mut cursor = Cursor::new(&[], self.cursor.base, self.cursor.lost);
        cursor.initial.clone_from(&self.cursor.initial);
        cursor.set_taken(self.cursor.taken());
        Self { owner: self.owner.clone(), cursor, for_jobs: None, ..*self }
    }

    fn exists(&self, systems: &impl Turns) -> bool {
        match &self.owner {
            &Owner::System(system) => systems.exists(system),
            Owner::Host => true,
            Owner::Addon(owner) => owner.strong_count() > 0,
        }
    }

    /// Counts its missed turns, and cuts it down to `backlog` if it has stalled. True if it lost any.
    fn begin_frame(&mut self, end: u64, backlog: u64, systems: &impl Turns) -> bool {
        let (initial, next) = self.cursor.unread();
        let unread = initial.len() as u64 + end - next;
        if initial.is_empty() && self.cursor.initial.is_some() {
            // This frees the list, and keeps the count that a stall is compared with.
            (self.cursor.base, self.for_jobs) = (next.wrapping_sub(self.cursor.taken()), None);
            self.cursor.initial = None;
        }
        if unread < backlog || unread == 0 {
            self.stall = None;
            return false;
        }
        let system = if let Owner::System(system) = self.owner { Some(system) } else { None };
        let last_turn = system.map_or(0, |system| systems.last_turn(system));
        let is_waiting = |stall: Stall| {
            stall.last_turn == last_turn && system.is_some_and(|own| systems.is_scheduled(own))
        };
        let (missed_turns, excess) = match self.stall.filter(|own| own.taken == self.cursor.taken())
        {
            None => (0, 0),
            Some(stall) if is_waiting(stall) => (stall.missed_turns, 0),
            Some(stall) if stall.missed_turns < GRACE_TURNS - 1 => (stall.missed_turns + 1, 0),
            Some(_) => (GRACE_TURNS, unread - backlog),
        };
        if excess > 0 {
            self.cursor.set_taken(self.cursor.taken() + excess);
            (self.cursor.lost, self.for_jobs) = (self.cursor.lost.saturating_add(excess), None);
        }
        self.stall = Some(Stall { taken: self.cursor.taken(), last_turn, missed_turns });
        excess > 0
    }
}

/// A queue's readers. A reader's owner never changes.
#[derive(Default)]
pub(crate) struct Readers {
    list: Vec<Reader>,
    position_by_system: Map<usize, usize>,
}

impl Readers {
    pub(crate) fn position(&self, owner: &Owner) -> Option<usize> {
        match owner {
            Owner::System(system) => self.position_by_system.get(system).copied(),
            _ => self.list.iter().position(|reader| reader.owner == *owner),
        }
    }

    pub(crate) fn push(&mut self, reader: Reader) {
        if let Owner::System(system) = reader.owner {
            self.position_by_system.insert(system, self.list.len());
        }
        self.list.push(reader);
    }

    /// Gives the earlier ones.
    pub(crate) fn replace(&mut self, readers: Vec<Reader>) -> Vec<Reader> {
        let earlier = std::mem::replace(&mut self.list, readers);
        self.find_positions();
        earlier
    }

    fn retain(&mut self, stays: impl Fn(&Reader) -> bool) {
        let earlier = self.list.len();
        self.list.retain(stays);
        if self.list.len() < earlier {
            self.find_positions();
        }
    }

    fn find_positions(&mut self) {
        self.position_by_system.clear();
        for (position, reader) in self.list.iter().enumerate() {
            if let Owner::System(system) = reader.owner {
                self.position_by_system.insert(system, position);
            }
        }
    }
}

impl Deref for Readers {
    type Target = [Reader];

    #[inline]
    fn deref(&self) -> &[Reader] {
        &self.list
    }
}

impl DerefMut for Readers {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Reader] {
        &mut self.list
    }
}

/// Where the events begin that are kept for readers to come. Each is at most the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    /// For a system that has yet to run, and may turn out to read them.
    pub(crate) held: u64,
    pub(crate) previous_frame: u64,
    pub(crate) this_frame: u64,
}

/// All of a queue but its items.
pub(crate) struct Channel {
    pub(crate) stand_in: TypeIndex,
    pub(crate) kind: ChannelKind,
    pub(crate) is_local: bool,
    /// The stable name of the event or the component.
    pub(crate) subject: String,
    /// The component, unless it has events.
    pub(crate) watched: Option<(TypeIndex, ListItems)>,
    pub(crate) backlog: u64,
    pub(crate) readers: Readers,
    pub(crate) marks: Marks,
    /// Like [`Marks::held`], for a local system. It is not state.
    pub(crate) held_for_local: u64,
}

impl Channel {
    /// Panics if a job writes it.
    pub(crate) fn queue<'w>(&self, store: &'w Store) -> &'w dyn AnyQueue {
        let stored =
            store.resource(self.stand_in).and_then(|own| own.downcast_ref::<StoredQueue>());
        &**stored.expect("a channel has a queue")
    }

    /// Panics if a job uses it.
    #[inline]
    pub(crate) fn queue_mut<'w>(&self, store: &'w mut Store) -> &'w mut StoredQueue {
        store.resource_mut(self.stand_in).expect("a channel has a queue")
    }

    /// The number of the oldest item that these readers need, or a reader that is yet to come.
    pub(crate) fn oldest_for<'a>(
        &self,
        readers: impl Iterator<Item = &'a Reader>,
        end: u64,
    ) -> u64 {
        let for_new = if self.kind == ChannelKind::Events { self.marks.held } else { end };
        readers.map(|reader| reader.cursor.unread().1).fold(for_new, u64::min)
    }

    /// The retention rule. `is_starting` says whether a system awaits its first update, and whether
    /// a local one does.
    pub(crate) fn begin_frame(
        &mut self,
        store: &mut Store,
        systems: &impl Turns,
        is_starting: [bool; 2],
    ) {
        let (queue, earlier) = (self.queue_mut(store), self.readers.len());
        let (end, recent) = (queue.end(), self.marks.this_frame);
        self.readers.retain(|reader| reader.exists(systems));
        let mut has_let_go = self.readers.len() < earlier;
        for reader in self.readers.iter_mut() {
            has_let_go |= reader.begin_frame(end, self.backlog, systems);
        }
        let hold = |held: u64, is_starting| match is_starting {
            true => held.max(recent.saturating_sub(self.backlog)),
            false => recent,
        };
        let held = hold(self.marks.held, is_starting[0]);
        self.marks = Marks { held, previous_frame: recent, this_frame: end };
        self.held_for_local = hold(self.held_for_local, is_starting[1]);
        let for_local = if self.kind == ChannelKind::Events { self.held_for_local } else { end };
        queue.drop_before(self.oldest_for(self.readers.iter(), end).min(for_local));
        if has_let_go {
            queue.shrink();
        }
    }
}

/// A world's channels, in the order of their stand-ins. None is ever removed.
#[derive(Default)]
pub(crate) struct Channels(pub(crate) Vec<Channel>);

impl Channels {
    #[inline]
    pub(crate) fn find(&self, stand_in: TypeIndex) -> Option<usize> {
        self.0.binary_search_by_key(&stand_in.as_usize(), |own| own.stand_in.as_usize()).ok()
    }
}
