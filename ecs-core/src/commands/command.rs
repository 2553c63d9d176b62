//! One recorded command.

use std::any::Any;
use std::panic::Location;

use ashlar_jobs::host::{RecycledBox, RecycledVec};

use crate::error::Error;
use crate::id::{Entity, EntityArchetype};
use crate::query::EntityQuery;
use crate::types::{
    Boxed, BufferElement, BundleKey, Bytes, ComponentSet, TypeKey, TypeKeys, bytes_of_slice,
    keys_of,
};

#[derive(Clone, Copy)]
pub(super) struct Command {
    pub(super) action: Action,
    /// For a creation, its placeholder. For a change to many, null.
    pub(super) target: Entity,
    pub(super) recorded_at: &'static Location<'static>,
}

impl Command {
    #[cold]
    pub(super) fn blame(&self, cause: Error) -> Error {
        let (command, recorded_at) = (self.action.name(), self.recorded_at);
        Error::Command { command, recorded_at, cause: Box::new(cause) }
    }
}

/// A plain value follows its command in the stream. An action with a number has the attachment at
/// that place.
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
    AddZeroed(&'static SetKey),
    AddValue(&'static TypeKey),
    Remove(&'static SetKey),
    AddShared(&'static TypeKey),
    SetShared(&'static TypeKey),
}

/// Stands for a [`ComponentSet`].
pub(super) struct SetKey {
    /// For a set that is one type, and no tuple.
    pub(super) only: Option<&'static TypeKey>,
    pub(super) all: fn() -> TypeKeys,
}

impl SetKey {
    #[inline(always)]
    pub(super) const fn of<S: ComponentSet>() -> &'static Self {
        const { &Self { only: S::ONLY_TYPE, all: keys_of::<S> } }
    }
}

/// What a command carries that is not plain bytes of a fixed size.
pub(super) enum Attachment {
    Entities(RecycledVec<Entity>),
    Query(EntityQuery),
    Elements(Elements),
    /// `None` once a playback has moved it into the world.
    Managed(Option<Boxed>),
}

/// A list of buffer elements of any one type.
pub(super) struct Elements {
    list: RecycledBox<dyn Any + Send + Sync>,
    bytes: fn(&dyn Any) -> &Bytes,
}

impl Elements {
    pub(super) fn new<T: BufferElement>() -> Self {
        Self {
            list: RecycledBox::new(RecycledVec::<T>::new()).into_any(),
            bytes: |list| {
                bytes_of_slice(list.downcast_ref::<RecycledVec<T>>().expect("it is its own"))
            },
        }
    }

    pub(super) fn of_type<T: BufferElement>(&mut self) -> Option<&mut RecycledVec<T>> {
        self.list.downcast_mut()
    }

    pub(super) fn bytes(&self) -> &Bytes {
        (self.bytes)(&*self.list)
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
    #[inline(always)]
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
