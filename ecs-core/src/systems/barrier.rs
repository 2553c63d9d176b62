//! The system that plays other systems' command buffers at one point of the frame.

use std::any::TypeId;
use std::marker::PhantomData;

use ashlar_jobs::JobHandle;
use ashlar_jobs::host::HandleList;

use super::state::SystemState;
use super::system::{System, SystemResult, short_type_name};
use crate::commands::EntityCommandBuffer;
use crate::error::Error;
use crate::id::Entity;

/// A barrier: hands out command buffers, and plays them when it updates.
///
/// It first completes its producers, and then plays the buffers in the order it handed them out
/// (SYS-13, SYS-14). One that fails does not stop the others (SYS-15).
///
/// `Tag` tells several barriers apart, and names them: with `EndFrame`, it is `EndFrameBarrier`.
///
/// ```
/// use ashlar_ecs::{EntityCommandBufferSystem, System, SystemResult, SystemState, World};
///
/// struct EndFrame;
/// type Barrier = EntityCommandBufferSystem<EndFrame>;
///
/// struct Spawner;
///
/// impl System for Spawner {
///     fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
///         let commands = state.system_mut::<Barrier>()?.create_command_buffer();
///         let recording = state.job(commands.writer()).schedule(|mut commands| {
///             commands.create_entity(());
///         })?;
///         state.system_mut::<Barrier>()?.add_job_handle_for_producer(&recording);
///         Ok(())
///     }
/// }
///
/// let mut world = World::new();
/// world.add_system(Spawner)?;
/// world.add_system(Barrier::default())?;
/// world.update()?;
/// assert_eq!(world.entity_count(), 1);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[doc(alias = "barrier")]
pub struct EntityCommandBufferSystem<Tag = ()> {
    buffers: Vec<EntityCommandBuffer>,
    producers: HandleList,
    created: Vec<Entity>,
    _tag: PhantomData<fn() -> Tag>,
}

impl<Tag> EntityCommandBufferSystem<Tag> {
    /// A buffer that this barrier plays at its next update.
    #[doc(alias = "CreateCommandBuffer")]
    #[track_caller]
    pub fn create_command_buffer(&mut self) -> EntityCommandBuffer {
        let buffer = EntityCommandBuffer::new();
        self.buffers.push(buffer.clone());
        buffer
    }

    /// Makes the barrier wait for a job that records into one of its buffers.
    #[doc(alias = "AddJobHandleForProducer")]
    pub fn add_job_handle_for_producer(&mut self, producer: &JobHandle) {
        self.producers.push(producer);
    }

    /// The entities that its last update created, in that order.
    pub fn created_entities(&self) -> &[Entity] {
        &self.created
    }
}

impl<Tag> Default for EntityCommandBufferSystem<Tag> {
    fn default() -> Self {
        let (buffers, producers, created) = Default::default();
        Self { buffers, producers, created, _tag: PhantomData }
    }
}

impl<Tag: 'static> System for EntityCommandBufferSystem<Tag> {
    fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        self.created.clear();
        if !self.producers.is_clear() {
            state.jobs.complete(&JobHandle::combine(self.producers.iter()))?;
            self.producers.clear();
        }
        let failures = (self.buffers.drain(..))
            .filter_map(|buffer| buffer.play_into(state, &mut self.created).err())
            // The panic behind a discarded buffer is reported by itself.
            .filter(|failure| !matches!(failure, Error::Discarded));
        Ok(Error::gather(failures.collect())?)
    }

    fn name(&self) -> String {
        if TypeId::of::<Tag>() == TypeId::of::<()>() {
            return "EntityCommandBufferSystem".to_owned();
        }
        short_type_name::<Tag>() + "Barrier"
    }
}
