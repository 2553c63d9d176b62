//! Which part of a world's queues is state, and putting that back, as a restore and a load do (G13, G14).

use ashlar_macros::State;

use crate::error::Result;
use crate::events::{AnyQueue, Channel, ChannelKind, Cursor, Marks, Owner, Reader, StoredQueue};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::schema::state::{HandleCollector, State as _, StateHasher};
use crate::schema::value::Value;
use crate::systems::{Systems, World};

/// The part of one channel that is state. Local readers may keep earlier items.
pub(crate) struct QueueState<'w> {
    slot: usize,
    pub(crate) name: &'w str,
    channel: &'w Channel,
    queue: &'w dyn AnyQueue,
    /// In the order of their systems.
    readers: Vec<(usize, &'w Reader)>,
    start: u64,
}

/// The names of these fields are part of the save format. Its numbers count from `first`.
#[derive(State)]
pub(crate) struct QueueRecord {
    pub(crate) kind: ChannelKind,
    /// The stable name of the event or the component.
    pub(crate) subject: String,
    /// How many events came before `items`. It is 0 for changes.
    pub(crate) first: u64,
    pub(crate) items: Vec<Value>,
    /// The [`Marks`], for events.
    pub(crate) marks: [u64; 3],
    pub(crate) readers: Vec<ReaderRecord>,
}

#[derive(State)]
pub(crate) struct ReaderRecord {
    /// Its place among the saved systems.
    pub(crate) system: usize,
    pub(crate) is_declared: bool,
    pub(crate) initial: Vec<Entity>,
    pub(crate) next: u64,
    pub(crate) lost: u64,
    pub(crate) stall: Option<StallRecord>,
}

#[derive(State)]
pub(crate) struct StallRecord {
    /// Whether it has read since the frame began.
    pub(crate) has_read: bool,
    pub(crate) last_version: u32,
    pub(crate) missed_turns: u32,
}

impl World {
    /// The queues that have state, by name. No job may be in flight.
    pub(crate) fn queue_states(&self) -> Vec<QueueState<'_>> {
        let state_of = |(slot, channel)| QueueState::of(self, slot, channel);
        let mut states = Vec::from_iter(self.channels.0.iter().enumerate().filter_map(state_of));
        states.sort_unstable_by_key(|state| state.name);
        states
    }

    pub(crate) fn hash_queues(&self, hasher: &mut StateHasher) -> Result<()> {
        for state in self.queue_states() {
            state.without_items(&self.systems).hash_state(hasher);
            state.queue.hash(state.start, self.schema(), hasher)?;
        }
        Ok(())
    }

    pub(crate) fn visit_queues(&self, collector: &mut HandleCollector) -> Result<()> {
        self.queue_states().iter().try_for_each(|QueueState { name, queue, start, .. }| {
            collector.holder(name, |collector| queue.visit(*start, self.schema(), collector))
        })
    }
}

impl<'w> QueueState<'w> {
    /// `None` if it equals a queue that the world has never met, since a local reader may have opened it.
    fn of(world: &'w World, slot: usize, channel: &'w Channel) -> Option<Self> {
        if channel.is_local {
            return None;
        }
        let with_system = |reader: &'w Reader| match reader.owner {
            Owner::System(system) if !reader.is_local && world.systems.exists(system) => {
                Some((system, reader))
            }
            _ => None,
        };
        let mut readers = Vec::from_iter(channel.readers.iter().filter_map(with_system));
        readers.sort_unstable_by_key(|&(system, _)| system);
        let queue = channel.queue(&world.store);
        let start = channel.oldest_for(readers.iter().map(|&(_, reader)| reader), queue.end());
        let has_state =
            !readers.is_empty() || (channel.kind == ChannelKind::Events && queue.end() > 0);
        let name = &world.store.types()[channel.stand_in].name;
        has_state.then_some(Self { slot, name, channel, queue, readers, start })
    }

    fn without_items(&self, systems: &Systems) -> QueueRecord {
        let (Channel { kind, subject, marks, .. }, rank) = (self.channel, systems.ranks());
        let record = |&(system, reader): &(usize, &Reader)| {
            let (cursor, (initial, next)) = (reader.cursor(), reader.cursor().unread());
            Some(ReaderRecord {
                system: rank(system)?,
                is_declared: reader.is_declared,
                initial: initial.to_vec(),
                next: next - self.start,
                lost: cursor.lost,
                stall: reader.stall.map(|stall| StallRecord {
                    has_read: stall.taken != cursor.taken(),
                    last_version: stall.last_turn,
                    missed_turns: stall.missed_turns,
                }),
            })
        };
        let marks = [marks.held, marks.previous_frame, marks.this_frame];
        let (first, marks) = match kind {
            ChannelKind::Events => (self.start, marks.map(|mark| mark - self.start)),
            _ => Default::default(),
        };
        let readers = self.readers.iter().filter_map(record).collect();
        QueueRecord {
            kind: *kind,
            subject: subject.clone(),
            first,
            items: Vec::new(),
            marks,
            readers,
        }
    }

    pub(crate) fn to_record(&self, world: &World) -> Result<QueueRecord> {
        let items = self.queue.save(self.start, world.schema())?;
        Ok(QueueRecord { items, ..self.without_items(&world.systems) })
    }
}

/// The state of one channel, apart from its world.
pub(crate) struct QueueImage {
    pub(crate) slot: usize,
    pub(crate) queue: StoredQueue,
    pub(crate) marks: Marks,
    pub(crate) readers: Vec<Reader>,
}

impl QueueImage {
    pub(crate) fn all_of(world: &World) -> Vec<Self> {
        let image = |state: QueueState| Self {
            slot: state.slot,
            queue: state.queue.copy(state.start),
            marks: state.channel.marks,
            readers: state.readers.iter().map(|(_, reader)| reader.copy()).collect(),
        };
        world.queue_states().into_iter().map(image).collect()
    }
}

impl Clone for QueueImage {
    fn clone(&self) -> Self {
        let readers = self.readers.iter().map(Reader::copy).collect();
        Self { queue: self.queue.copy(self.queue.first()), readers, ..*self }
    }
}

/// How the new state is related to the present one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lineage {
    /// It is another moment of this world, so equal ids and numbers mean the same.
    Restored,
    Loaded,
}

/// The new state of all queues, ready to go in.
pub(crate) struct QueuesReplacement {
    images: Vec<QueueImage>,
    lineage: Lineage,
    /// For each queue of changes that has local readers, by slot, the entities that have its type,
    /// and their items.
    before: Vec<(usize, Vec<Entity>, Option<StoredQueue>)>,
}

impl QueuesReplacement {
    /// Call it before the entities are replaced. It may clone managed values.
    pub(crate) fn new(world: &EntityManager, images: Vec<QueueImage>, lineage: Lineage) -> Self {
        let list = |(slot, channel): (usize, &Channel)| {
            let is_read = channel.is_local && !channel.readers.is_empty();
            let (component, list_items) = channel.watched.filter(|_| is_read)?;
            let mut entities = world.store.sorted_entities_with(component);
            let is_added = channel.kind == ChannelKind::Added;
            let items = (!is_added).then(|| list_items(&world.store, component, &mut entities));
            Some((slot, entities, items))
        };
        let before = world.channels.0.iter().enumerate().filter_map(list).collect();
        Self { images, lineage, before }
    }

    /// Call it after the entities are replaced. It gives the old items, to be dropped last.
    pub(crate) fn swap_into(&mut self, world: &mut World) -> Vec<StoredQueue> {
        let mut old = Vec::new();
        for slot in 0..world.channels.0.len() {
            if world.channels.0[slot].is_local {
                continue;
            }
            let found = self.images.iter().position(|image| image.slot == slot);
            let image = found.map(|place| self.images.swap_remove(place)).unwrap_or_else(|| {
                let queue = world.channels.0[slot].queue(&world.store).blank();
                QueueImage { slot, queue, marks: Marks::default(), readers: Vec::new() }
            });
            old.push(replace_channel(&mut world.manager, image, self.lineage));
        }
        let EntityManager { channels, store, .. } = &mut world.manager;
        for (slot, mut entities, items) in self.before.drain(..) {
            let channel = &channels.0[slot];
            let (component, list_items) = channel.watched.expect("it was listed");
            let mut others = store.sorted_entities_with(component);
            let items = items.unwrap_or_else(|| {
                std::mem::swap(&mut entities, &mut others);
                list_items(store, component, &mut entities)
            });
            let is_among_others = |entity: Entity| {
                let found = others.binary_search_by_key(&entity.index, |other| other.index);
                self.lineage == Lineage::Restored
                    && found.is_ok_and(|place| others[place] == entity)
            };
            channel.queue_mut(store).append(items, &mut |place| !is_among_others(entities[place]));
        }
        old
    }
}

/// Gives the old queue.
fn replace_channel(world: &mut EntityManager, image: QueueImage, lineage: Lineage) -> StoredQueue {
    let QueueImage { slot, mut queue, marks, readers } = image;
    let channel = &mut world.channels.0[slot];
    let present = channel.queue_mut(&mut world.store);
    let old_end = present.end();
    if lineage == Lineage::Restored {
        queue.take_earlier(&mut **present);
    }
    let (first, end) = (queue.first(), queue.end());
    let old = std::mem::replace(present, queue);
    channel.marks = marks;
    channel.held_for_local = marks.previous_frame;
    for mut reader in channel.readers.replace(readers) {
        let channel = &world.channels.0[slot];
        let (next, lost) = (reader.cursor().unread().1, reader.cursor().lost);
        reader.set_cursor(match lineage {
            Lineage::Restored if reader.is_local => Cursor::new(
                &[],
                next.clamp(first, end),
                lost.saturating_add(first.saturating_sub(next)),
            ),
            Lineage::Loaded if reader.is_local => {
                Cursor::new(&[], end, lost.saturating_add(old_end - next))
            }
            // The program has a reader that the save lacks.
            Lineage::Loaded
                if reader.is_declared && channel.readers.position(&reader.owner).is_none() =>
            {
                world.first_cursor(channel)
            }
            _ => continue,
        });
        world.channels.0[slot].readers.push(reader);
    }
    old
}
