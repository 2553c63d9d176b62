//! An archetype ECS with the semantics of Unity DOTS. Its safety checks always hold, and its
//! results never depend on thread timing.
//!
//! ```
//! use ashlar_ecs::{Component, Scheduler, World};
//!
//! #[derive(Component, Clone, Copy)]
//! struct Position(f32);
//!
//! #[derive(Component, Clone, Copy)]
//! struct Velocity(f32);
//!
//! let mut world = World::with_scheduler(Scheduler::with_all_cores()?);
//! let ball = world.create_entity((Position(0.0), Velocity(2.0)))?;
//!
//! world
//!     .entity_job::<(&mut Position, &Velocity)>()
//!     .schedule_parallel(|(position, velocity), _| position.0 += velocity.0)?;
//!
//! // This read waits for the job.
//! assert_eq!(world.get_component::<Position>(ball)?.0, 2.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | start at |
//! | --- | --- |
//! | declare data | [`Component`](trait@Component), [`BufferElement`](trait@BufferElement), [`SharedComponent`](trait@SharedComponent), [`ManagedComponent`](trait@ManagedComponent), [`Resource`](trait@Resource) |
//! | create and change entities | [`World`], [`EntityManager`], [`EntityManager::each`] |
//! | iterate over entities | [`EntityManager::iter`], [`Query`], [`QueryData`], [`EntityQuery`] |
//! | reach entities by id | [`EntityManager::get`], [`ComponentLookup`], [`BufferLookup`] |
//! | borrow several things at once | [`EntityManager::borrow`], [`Param`], [`ticket`] |
//! | link entities | [`Relation`](trait@Relation), [`Related`] |
//! | work on other threads | [`EntityManager::entity_job`], [`EntityManager::chunk_job`], [`EntityManager::job`] |
//! | change the structure from a job | [`EntityCommandBuffer`], [`EntityCommandBufferSystem`] |
//! | run every frame | [`IntoSystem`] for functions, [`System`], [`SystemGroup`], [`GameState`] |
//! | react to what has happened | [`Event`](trait@Event), [`EventReader`], [`EventWriter`], [`Added`], [`Removed`], [`EntityManager::on_add`] |
//! | roll back | [`Snapshot`], [`SnapshotRing`], [`state_fields!`], [`System::is_local`] |
//! | save, load and compare | [`Save`], [`World::load`], [`LoadOptions`] |
//! | load levels and prefabs from text | [`Scene`], [`EntityManager::load_scene`] |
//! | keep a client like a server | [`ReplicationServer`], [`ReplicationClient`] |
//! | reach components by name, or describe them at run time | [`reflect`] |
//! | hook systems | [`mods`] |
//! | run on your own threads | [`Scheduler::with_pool`] |
//! | use glam's types, or get `tracing` spans | the features `glam` and `tracing` |
//! | look for bugs in your game | [`Scheduler::with_chaos`], and `strategies` with the `proptest` feature |
//! | see where time and memory go | [`Scheduler::record`], [`recording`], [`EntityManager::archetypes`] |
//!
//! Snapshots, saves, scenes, replication, reflection, mods and the state hash are add-ons. Each has a Cargo
//! feature that is on by default: `snapshot`, `save`, `scene`, `replication`, `reflect`, `mods` and `state-hash`.
//!
//! Ids such as CHK-3 name the rules in the manual's `docs/semantics/`. The tests carry the same ids.

// What the core offers to an add-on is unused without it, and so are the docs' links to it. A build
// with all of them finds what is truly dead.
#![cfg_attr(
    not(all(
        feature = "mods",
        feature = "replication",
        feature = "save",
        feature = "scene",
        feature = "snapshot"
    )),
    allow(dead_code, unused_imports, rustdoc::broken_intra_doc_links)
)]

// So that the derives work in this crate too.
extern crate self as ashlar_ecs;

// From the bottom up: each module uses only those before it.
//
// Unsafe code relies on `id` and `map`, so their files lie in `raw`. They are declared here because
// `error` uses the ids, and the path of `Entity` is part of a generic component's stable name.
#[forbid(unsafe_code)]
#[path = "raw/id.rs"]
mod id;
#[forbid(unsafe_code)]
#[path = "raw/map.rs"]
mod map;

#[forbid(unsafe_code)]
mod type_names;

#[forbid(unsafe_code)]
mod error;

#[forbid(unsafe_code)]
mod eq_hash;

#[forbid(unsafe_code)]
mod remapping;

#[allow(unsafe_code)]
mod raw;

#[forbid(unsafe_code)]
mod storage;

#[forbid(unsafe_code)]
mod schema;

#[forbid(unsafe_code)]
mod matching;

#[forbid(unsafe_code)]
mod events;

#[forbid(unsafe_code)]
mod manager;

#[forbid(unsafe_code)]
mod lookup;

#[forbid(unsafe_code)]
mod query;

#[forbid(unsafe_code)]
mod params;

#[forbid(unsafe_code)]
mod commands;

#[forbid(unsafe_code)]
mod systems;

#[forbid(unsafe_code)]
mod observers;

#[forbid(unsafe_code)]
mod addons;

#[cfg(all(test, not(loom), feature = "replication", feature = "snapshot"))]
mod tests;

/// What the macros expand to. In a module, so that `use ashlar_ecs::*` brings no method of it.
#[doc(hidden)]
pub mod __private {
    pub use crate::eq_hash::{EqHash, EqHasher, HashProbe, hash_probes};
    pub use crate::params::Lender;
    pub use crate::raw::{
        Convert, ManagedInfo, NominalLayout, PackedParts, Parts, PlainBundle, RelationSide,
        TypeKey, WriteGroup,
    };
    pub use crate::schema::state::{DefaultState, Form, NoDefault};
    pub use crate::schema::state::{
        HandleCollector, Holds, Probe, StateByFields, Unpacker, by_table, managed_info, probes,
        state_field, typed_mut,
    };
    pub use crate::storage::{SharedVisitor, ValueSink, relation_side, target_of};
    pub use crate::systems::{BesideState, Declared, Kept, OnlyReads, SystemField};
}

#[cfg(feature = "mods")]
pub use addons::mods;
#[cfg(feature = "reflect")]
pub use addons::reflect;
#[cfg(feature = "replication")]
pub use addons::replication::{
    Acknowledgement, DeltaOutcome, ReplicationClient, ReplicationServer, Role,
};
#[cfg(feature = "save")]
pub use addons::save::{
    AtomicFile, Difference, DifferenceSubject, LoadOptions, Save, SavedArchetype, SavedComponent,
};
#[cfg(feature = "scene")]
pub use addons::scene::{LoadedScene, Scene};
#[cfg(feature = "snapshot")]
pub use addons::snapshot::{Snapshot, SnapshotRing};
#[cfg(feature = "state-hash")]
pub use addons::state_hash::StateHash;
#[cfg(feature = "proptest")]
pub use addons::strategies;
#[doc(hidden)]
pub use ashlar_jobs as __jobs;
#[doc(inline)]
pub use ashlar_jobs::recording;
pub use ashlar_jobs::{
    Access, Batch, BatchSlice, Bind, Host, JobBuilder, JobError, JobHandle, JobPanic, ListWriter,
    NativeArray, NativeBox, NativeList, ParallelAppend, ParallelTicket, PerBatch, ReadGuard,
    ReadOnly, ReadWrite, Scattered, ScatteredSlice, Scheduler, Task, ThreadPool, Ticket,
    VectorWidth, Views, WriteGuard,
};
pub use ashlar_macros::{
    BufferElement, Bundle, Component, Event, Field, JobData, ManagedComponent, Relation, Resource,
    SharedComponent, State, SystemParam,
};
pub use commands::{
    CommandWriter, Commands, CreatedEntities, EachCommand, EntityCommandBuffer, ParallelCommands,
    ParallelWriter, StagedBuffer, StagedBufferId,
};
pub use error::{Error, Result};
pub use events::{AnyEvent, Event, EventReader, EventReaderWriter, EventWriter, KeptAs};
pub use id::{Entity, EntityArchetype};
#[cfg(feature = "indexmap")]
#[doc(no_inline)]
pub use indexmap::{IndexMap, IndexSet};
pub use manager::{AnyResource, ArchetypeInfo, ChunkInfo, EntityManager, Resource};
pub use matching::QueryOptions;
pub use observers::{CapturesNoState, LastValues, RemovedAs, RemovedValueOf};
pub use params::{
    Added, JobParam, Param, ReadOnlyParam, Related, RelatedMut, Removed, RemovedValues, ticket,
};
pub use query::{
    ChunkJobBuilder, Each, EntityJobBuilder, EntityQuery, Query, QueryBuilder, QueryIter, Targets,
};
#[doc(hidden)]
pub use raw::kind;
pub use raw::{
    AnyComponent, AnyQueryData, ArchetypeChunk, BufferAccessor, BufferAccessorMut, BufferElement,
    BufferLookup, BufferLookupMut, ChangeVersion, Changed, ChunkComponent, ChunkComponentMut,
    ChunkIndex, ChunkMask, Columns, Component, ComponentData, ComponentLookup, ComponentLookupMut,
    ComponentSet, Conversion, DynamicBuffer, Enableable, Enabled, EnabledBit, EnabledBits,
    EnabledMut, EnumVariant, Field, FieldInfo, FieldType, Has, ManagedComponent, Others,
    ParamTicket, QueryData, QueryFilter, ReadBufferLookup, ReadColumn, ReadLookup, ReadOnlyData,
    RowData, Rows, Shared, SharedComponent, Unrestricted, Version, With, Without, WorldHost,
    WriteBufferLookup, WriteColumn, WriteLookup,
};
pub use raw::{BufferPerBatch, Res, ResMut, ResourcePerBatch};
pub use remapping::Remapping;
pub use schema::state::{State, StateHasher};
pub use schema::value::{Mismatch, Value};
pub use storage::{
    Bundle, CleanupEntity, Disabled, Elements, Hierarchy, LinkedEntityGroup, Prefab, Relation,
    Sources, buffer,
};
#[doc(hidden)]
pub use systems::NotASystem;
pub use systems::{
    CommandsAt, Condition, FrameNumber, GameState, IntoCondition, IntoSystem, Own, StateValue,
    SystemConfig, SystemParam, in_state, not,
};
pub use systems::{
    EntityCommandBufferSystem, FixedStep, FixedStepSimulationSystemGroup, GroupId,
    InitializationSystemGroup, LateSimulationSystemGroup, OrderWarning, PresentationSystemGroup,
    SimulationSystemGroup, System, SystemGroup, SystemHandle, SystemResult, SystemState, Time,
    UpdateOrder, VariableRateSimulationSystemGroup, World, barriers,
};
