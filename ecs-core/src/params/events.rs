//! Events as views (G13).

use ashlar_jobs::host::Lanes;
use ashlar_jobs::{Access, Ticket};

use super::param::{JobParam, Lender, Param, ReadOnlyParam, SingleParam};
use crate::error::Result;
use crate::events::{
    AnyEvent, Bookmark, CursorLane, EventLane, EventReader, EventReaderWriter, EventWriter, Queue,
    StoredQueue, Unread,
};
use crate::manager::{ChannelKey, EntityManager, QueuePlan};
use crate::raw::{ReadResource, ResourceKey, ResourceLanes};

/// A job reads the queue, and moves its reader's cursor.
pub(super) type ReaderTicket = (ReadResource<StoredQueue>, Lanes<CursorLane>);

impl ChannelKey {
    #[inline]
    fn of_resource(&self) -> ResourceKey {
        ResourceKey { stand_in: self.stand_in, name: self.subject }
    }

    #[inline]
    fn plan(&self, manager: &mut EntityManager, access: Access) -> Result<QueuePlan> {
        let plan = manager.open_channel(self)?;
        manager.jobs.declare(&manager.store, plan.stand_in, access).map(|()| plan)
    }

    #[inline]
    pub(super) fn plan_reader(
        &self,
        manager: &mut EntityManager,
        access: Access,
    ) -> Result<QueuePlan> {
        let mut plan = self.plan(manager, access)?;
        manager.find_reader(&mut plan).map(|()| plan)
    }

    #[inline]
    pub(super) fn reader_ticket(&self, manager: &mut EntityManager) -> Result<ReaderTicket> {
        let mut plan = manager.open_channel(self)?;
        manager.find_reader(&mut plan)?;
        let cursor = manager.channels.0[plan.channel].readers[plan.reader].claim_for_jobs();
        Ok((ReadResource::new(self.of_resource()), Lanes::new(cursor.read_write())))
    }
}

const HAS_A_QUEUE: &str = "a channel has a queue";

impl<'w> Lender<'w> {
    #[inline]
    fn bookmark(&self, plan: QueuePlan) -> Bookmark<'w> {
        Bookmark::OnMainThread(self.channels.0[plan.channel].readers[plan.reader].cursor())
    }

    #[inline]
    pub(super) fn unread<E: Send + Sync + 'static>(
        &mut self,
        plan: QueuePlan,
    ) -> Result<Unread<'w, E>> {
        let queue = self.store.resource::<StoredQueue>(plan.stand_in)?.expect(HAS_A_QUEUE);
        Ok(Unread::new(Queue::of(&**queue.into_inner()), self.bookmark(plan)))
    }

    #[inline]
    fn queue_mut<E: AnyEvent>(&mut self, plan: QueuePlan) -> Result<&'w mut Queue<E>> {
        let queue = self.store.resource_mut::<StoredQueue>(plan.stand_in)?.expect(HAS_A_QUEUE);
        Ok(Queue::of_mut(&mut **queue.into_inner()))
    }
}

#[inline]
pub(super) fn open_reader<E: Send + Sync + 'static>(
    (queue, bookmark): <ReaderTicket as Ticket>::View<'_>,
) -> Unread<'_, E> {
    Unread::new(Queue::of(&**queue.expect(HAS_A_QUEUE).into_inner()), bookmark)
}

impl<E: AnyEvent> SingleParam for EventReader<'_, E> {}

impl<E: AnyEvent> Param for EventReader<'_, E> {
    type Item<'w> = EventReader<'w, E>;
    type Plan = QueuePlan;

    fn plan(manager: &mut EntityManager) -> Result<QueuePlan> {
        ChannelKey::of_events::<E>().plan_reader(manager, Access::Read)
    }

    #[inline]
    fn prepare(plan: &mut QueuePlan, manager: &mut EntityManager) -> Result<()> {
        manager.prepare_reader(plan, Access::Read)
    }

    #[inline]
    fn lend<'w>(plan: QueuePlan, lender: &mut Lender<'w>) -> Result<EventReader<'w, E>> {
        lender.unread(plan).map(EventReader)
    }
}

/// It changes only its own system's place, so a run condition may look at the unread events.
impl<E: AnyEvent> ReadOnlyParam for EventReader<'_, E> {}

impl<E: AnyEvent> JobParam for EventReader<'static, E> {
    type Ticket = ReaderTicket;

    fn ticket(manager: &mut EntityManager) -> Result<ReaderTicket> {
        ChannelKey::of_events::<E>().reader_ticket(manager)
    }

    #[inline]
    fn open<'job>(view: <ReaderTicket as Ticket>::View<'job>) -> EventReader<'job, E> {
        EventReader(open_reader(view))
    }
}

impl<E: AnyEvent> SingleParam for EventWriter<'_, E> {}

impl<E: AnyEvent> Param for EventWriter<'_, E> {
    type Item<'w> = EventWriter<'w, E>;
    type Plan = QueuePlan;

    fn plan(manager: &mut EntityManager) -> Result<QueuePlan> {
        ChannelKey::of_events::<E>().plan(manager, Access::Write)
    }

    #[inline]
    fn prepare(plan: &mut QueuePlan, manager: &mut EntityManager) -> Result<()> {
        manager.jobs.wait(&manager.store, plan.stand_in, Access::Write)
    }

    #[inline]
    fn lend<'w>(plan: QueuePlan, lender: &mut Lender<'w>) -> Result<EventWriter<'w, E>> {
        lender.queue_mut(plan).map(EventWriter::new)
    }
}

impl<E: AnyEvent> JobParam for EventWriter<'static, E> {
    type Ticket = ResourceLanes<EventLane<E>>;

    fn ticket(manager: &mut EntityManager) -> Result<Self::Ticket> {
        let key = ChannelKey::of_events::<E>();
        manager.open_channel(&key).map(|_| ResourceLanes::new(key.of_resource()))
    }

    #[inline(always)]
    fn open<'job>(writer: <Self::Ticket as Ticket>::View<'job>) -> EventWriter<'job, E> {
        writer
    }
}

impl<E: AnyEvent> SingleParam for EventReaderWriter<'_, E> {}

impl<E: AnyEvent> Param for EventReaderWriter<'_, E> {
    type Item<'w> = EventReaderWriter<'w, E>;
    type Plan = QueuePlan;

    fn plan(manager: &mut EntityManager) -> Result<QueuePlan> {
        ChannelKey::of_events::<E>().plan_reader(manager, Access::Write)
    }

    #[inline]
    fn prepare(plan: &mut QueuePlan, manager: &mut EntityManager) -> Result<()> {
        manager.prepare_reader(plan, Access::Write)
    }

    #[inline]
    fn lend<'w>(plan: QueuePlan, lender: &mut Lender<'w>) -> Result<EventReaderWriter<'w, E>> {
        Ok(EventReaderWriter { queue: lender.queue_mut(plan)?, bookmark: lender.bookmark(plan) })
    }
}
