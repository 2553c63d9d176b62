//! One recorded command.

use std::any::Any;
use std::panic::Location;

use crate::id::{Entity, EntityArchetype};
use crate::query::Targets;
use crate::types::{Boxed, BufferElement, BundleKey, Bytes, TypeKey, TypeKeys, bytes_of_slice};

pub(super) struct Command {
    pub(super) action: Action,
    /// For a creation, its placeholder. For a change to many, null.
    pub(super) target: Entity,
    pub(super) recorded_at: &'static Location<'static>,
}

/// Plain values lie in the stream's bytes, in the order of their commands. An action with a number
/// has the attachment at that place.
#[derive(Clone, Copy)]
pub(super) enum Action {
    CreateOf(EntityArchetype),
    CreateWith(&'static BundleKey),
    Instantiate(Entity),
    Change(Change),
    /// The attachment is the targets.
    ChangeEach(Change, u32),
    SetValue(&'static TypeKey),
    AddManaged(&'static TypeKey, u32),
    SetManaged(&'static TypeKey, u32),
    AddBuffer(&'static TypeKey, u32),
    SetBuffer(&'static TypeKey, u32),
    AppendElement(&'static TypeKey),
    SetComponentEnabled(&'static TypeKey, bool),
    SetEntityEnabled(bool),
}

/// What can be done to one entity and to many alike.
#[derive(Clone, Copy)]
pub(super) enum Change {
    Destroy,
    AddZeroed(TypeList),
    AddValue(&'static TypeKey),
    Remove(TypeList),
    AddShared(&'static TypeKey),
    SetShared(&'static TypeKey),
}

pub(super) type TypeList = fn() -> TypeKeys;

/// What a command carries that is not plain bytes of a fixed size.
pub(super) enum Attachment {
    Targets(Targets<'static>),
    Elements(Box<dyn Elements>),
    /// `None` once a playback has moved it into the world.
    Managed(Option<Boxed>),
}

/// A `Vec` of buffer elements.
pub(super) trait Elements: Any + Send + Sync {
    fn bytes(&self) -> &Bytes;
}

impl<T: BufferElement> Elements for Vec<T> {
    fn bytes(&self) -> &Bytes {
        bytes_of_slice(self)
    }
}

impl Action {
    /// The method that records it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::CreateOf(_) => "create_entity_of",
            Self::CreateWith(_) => "create_entity",
            Self::Instantiate(_) => "instantiate",
            Self::ChangeEach(Change::Destroy, _) => "destroy",
            Self::Change(change) | Self::ChangeEach(change, _) => match change {
                Change::Destroy => "destroy_entity",
                Change::AddZeroed(_) => "add_zeroed",
                Change::AddValue(_) => "add_component",
                Change::Remove(_) => "remove_component",
                Change::AddShared(_) => "add_shared_component",
                Change::SetShared(_) => "set_shared_component",
            },
            Self::AddManaged(..) => "add_component",
            Self::SetValue(_) | Self::SetManaged(..) => "set_component",
            Self::AddBuffer(..) => "add_buffer",
            Self::SetBuffer(..) => "set_buffer",
            Self::AppendElement(_) => "append_to_buffer",
            Self::SetComponentEnabled(..) => "set_component_enabled",
            Self::SetEntityEnabled(_) => "set_entity_enabled",
        }
    }

    /// The place of its managed value among the attachments, if it has one.
    pub(super) fn managed_value(self) -> Option<usize> {
        match self {
            Self::AddManaged(_, place) | Self::SetManaged(_, place) => Some(place as usize),
            _ => None,
        }
    }

    /// The number of bytes that it has in its stream.
    #[inline]
    pub(super) fn value_size(self) -> usize {
        match self {
            Self::CreateWith(key) => key.size,
            Self::SetValue(key) | Self::AppendElement(key) => key.size,
            Self::Change(change) | Self::ChangeEach(change, _) => {
                change.value_type().map_or(0, |key| key.size)
            }
            _ => 0,
        }
    }
}

impl Change {
    #[inline]
    pub(super) fn value_type(self) -> Option<&'static TypeKey> {
        match self {
            Self::AddValue(key) | Self::AddShared(key) | Self::SetShared(key) => Some(key),
            Self::Destroy | Self::AddZeroed(_) | Self::Remove(_) => None,
        }
    }
}
