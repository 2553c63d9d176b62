//! From a save's records to the queues of events and of changes.

use super::loader::Loader;
use crate::addons::encoding::require;
use crate::addons::queues::{QueueImage, QueueRecord, ReaderRecord};
use crate::error::{Error, Result};
use crate::events::{Channel, ChannelKind, Cursor, Marks, Owner, Reader, Readers, Stall};
use crate::manager::EntityManager;
use crate::schema::state::State;
use crate::schema::value::Value;

/// Counting on from any number below this cannot overflow.
const NUMBER_LIMIT: u64 = 1 << 62;

impl Loader<'_> {
    /// `indices` has the world's index for each saved system.
    pub(super) fn queues(
        &mut self,
        world: &EntityManager,
        indices: &[Option<usize>],
    ) -> Result<Vec<QueueImage>> {
        let mut images: Vec<QueueImage> = Vec::new();
        let saved = self.contents.state.resources.iter();
        for (name, value) in saved.filter(|(name, _)| name.starts_with(ChannelKind::PREFIX)) {
            let mut value = value.clone();
            value.map_ids(&mut self.ids);
            let record = self.budget.meter(|| QueueRecord::from_state(&value))?;
            let mut record = record.map_err(|cause| Error::conversion(name, cause))?;
            let Some(subject) = self.options.name_now(&record.subject) else { continue };
            let index_of = |saved: &ReaderRecord| *indices.get(saved.system)?;
            let is_it = |own: &Channel| own.kind == record.kind && own.subject == subject;
            let is_state = |own: &Channel| is_it(own) && !own.is_local;
            let Some(slot) = world.channels.0.iter().position(is_state) else {
                // A reader that `on_create` made would be here, if the program still had it.
                let is_missed = |saved| index_of(saved).is_some() && !saved.is_declared;
                match record.kind {
                    ChannelKind::Events if world.channels.0.iter().any(is_it) => continue,
                    ChannelKind::Events => return Err(Error::unknown("event", &subject)),
                    _ if record.readers.iter().any(is_missed) => {
                        return Err(Error::ReaderNotDeclared { component: subject });
                    }
                    _ => continue,
                }
            };
            if images.iter().any(|image| image.slot == slot) {
                return Err(Error::conversion(
                    &subject,
                    "two saved queues would both be loaded into its own",
                ));
            }
            self.migrate_items(&mut record)?;
            let (channel, &QueueRecord { first, ref items, marks, .. }) =
                (&world.channels.0[slot], &record);
            let is_inside = |number: u64| number <= items.len() as u64;
            let is_valid = first < NUMBER_LIMIT && marks.is_sorted() && is_inside(marks[2]);
            require(is_valid, "a queue's numbers are out of range")?;
            let load = || channel.queue(&world.store).load(first, items, world.schema(), &subject);
            let (queue, mut readers) = (self.budget.meter(load)??, Readers::default());
            for saved in &record.readers {
                let Some(owner) = index_of(saved).map(Owner::System) else { continue };
                let may_have_initial =
                    saved.initial.is_empty() || channel.kind == ChannelKind::Added;
                let is_new = readers.position(&owner).is_none();
                require(
                    is_inside(saved.next) && may_have_initial && is_new,
                    "a queue's reader is not valid",
                )?;
                let is_declared = channel
                    .readers
                    .position(&owner)
                    .is_some_and(|own| channel.readers[own].is_declared);
                if is_declared || !saved.is_declared {
                    let cursor = Cursor::new(&saved.initial, first + saved.next, saved.lost);
                    let mut reader = Reader::new(owner, false, is_declared, cursor);
                    reader.stall = saved.stall.as_ref().map(|stall| Stall {
                        taken: if stall.has_read { u64::MAX } else { 0 },
                        last_turn: stall.last_version,
                        missed_turns: stall.missed_turns,
                    });
                    readers.push(reader);
                }
            }
            let [held, previous_frame, this_frame] = marks.map(|mark| first + mark);
            images.push(QueueImage {
                slot,
                queue,
                marks: Marks { held, previous_frame, this_frame },
                readers: readers.replace(Vec::new()),
            });
        }
        Ok(images)
    }

    fn migrate_items(&self, record: &mut QueueRecord) -> Result<()> {
        for item in &mut record.items {
            let values = match (record.kind, item) {
                (ChannelKind::Events, event) => std::slice::from_mut(event),
                (ChannelKind::RemovedValues, Value::List(pair)) => match &mut pair[..] {
                    [_, Value::List(values)] => values,
                    _ => continue,
                },
                _ => continue,
            };
            values.iter_mut().try_for_each(|value| {
                self.options.apply_migrations(&record.subject, value, &self.budget)
            })?;
        }
        Ok(())
    }
}
