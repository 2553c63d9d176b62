//! Seeing which jobs a call completes, without looking at the clock.

use ashlar_ecs::{Component, EntityManager, NativeBox, ReadLookup, ReadOnly, Result, WriteLookup};

/// Tells whether a job has been completed: until then it holds the witness's container (JOB-3).
#[derive(Clone, Default)]
pub struct Witness(NativeBox<()>);

impl Witness {
    /// A ticket for the job to watch.
    pub fn ticket(&self) -> ReadOnly<()> {
        self.0.read_only()
    }

    /// Whether a job was given a ticket and has not been completed.
    pub fn is_pending(&self) -> bool {
        self.0.write().is_err()
    }

    /// Schedules and watches an empty job that reads `T`.
    pub fn schedule_reader<T: Component>(&self, world: &mut EntityManager) -> Result<()> {
        world.job((ReadLookup::<T>::new(), self.ticket())).schedule(|_| {}).map(drop)
    }

    /// Schedules and watches an empty job that writes `T`.
    pub fn schedule_writer<T: Component>(&self, world: &mut EntityManager) -> Result<()> {
        world.job((WriteLookup::<T>::new(), self.ticket())).schedule(|_| {}).map(drop)
    }
}

/// Schedules an empty job that reads `T`.
pub fn schedule_reader<T: Component>(world: &mut EntityManager) -> Result<Witness> {
    let witness = Witness::default();
    witness.schedule_reader::<T>(world).map(|()| witness)
}

/// Schedules an empty job that writes `T`.
pub fn schedule_writer<T: Component>(world: &mut EntityManager) -> Result<Witness> {
    let witness = Witness::default();
    witness.schedule_writer::<T>(world).map(|()| witness)
}
