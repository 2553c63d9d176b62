//! The rules of structural changes: which archetype and which chunk an entity goes to, and in which
//! order things happen.
//!
//! The bytes are moved by [`RawStore`](crate::raw::RawStore), which a [`Store`] dereferences to. A
//! change checks everything first and cannot fail afterwards. Its caller has completed every job.

// From the bottom up. Each file after `store` adds one job to it.
mod archetype_set;
mod built_in;
mod bundle;
mod dynamic_buffer;
mod room;

mod archetype;
mod shared_values;

mod store;

mod ageing;
mod chunk_lists;
mod invariants;
mod log;
#[cfg(any(feature = "snapshot", feature = "save"))]
mod outline;
mod reserved_ids;
mod selection;
mod shared;
mod values;

mod rows;

mod change;
mod create;
mod remap;

mod group_index;
mod groups;
mod one_shared;
mod one_type;

mod add_bundle;
mod clone;
mod create_mixed;
mod destroy;
mod several_types;
mod transfer;

// The files above call its hooks, and its policies call them.
mod relations;

pub(crate) use archetype::Archetype;
pub(crate) use archetype_set::ArchetypeSet;
pub use built_in::{CleanupEntity, Disabled, LinkedEntityGroup, Prefab};
pub use bundle::{Bundle, Elements, SharedVisitor, ValueSink, buffer};
pub(crate) use bundle::{BundleValues, Part as BundlePart, is_one_managed, is_one_plain};
pub(crate) use change::Change;
pub(crate) use clone::PrefabTag;
pub(crate) use create_mixed::Place;
pub(crate) use groups::Strictness;
pub(crate) use log::{ChangeKind, LogEntry, RemovedValue};
pub(crate) use one_shared::Missing;
#[cfg(any(feature = "snapshot", feature = "save"))]
pub(crate) use outline::Outline;
pub use relations::{Hierarchy, Relation, Sources, relation_side, target_of};
pub(crate) use relations::{descendants, listed};
pub(crate) use reserved_ids::ReservedIds;
pub(crate) use selection::Selection;
pub(crate) use several_types::Route;
#[cfg(feature = "save")]
pub(crate) use shared_values::NewSharedValues;
pub(crate) use store::Store;
