//! The view that writes events, and its lanes in a job.

use std::collections::VecDeque;

use ashlar_jobs::Batch;
use ashlar_jobs::host::{Lane, LaneMut, ListLane, Plan, RecycledVec};

use super::queue::{Queue, StoredQueue};

/// Writes events (G13). Any job can hold it: a job's events are added when it has succeeded, by
/// batch, and within a batch as they were written.
pub struct EventWriter<'w, E>(Target<'w, E>);

enum Target<'w, E> {
    Queue(&'w mut VecDeque<E>),
    Lane(LaneMut<'w, EventLane<E>>),
}

impl<'w, E> EventWriter<'w, E> {
    #[inline]
    pub(crate) fn new(queue: &'w mut Queue<E>) -> Self {
        Self(Target::Queue(&mut queue.items))
    }

    /// Adds an event after all earlier ones.
    #[inline(always)]
    pub fn write(&mut self, event: E) {
        match &mut self.0 {
            Target::Queue(events) => events.push_back(event),
            Target::Lane(lane) => lane.0.push(event),
        }
    }
}

impl<E> Extend<E> for EventWriter<'_, E> {
    #[inline]
    fn extend<I: IntoIterator<Item = E>>(&mut self, new: I) {
        match &mut self.0 {
            Target::Queue(events) => events.extend(new),
            Target::Lane(lane) => new.into_iter().for_each(|event| lane.0.push(event)),
        }
    }
}

/// The events that one thread has written.
pub struct EventLane<E>(ListLane<E>);

impl<E: Send + Sync + 'static> Lane for EventLane<E> {
    type Container = StoredQueue;
    type View<'job> = EventWriter<'job, E>;

    fn split(queue: &mut StoredQueue, plan: Plan) -> impl Iterator<Item = Self> {
        ListLane::with_room(Queue::<E>::of(&**queue).items.capacity(), plan).map(Self)
    }

    #[inline]
    fn open<'job>(mut lane: LaneMut<'job, Self>, batch: &Batch) -> EventWriter<'job, E> {
        lane.0.begin(batch);
        EventWriter(Target::Lane(lane))
    }

    fn merge(queue: &mut StoredQueue, lanes: impl Iterator<Item = Self>, succeeded: bool) {
        if succeeded {
            let mut lanes: RecycledVec<_> = lanes.map(|lane| lane.0).collect();
            let events = &mut Queue::<E>::of_mut(&mut **queue).items;
            events.reserve(ListLane::total_len(&lanes));
            ListLane::drain_in_order(&mut lanes, events);
        }
    }
}
