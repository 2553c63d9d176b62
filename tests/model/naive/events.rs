//! Events, additions and removals, and the frames in which systems read them (docs/game/events.md).
//! There is no shared queue here: each reader is handed a copy of everything.

use super::observers::Note;
use super::store::Model;
use crate::model::game::{BACKLOG, Entry, Feed, Game, Happening, Item, Reader, Role};
use crate::model::language::{Clause, Id, Query, Value};
use crate::model::types::Type;

const MOST_MISSED_TURNS: usize = 256;

#[derive(Clone)]
pub(super) struct Inbox {
    feed: Feed,
    is_local: bool,
    unread: Vec<Item>,
    lost: u64,
    /// `None` if nothing was counted at the last frame's start, or it has read since.
    missed_turns: Option<usize>,
    /// A restore has brought it to signals that are not of its past, and the model has lost track.
    is_adrift: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Status {
    is_disabled: bool,
    is_running: bool,
    /// Whether it has been updated or stopped since the last frame's start.
    has_had_turn: bool,
}

impl Model {
    pub fn new(game: &Game) -> Self {
        let statuses = vec![Status::default(); game.systems.len()];
        let mut model = Self { game: game.clone(), statuses, ..Self::default() };
        for (place, system) in game.systems.iter().enumerate() {
            if let Role::Reader { feed, is_local, .. } = system.role {
                model.add_reader(Reader::System(place), feed, is_local);
            }
        }
        model
    }

    pub fn add_reader(&mut self, reader: Reader, feed: Feed, is_local: bool) {
        let first_recent = self.frame_starts.iter().rev().nth(1).copied().unwrap_or(0);
        let (unread, lost) = match feed {
            Feed::Signals => (self.signals[first_recent..].to_vec(), first_recent as u64),
            Feed::Added(ty) => (self.having(ty).into_iter().map(|id| (id, vec![])).collect(), 0),
            _ => (Vec::new(), 0),
        };
        let inbox = Inbox { feed, is_local, unread, lost, missed_turns: None, is_adrift: false };
        self.inboxes.insert(reader, inbox);
    }

    pub(super) fn signal(&mut self, about: Id, value: Value) {
        self.signals.push((about, vec![value]));
        for inbox in self.inboxes.values_mut().filter(|inbox| inbox.feed == Feed::Signals) {
            inbox.unread.push((about, vec![value]));
        }
    }

    pub(super) fn tell_readers(&mut self, note: &Note) {
        self.inboxes.values_mut().for_each(|inbox| inbox.hear(note));
    }

    pub fn read(&mut self, reader: Reader, appetite: usize) -> Entry {
        let inbox = self.inboxes.get_mut(&reader).unwrap();
        let items = Vec::from_iter(inbox.unread.drain(..appetite.min(inbox.unread.len())));
        if !items.is_empty() {
            inbox.missed_turns = None;
        }
        Entry::Read { reader, items, left: inbox.unread.len(), lost: inbox.lost }
    }

    pub fn read_as_host(&mut self, feed: Feed) {
        if !self.inboxes.contains_key(&Reader::Host(feed)) {
            self.add_reader(Reader::Host(feed), feed, true);
        }
        let entry = self.read(Reader::Host(feed), usize::MAX);
        self.journal.push(entry);
    }

    pub fn is_adrift(&self, reader: Reader) -> bool {
        self.inboxes[&reader].is_adrift
    }

    pub fn set_system_enabled(&mut self, system: usize, enabled: bool) {
        self.statuses[system].is_disabled = !enabled;
    }

    pub fn update(&mut self) {
        self.count_missed_turns();
        let frame = self.frame_starts.len() as u32;
        self.frame_starts.push(self.signals.len());
        for (place, system) in self.game.systems.clone().into_iter().enumerate() {
            let status = &mut self.statuses[place];
            let is_due = frame % system.interval == system.offset;
            status.has_had_turn = is_due && (status.is_running || !status.is_disabled);
            if !is_due {
                continue;
            }
            status.is_running = !status.is_disabled;
            match system.role {
                _ if status.is_disabled => {}
                Role::Writer => {
                    let terms = vec![(Clause::All, Type::Plain), (Clause::All, Type::Flag)];
                    for id in self.matches(&Query::of(terms)) {
                        self.signal(id, self.values_of(id, Type::Plain)[0]);
                    }
                }
                Role::Reader { appetite, .. } => {
                    let entry = self.read(Reader::System(place), appetite);
                    self.journal.push(entry);
                }
            }
        }
    }

    /// "What is kept". No sequence comes near the backlog of additions and removals.
    fn count_missed_turns(&mut self) {
        for (reader, inbox) in self.inboxes.iter_mut().filter(|(_, it)| it.feed == Feed::Signals) {
            let is_waiting = matches!(*reader, Reader::System(place)
                if !self.statuses[place].is_disabled && !self.statuses[place].has_had_turn);
            inbox.missed_turns = match inbox.missed_turns {
                _ if inbox.unread.len() < BACKLOG => None,
                None => Some(0),
                Some(missed) if is_waiting => Some(missed),
                Some(missed) => {
                    if missed + 1 >= MOST_MISSED_TURNS {
                        let excess = inbox.unread.len() - BACKLOG;
                        inbox.lost += inbox.unread.drain(..excess).len() as u64;
                    }
                    Some(missed + 1)
                }
            };
        }
    }

    /// Becomes `past`, except for what is local.
    pub fn restore(&mut self, past: &Self) {
        let present = self.take_state_of(past);
        for (&reader, inbox) in present.inboxes.iter().filter(|(_, inbox)| inbox.is_local) {
            let mut inbox = inbox.clone();
            if inbox.feed == Feed::Signals {
                let taken_back = present.signals.len().saturating_sub(past.signals.len());
                inbox.unread.truncate(inbox.unread.len().saturating_sub(taken_back));
                inbox.is_adrift |= !present.signals.starts_with(&past.signals);
            }
            inbox.hear_of_replacement(&present, past, |id, ty| {
                present.has(id, ty) && past.has(id, ty)
            });
            self.inboxes.insert(reader, inbox);
        }
    }

    /// Becomes `saved`, except for what is local.
    pub fn load(&mut self, saved: &Self) {
        let present = self.take_state_of(saved);
        for (&reader, inbox) in present.inboxes.iter().filter(|(_, inbox)| inbox.is_local) {
            let mut inbox = inbox.clone();
            if inbox.feed == Feed::Signals {
                inbox.lost += inbox.unread.drain(..).len() as u64;
            }
            inbox.hear_of_replacement(&present, saved, |_, _| false);
            self.inboxes.insert(reader, inbox);
        }
    }

    /// Gives the model as it was. Local readers are left for the caller to bring over.
    fn take_state_of(&mut self, other: &Self) -> Self {
        let present = std::mem::replace(self, other.clone());
        self.inboxes.retain(|_, inbox| !inbox.is_local);
        for (place, _) in other.game.systems.iter().enumerate().filter(|(_, it)| it.is_local()) {
            self.statuses[place] = present.statuses[place];
        }
        present
    }
}

impl Inbox {
    fn hear(&mut self, Note { happening, ty, item }: &Note) {
        match happening {
            Happening::Added if self.feed == Feed::Added(*ty) => self.unread.push(item.clone()),
            Happening::Removed if self.feed == Feed::Removed(*ty) => {
                self.unread.push((item.0, Vec::new()));
            }
            Happening::Removed if self.feed == Feed::RemovedValues(*ty) => {
                self.unread.push(item.clone());
            }
            _ => {}
        }
    }

    /// Every entity loses the type in `old` and gains it in `new`, unless it `stays`.
    fn hear_of_replacement(&mut self, old: &Model, new: &Model, stays: impl Fn(Id, Type) -> bool) {
        let (Feed::Added(ty) | Feed::Removed(ty) | Feed::RemovedValues(ty)) = self.feed else {
            return;
        };
        for id in old.having(ty).into_iter().filter(|&id| !stays(id, ty)) {
            self.hear(&Note {
                happening: Happening::Removed,
                ty,
                item: (id, old.shown_values(id, ty)),
            });
        }
        for id in new.having(ty).into_iter().filter(|&id| !stays(id, ty)) {
            self.hear(&Note { happening: Happening::Added, ty, item: (id, Vec::new()) });
        }
    }
}
