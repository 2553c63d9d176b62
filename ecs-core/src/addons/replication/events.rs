//! Events on their way from a server to its clients (G13).
//!
//! The server is a local reader of each type. A delta repeats the events of every tick that the
//! client has not acknowledged, and the client takes those of the ticks that are new to it.

use std::collections::VecDeque;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use crate::events::{Channel, ChannelKind, Cursor, Owner, Reader as QueueReader};
use crate::id::Entity;
use crate::manager::{ChannelKey, EntityManager};
use crate::remapping::IdMapping;
use crate::schema::value::{Malformed, Reader, Value, Write};

/// A client that is further behind than so many ticks loses events.
const KEPT_TICKS: u64 = 256;

#[derive(Clone)]
struct SentEvent {
    tick: u64,
    type_hash: u32,
    value: Value,
}

/// The events of some ticks.
#[derive(Clone, Default)]
pub(super) struct SentEvents {
    /// How many the server has had in all, so that a client can count those it misses.
    total: u64,
    events: VecDeque<SentEvent>,
}

fn type_hash(channel: &Channel) -> u32 {
    xxh3_64(channel.subject.as_bytes()) as u32
}

impl SentEvents {
    pub(super) fn write(&self, tick: u64, out: &mut Vec<u8>) {
        out.number(self.total);
        out.count(self.events.len());
        let mut bytes = Vec::new();
        for event in &self.events {
            out.number(tick - event.tick);
            out.extend(event.type_hash.to_le_bytes());
            bytes.clear();
            event.value.write(&mut bytes).expect("capturing has checked its depth");
            out.bytes(&bytes);
        }
    }

    pub(super) fn read(reader: &mut Reader, tick: u64) -> Result<Self, Malformed> {
        let total = reader.number()?;
        let events = reader.list(|reader| -> Result<_, Malformed> {
            let tick =
                tick.checked_sub(reader.number()?).ok_or(Malformed("an event is too old"))?;
            let type_hash = u32::from_le_bytes(reader.array()?);
            Ok(SentEvent { tick, type_hash, value: Value::read(reader.bytes()?)? })
        })?;
        Ok(Self { total, events: events.into() })
    }

    pub(super) fn map_ids(&mut self, mapping: &mut impl IdMapping) {
        self.events.iter_mut().for_each(|event| event.value.map_ids(mapping));
    }
}

/// The server's side.
#[derive(Default)]
pub(super) struct Outbox {
    /// Its readers end with this.
    alive: Arc<()>,
    /// The slot of each channel, and how many events its reader had lost at the last capture.
    channels: Vec<(usize, u64)>,
    recent: SentEvents,
}

impl Outbox {
    fn owner(&self) -> Owner {
        Owner::Addon(Arc::downgrade(&self.alive))
    }

    pub(super) fn add(&mut self, world: &mut EntityManager, key: &ChannelKey) -> Result<()> {
        let slot = world.open_channel(key)?.channel;
        if self.channels.iter().all(|&(own, _)| own != slot) {
            let cursor = Cursor::new(&[], world.channels.0[slot].marks.previous_frame, 0);
            world.channels.0[slot].readers.push(QueueReader::new(
                self.owner(),
                true,
                false,
                cursor,
            ));
            self.channels.push((slot, 0));
        }
        Ok(())
    }

    /// Takes the unread events for `tick`. The world's jobs have been completed.
    pub(super) fn capture(&mut self, world: &EntityManager, tick: u64) -> Result<()> {
        let (owner, SentEvents { total, events }) = (self.owner(), &mut self.recent);
        events.drain(..events.partition_point(|event| event.tick + KEPT_TICKS <= tick));
        for (slot, lost) in &mut self.channels {
            let channel = &world.channels.0[*slot];
            let reader = channel.readers.iter().find(|reader| reader.owner == owner);
            let cursor = reader.expect("its reader lasts as long as it does").cursor();
            let values = channel.queue(&world.store).save(cursor.unread().1, world.schema())?;
            let checked = values.iter().try_for_each(Value::check_depth);
            checked.map_err(|cause| Error::conversion(&channel.subject, cause.0))?;
            cursor.set_taken(cursor.taken() + values.len() as u64);
            *total += values.len() as u64 + cursor.lost - std::mem::replace(lost, cursor.lost);
            let type_hash = type_hash(channel);
            events.extend(values.into_iter().map(|value| SentEvent { tick, type_hash, value }));
        }
        Ok(())
    }

    /// Those of the ticks after `base`. `None` if no type is replicated.
    pub(super) fn since(&self, base: u64) -> Option<SentEvents> {
        let SentEvents { total, events } = &self.recent;
        let events = events.range(events.partition_point(|event| event.tick <= base)..).cloned();
        (!self.channels.is_empty()).then(|| SentEvents { total: *total, events: events.collect() })
    }
}

/// The client's side.
#[derive(Clone, Debug, Default)]
pub(super) struct Inbox {
    /// The server's, at the tick that the client has reached.
    total: u64,
    pub(super) lost: u64,
}

/// A delta's new events, checked against a world's types.
pub(super) struct Arrivals {
    inbox: Inbox,
    /// By the slots of their channels.
    values: Vec<(usize, Vec<Value>)>,
}

impl Inbox {
    /// `reached` is the client's tick, or 0 if it is new to this server. It then takes only the
    /// events of the delta's own `tick`.
    pub(super) fn check(
        &self,
        world: &EntityManager,
        SentEvents { total, mut events }: SentEvents,
        (reached, tick): (u64, u64),
    ) -> Result<Arrivals> {
        events.retain(|event| if reached == 0 { event.tick == tick } else { event.tick > reached });
        let missed = total.saturating_sub(self.total).saturating_sub(events.len() as u64);
        let lost = self.lost.saturating_add(if reached == 0 { 0 } else { missed });
        let mut values = Vec::new();
        let store = world.idle_store()?;
        for (slot, channel) in world.channels.0.iter().enumerate() {
            if channel.kind == ChannelKind::Events && !channel.is_local {
                let hash = type_hash(channel);
                let own = events.iter().filter(|event| event.type_hash == hash);
                let own = Vec::from_iter(own.map(|event| event.value.clone()));
                channel.queue(store).load(0, &own, world.schema(), &channel.subject)?;
                values.push((slot, own));
            }
        }
        Ok(Arrivals { inbox: Self { total, lost }, values })
    }

    /// Writes them to the world, which has been brought to their tick.
    pub(super) fn deliver(
        &mut self,
        world: &mut EntityManager,
        Arrivals { inbox, values }: Arrivals,
        mut replica_of: impl FnMut(Entity) -> Entity,
    ) -> Result<()> {
        *self = inbox;
        for (slot, mut values) in values {
            values.iter_mut().for_each(|value| value.map_ids(&mut replica_of));
            let channel = &world.channels.0[slot];
            let events =
                channel.queue(&world.store).load(0, &values, world.schema(), &channel.subject)?;
            channel.queue_mut(&mut world.store).append(events, &mut |_| true);
        }
        Ok(())
    }
}
