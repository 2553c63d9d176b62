//! Opening a world's queues, and finding the reader that a call is made for.

use std::collections::VecDeque;
use std::marker::PhantomData;

use ashlar_jobs::Access;
use ashlar_jobs::host::HandleList;
use ashlar_jobs::recording::SyncReason;

use super::EntityManager;
use super::reactions::{Hold, Subscriber};
use crate::error::{Error, Result};
use crate::events::{
    AnyEvent, Channel, ChannelKind, Cursor, ListItems, Marks, Owner, Queue, Reader, Readers,
    Schema, StoredQueue,
};
use crate::raw::{AnyComponent, TypeIndex, TypeKey, Version, kind};

/// How to find a channel, and how to make it.
pub(crate) struct ChannelKey {
    pub(crate) stand_in: &'static TypeKey,
    pub(crate) kind: ChannelKind,
    pub(crate) subject: fn() -> String,
    pub(crate) backlog: u64,
    pub(crate) new_queue: fn() -> StoredQueue,
    pub(crate) watches: Option<(&'static TypeKey, Subscriber, ListItems)>,
}

/// A component type that no entity has, which orders the users of the events `E`.
struct StandIn<E>(PhantomData<fn() -> E>);

impl<E: AnyEvent> AnyComponent for StandIn<E> {
    type Kind = kind::Managed;
    const LOCAL: bool = E::CODEC.is_none();

    fn stable_name() -> String {
        ChannelKind::Events.queue_name(&E::event_name())
    }
}

impl ChannelKey {
    #[inline]
    pub(crate) fn of_events<E: AnyEvent>() -> Self {
        Self {
            stand_in: TypeKey::of::<StandIn<E>>(),
            kind: ChannelKind::Events,
            subject: E::event_name,
            backlog: E::KEPT_WHEN_STALLED,
            new_queue: || Queue::stored(VecDeque::new(), E::CODEC),
            watches: None,
        }
    }
}

/// Where a queue is in one world.
#[derive(Clone, Copy)]
pub struct QueuePlan {
    pub(crate) stand_in: TypeIndex,
    pub(crate) channel: usize,
    /// The reader's place when it was last looked for.
    pub(crate) reader: usize,
}

/// Whom a call reads for.
pub(crate) struct Caller {
    owner: Owner,
    pub(crate) is_local: bool,
    is_in_on_create: bool,
    has_run: bool,
}

impl EntityManager {
    /// Makes a type of event known, so that a save which has it can be loaded, and a
    /// [client](crate::ReplicationClient) receives it. Borrowing a reader or a writer does this too,
    /// and so does adding a function system that takes one.
    ///
    /// # Errors
    /// If the world has met another type of event with the same stable name.
    pub fn register_event<E: AnyEvent>(&mut self) -> Result<()> {
        self.open_channel(&ChannelKey::of_events::<E>()).map(drop)
    }

    /// Writes one event, after waiting for the jobs that use its type. For many, borrow an
    /// [`EventWriter`](crate::EventWriter).
    ///
    /// # Errors
    /// As for [`register_event`](Self::register_event), or if a local system would change state.
    pub fn write_event<E: AnyEvent>(&mut self, event: E) -> Result<()> {
        let QueuePlan { stand_in, channel, .. } =
            self.open_channel(&ChannelKey::of_events::<E>())?;
        self.jobs.before_access(&self.store, Some(stand_in), Access::Write)?;
        let queue = self.channels.0[channel].queue_mut(&mut self.store);
        Queue::of_mut(&mut **queue).items.push_back(event);
        Ok(())
    }

    pub(crate) fn schema(&self) -> Schema<'_> {
        Schema { store: &self.store, codecs: &self.codecs }
    }

    #[inline]
    pub(crate) fn open_channel(&mut self, key: &ChannelKey) -> Result<QueuePlan> {
        let stand_in = self.store.types().find(key.stand_in);
        match stand_in.and_then(|index| Some((index, self.channels.find(index)?))) {
            Some((stand_in, channel)) => Ok(QueuePlan { stand_in, channel, reader: 0 }),
            None => self.add_channel(key),
        }
    }

    #[inline]
    #[cold]
    fn add_channel(&mut self, key: &ChannelKey) -> Result<QueuePlan> {
        key.watches.map(|(component, ..)| self.store.register(component)).transpose()?;
        let (stand_in, mut watched) = (self.store.register(key.stand_in)?, None);
        if let Some((component, subscriber, list)) = key.watches {
            let keeps_values = key.kind == ChannelKind::RemovedValues;
            watched = Some((self.subscribe(component, keeps_values, subscriber)?, list));
        }
        self.store.replace_resource(stand_in, Some(Box::new((key.new_queue)())));
        self.channels.0.push(Channel {
            stand_in,
            kind: key.kind,
            is_local: key.stand_in.is_local,
            subject: (key.subject)(),
            watched,
            backlog: key.backlog,
            readers: Readers::default(),
            marks: Marks::default(),
            held_for_local: 0,
        });
        Ok(QueuePlan { stand_in, channel: self.channels.0.len() - 1, reader: 0 })
    }

    /// The running system, or else the host.
    #[inline]
    pub(crate) fn caller(&self) -> Result<Caller> {
        if self.reactions.hold != Hold::Nothing {
            return Err(Error::ReaderInObserver);
        }
        let system = self.jobs.with_running_system(|system| {
            (system.world == self.store.id()).then(|| Caller {
                owner: Owner::System(system.index),
                is_local: system.last_version.is_local(),
                is_in_on_create: system.is_new,
                has_run: system.last_version.get() != Version::NEVER,
            })
        });
        let host =
            Caller { owner: Owner::Host, is_local: true, is_in_on_create: false, has_run: true };
        system.unwrap_or(Some(host)).ok_or_else(|| Error::WrongWorld { what: "entity manager" })
    }

    /// Points the plan to the caller's reader, which is made if there is none.
    #[inline]
    pub(crate) fn find_reader(&mut self, plan: &mut QueuePlan) -> Result<()> {
        let (caller, readers) = (self.caller()?, &self.channels.0[plan.channel].readers);
        if readers.get(plan.reader).is_none_or(|reader| reader.owner != caller.owner) {
            let found = readers.position(&caller.owner);
            plan.reader = found.unwrap_or_else(|| self.add_reader(plan.channel, caller));
        }
        Ok(())
    }

    #[inline]
    #[cold]
    fn add_reader(&mut self, channel: usize, caller: Caller) -> usize {
        let Caller { owner, is_local, is_in_on_create, has_run } = caller;
        let own = &self.channels.0[channel];
        let cursor = if own.kind == ChannelKind::Events && !is_in_on_create {
            let held = if is_local { own.held_for_local } else { own.marks.held };
            let start = if has_run { own.marks.previous_frame } else { held };
            // Nobody knows which of the earlier events it would have read.
            Cursor::new(&[], start, start)
        } else {
            self.first_cursor(own)
        };
        let readers = &mut self.channels.0[channel].readers;
        readers.push(Reader::new(owner, is_local, is_in_on_create, cursor));
        readers.len() - 1
    }

    /// That of a new system. No job writes a queue of changes, so this waits for none.
    pub(crate) fn first_cursor(&self, channel: &Channel) -> Cursor {
        let Some((component, _)) = channel.watched else {
            return Cursor::new(&[], channel.marks.previous_frame, 0);
        };
        let is_added = channel.kind == ChannelKind::Added;
        let initial =
            if is_added { self.store.sorted_entities_with(component) } else { Vec::new() };
        Cursor::new(&initial, channel.queue(&self.store).end(), 0)
    }

    /// Before a reader is lent to the main thread, which has its turn after the reader's own jobs.
    #[inline]
    pub(crate) fn prepare_reader(&mut self, plan: &mut QueuePlan, access: Access) -> Result<()> {
        self.find_reader(plan)?;
        self.jobs.wait(&self.store, plan.stand_in, access)?;
        match self.channels.0[plan.channel].readers[plan.reader].claimed_by_jobs() {
            None => Ok(()),
            Some(cursor) => {
                let why = || SyncReason::Read(self.store.types()[plan.stand_in].name.clone());
                self.store.in_flight().complete(&cursor.dependency(Access::Write), &why)
            }
        }
    }

    /// Completes the jobs that hold a ticket for any queue.
    pub(crate) fn complete_users_of_queues(&self) -> Result<()> {
        let in_flight = self.store.in_flight();
        for &Channel { stand_in, .. } in self.channels.0.iter().filter(|_| !in_flight.is_empty()) {
            let mut users = HandleList::default();
            in_flight.add_conflicting(stand_in, Access::Write, &mut users);
            let why = || SyncReason::Write(self.store.types()[stand_in].name.clone());
            in_flight.complete(&users.take_combined().0, &why)?;
        }
        Ok(())
    }
}
