//! Scheduling through a world.

use ashlar_jobs::host::{Chaining, Claims, Host, PanicSink, SafetyRecord};
use ashlar_jobs::{Access, JobBuilder, JobHandle, Scheduler, Ticket};

use super::EntityManager;
use crate::error::{Error, Result};
use crate::raw::TypeIndex;

impl EntityManager {
    /// Begins a job that may hold tickets for this world's components, as well as for containers
    /// and command buffers.
    ///
    /// Inside a system the job follows the system's dependency, and then takes its place. Outside
    /// one it follows only the handles that it is given.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, ReadLookup, World, WriteLookup};
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # #[derive(Component, Clone, Copy)] struct Attack(u32);
    /// # let mut world = World::new();
    /// let (knight, dragon) = (world.create_entity(Health(10))?, world.create_entity(Attack(3))?);
    ///
    /// let tickets = (WriteLookup::<Health>::new(), ReadLookup::<Attack>::new());
    /// world.job(tickets).schedule(move |(mut health, attack)| {
    ///     health[knight].0 -= attack[dragon].0;
    /// })?;
    ///
    /// // This read waits for the job.
    /// assert_eq!(world.get_component::<Health>(knight)?.0, 7);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[track_caller]
    pub fn job<T: Ticket>(&mut self, tickets: T) -> JobBuilder<WorldHost<'_>, T> {
        let host = WorldHost { manager: self, scope: (), uses_components: false };
        JobBuilder::new(host, tickets)
    }
}

/// A world, while a job is being scheduled through it. `Scope` is what the job walks, if anything.
pub struct WorldHost<'w, Scope = ()> {
    pub(crate) manager: &'w mut EntityManager,
    pub(crate) scope: Scope,
    uses_components: bool,
}

impl<'w, Scope> WorldHost<'w, Scope> {
    pub(crate) fn over<Other>(self, scope: Other) -> WorldHost<'w, Other> {
        WorldHost { manager: self.manager, scope, uses_components: self.uses_components }
    }

    #[inline(never)]
    pub(crate) fn claim(&mut self, index: TypeIndex, access: Access, claims: &mut Claims) {
        // Binding goes on, and `dependency` then refuses the job.
        let EntityManager { jobs, store, .. } = &*self.manager;
        jobs.local.allows(jobs.local.refuse_write(index, access, store.types()));
        claims.add(self.record(index, access), access);
    }

    pub(crate) fn claim_incidental_read(&mut self, index: TypeIndex, claims: &mut Claims) {
        claims.add_incidental_read(self.record(index, Access::Read));
    }

    #[inline]
    fn record(&mut self, index: TypeIndex, access: Access) -> &SafetyRecord {
        if self.manager.jobs.widen_system(index, access) {
            self.manager.jobs.follow_users(index, access);
        }
        self.uses_components = true;
        self.manager.jobs.record_to_claim(index, self.manager.store.types())
    }
}

impl<Scope> Host for WorldHost<'_, Scope> {
    type Error = Error;

    fn scheduler(&self) -> &Scheduler {
        self.manager.scheduler()
    }

    #[inline]
    fn dependency(&mut self, chaining: Chaining) -> Result<JobHandle> {
        if self.manager.jobs.local.is_active() {
            self.manager.jobs.local.take_refusal()?;
        }
        Ok(match chaining {
            Chaining::Chained => self.manager.jobs.dependency(),
            Chaining::Independent if self.uses_components => self.manager.jobs.earlier_jobs(),
            Chaining::Independent => JobHandle::default(),
        })
    }

    #[inline]
    fn panic_sink(&mut self) -> Option<&PanicSink> {
        self.manager.jobs.panic_sink()
    }

    fn scheduled(&mut self, handle: &JobHandle, chaining: Chaining) {
        self.manager.jobs.scheduled(handle, chaining);
    }
}
