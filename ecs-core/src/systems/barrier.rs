//! The system that plays other systems' command buffers at one point of the frame.

use std::any::{self, TypeId};
use std::marker::PhantomData;

use ashlar_jobs::recording::SyncReason;
use ashlar_jobs::{Access, JobHandle};

use super::order::UpdateOrder;
use super::state::SystemState;
use super::system::{System, SystemResult, catch_panic, short_type_name};
use super::waiting::WaitingCommands;
use crate::commands::{CreatedEntities, EntityCommandBuffer};
use crate::error::{Error, Result};
use crate::events::ChannelKind;
use crate::id::Entity;
use crate::manager::RESOURCE_PREFIX;
use crate::raw::{AnyComponent, TypeKey, kind};

/// A barrier: hands out command buffers, and plays them when it updates.
///
/// It first completes its producers, and then plays the buffers in the order it handed them out
/// (SYS-13, SYS-14). One that fails does not stop the others (SYS-15).
///
/// `Tag` tells several barriers apart, and names them: with `EndFrame`, it is `EndFrameBarrier`.
/// Every world has the [`barriers`](crate::barriers) of Unity's default groups.
///
/// ```
/// use ashlar_ecs::barriers::EndSimulation;
/// use ashlar_ecs::{System, SystemResult, SystemState, World};
///
/// struct Spawner;
///
/// impl System for Spawner {
///     fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
///         let commands = state.create_command_buffer::<EndSimulation>()?;
///         state.job(commands.writer()).schedule(|mut commands| {
///             commands.create_entity(());
///         })?;
///         Ok(())
///     }
/// }
///
/// let mut world = World::new();
/// world.add_system(Spawner)?;
/// world.update()?;
/// assert_eq!(world.entity_count(), 1);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[doc(alias = "barrier")]
pub struct EntityCommandBufferSystem<Tag = ()> {
    waiting: WaitingCommands,
    created: CreatedEntities,
    order: UpdateOrder,
    _tag: PhantomData<fn() -> Tag>,
}

/// How the name of each [`Singleton`] begins, so that lists of types can leave them out.
const SINGLETON_PREFIX: &str = "the singleton of ";

/// Stands for Unity's singleton of a barrier. No entity has it: a system that takes a buffer
/// declares that it reads this type, and the barrier waits as a writer of it would (SYS-14).
struct Singleton<Tag>(PhantomData<fn() -> Tag>);

impl<Tag: 'static> AnyComponent for Singleton<Tag> {
    type Kind = kind::Managed;

    fn stable_name() -> String {
        format!("{SINGLETON_PREFIX}{}", any::type_name::<EntityCommandBufferSystem<Tag>>())
    }
}

impl SystemState<'_> {
    /// A buffer from the barrier with this tag, which will wait for this system's
    /// [`dependency`](Self::dependency) before it plays (SYS-14).
    ///
    /// # Errors
    /// If the world has no such barrier.
    #[doc(alias = "CreateCommandBuffer")]
    #[track_caller]
    pub fn create_command_buffer<Tag: 'static>(&mut self) -> Result<EntityCommandBuffer> {
        self.jobs.local.refuse(|| "record commands for a barrier".into())?;
        let singleton = self.store.register(TypeKey::of::<Singleton<Tag>>())?;
        self.jobs.declare(&self.store, singleton, Access::Read)?;
        Ok(self.system_mut::<EntityCommandBufferSystem<Tag>>()?.create_command_buffer())
    }
}

impl<Tag> EntityCommandBufferSystem<Tag> {
    /// A barrier that asks for this place in its group.
    pub fn ordered(order: UpdateOrder) -> Self {
        let (waiting, created) = Default::default();
        Self { waiting, created, order, _tag: PhantomData }
    }

    /// A buffer that this barrier plays at its next update. Register each job that records into it
    /// with [`add_job_handle_for_producer`](Self::add_job_handle_for_producer).
    #[doc(alias = "CreateCommandBuffer")]
    #[track_caller]
    pub fn create_command_buffer(&mut self) -> EntityCommandBuffer {
        let buffer = EntityCommandBuffer::new();
        self.add_buffer(buffer.clone());
        buffer
    }

    pub(super) fn add_buffer(&mut self, buffer: EntityCommandBuffer) {
        self.waiting.buffers.push(buffer);
    }

    /// Makes the barrier wait for a job that records into one of its buffers.
    #[doc(alias = "AddJobHandleForProducer")]
    pub fn add_job_handle_for_producer(&mut self, producer: &JobHandle) {
        self.waiting.producers.push(producer);
    }

    /// The entities that its last update created, in that order.
    pub fn created_entities(&self) -> &[Entity] {
        &self.created
    }
}

impl<Tag> Default for EntityCommandBufferSystem<Tag> {
    fn default() -> Self {
        Self::ordered(UpdateOrder::new())
    }
}

impl<Tag: 'static> System for EntityCommandBufferSystem<Tag> {
    fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        Ok(play(&mut self.waiting, &mut self.created, TypeKey::of::<Singleton<Tag>>(), state)?)
    }

    // The waiting commands are state too. The next two methods expose them.
    crate::state_fields!(created; local: waiting, order, _tag);

    fn waiting_commands(&self) -> Option<&WaitingCommands> {
        Some(&self.waiting)
    }

    fn waiting_commands_mut(&mut self) -> Option<&mut WaitingCommands> {
        Some(&mut self.waiting)
    }

    fn update_order(&self) -> UpdateOrder {
        self.order.clone()
    }

    fn name(&self) -> String {
        if TypeId::of::<Tag>() == TypeId::of::<()>() {
            return "EntityCommandBufferSystem".to_owned();
        }
        short_type_name::<Tag>() + "Barrier"
    }
}

/// A barrier's update. It is not generic, so that it is compiled once for all tags.
fn play(
    waiting: &mut WaitingCommands,
    created: &mut CreatedEntities,
    singleton: &TypeKey,
    state: &mut SystemState<'_>,
) -> Result<()> {
    created.0.clear();
    waiting.complete_producers(state)?;
    waiting.producers.clear();
    if waiting.buffers.is_empty() {
        return Ok(());
    }
    if let Some(singleton) = state.store.types().find(singleton) {
        state.jobs.wait_because(&state.store, singleton, Access::Write, &|| SyncReason::Barrier)?;
    }
    let mut failures = Vec::new();
    for buffer in waiting.buffers.drain(..) {
        // A component's `drop`, `clone` or `==` may panic in either step.
        let played = catch_panic(|| buffer.play_and_close(state, created));
        for outcome in [played, catch_panic(|| drop(buffer)).map(Ok)] {
            match outcome {
                // The panic behind a discarded buffer is reported by itself.
                Ok(Ok(()) | Err(Error::Discarded)) => {}
                Ok(Err(failure)) => failures.push(failure),
                Err(cause) => failures.push(state.entry().failure(cause)),
            }
        }
    }
    Error::gather(failures)
}

/// Whether the type of this name only orders the users of a barrier, a resource or a queue.
pub(crate) fn is_stand_in(name: &str) -> bool {
    [SINGLETON_PREFIX, RESOURCE_PREFIX, ChannelKind::PREFIX]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}
