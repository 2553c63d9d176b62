//! One recorded command.

use std::any::Any;
use std::panic::Location;

use ashlar_jobs::host::{RecycledBox, RecycledVec};

use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::query::EntityQuery;
use crate::raw::{
    Boxed, BufferElement, BundleKey, Bytes, ComponentSet, TypeKey, TypeKeys, bytes_of_slice,
    keys_of,
};

#[derive(Clone, Copy)]
pub(super) struct Command {
    pub(super) action: Action,
    /// For a creation, its placeholder. For a change to many, null.
    pub(super) target: Entity,
    pub(super) recorded_at: &'static Location<'static>,
    /// The length of the plain value that follows it in its stream.
    pub(super) value_size: u32,
    /// Its attachment's place among its stream's.
    pub(super) attachment: u32,
}

impl Command {
    pub(super) const NO_ATTACHMENT: u32 = u32::MAX;

    #[cold]
    pub(super) fn blame(
        self,
        cause: Error,
        attachments: &[Attachment],
        not_played: usize,
    ) -> Error {
        let names = Vec::from_iter(self.types(attachments).iter().map(|key| key.name()));
        Error::Command {
            command: self.name(),
            components: (!names.is_empty()).then(|| names.join(", ").into()),
            recorded_at: self.recorded_at,
            not_played,
            cause: Box::new(cause),
        }
    }

    /// The types that it names.
    fn types(self, attachments: &[Attachment]) -> TypeKeys {
        use Action::*;
        match self.action {
            CreateOf(_) | Instantiate(_) | Destroy | EnableEntity | DisableEntity => {
                TypeKeys::new()
            }
            CreateWith(bundle) => (bundle.parts)().iter().map(|part| part.key).collect(),
            AddZeroed(set) | Remove(set) => (set.all)(),
            CreateListed(list) | AddListed(list) | RemoveListed(list) => {
                list.keys_in(attachments).into()
            }
            AddValue(key)
            | AddShared(key)
            | SetShared(key)
            | SetValue(key)
            | AppendElement(key)
            | EnableComponent(key)
            | DisableComponent(key)
            | AddManaged(key)
            | SetManaged(key)
            | AddBuffer(key)
            | SetBuffer(key) => TypeKeys::from_slice(&[key]),
        }
    }

    /// The place of its managed value among the attachments, if it has one.
    pub(super) fn managed_value(self) -> Option<usize> {
        matches!(self.action, Action::AddManaged(_) | Action::SetManaged(_))
            .then_some(self.attachment as usize)
    }

    /// The method that records it.
    fn name(self) -> &'static str {
        match self.action {
            Action::CreateOf(_) => "create_entity_of",
            Action::CreateWith(_) | Action::CreateListed(_) => "create_entity",
            Action::Instantiate(_) => "instantiate",
            Action::Destroy if self.attachment != Self::NO_ATTACHMENT => "destroy",
            Action::Destroy => "destroy_entity",
            Action::AddZeroed(_) | Action::AddListed(_) => "add_zeroed",
            Action::AddValue(_) | Action::AddManaged(_) => "add_component",
            Action::Remove(_) | Action::RemoveListed(_) => "remove_component",
            Action::AddShared(_) => "add_shared_component",
            Action::SetShared(_) => "set_shared_component",
            Action::SetValue(_) | Action::SetManaged(_) => "set_component",
            Action::AddBuffer(_) => "add_buffer",
            Action::SetBuffer(_) => "set_buffer",
            Action::AppendElement(_) => "append_to_buffer",
            Action::EnableComponent(_) | Action::DisableComponent(_) => "set_component_enabled",
            Action::EnableEntity | Action::DisableEntity => "set_entity_enabled",
        }
    }
}

/// Two whole words, so that it is copied as it is read. Other layouts stall the processor.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(super) enum Action {
    CreateOf(EntityArchetype),
    CreateWith(&'static BundleKey),
    Instantiate(Entity),

    // These are for one entity or, if the targets are attached, for many.
    Destroy,
    AddZeroed(&'static SetKey),
    AddValue(&'static TypeKey),
    Remove(&'static SetKey),
    AddShared(&'static TypeKey),
    SetShared(&'static TypeKey),

    SetValue(&'static TypeKey),
    AppendElement(&'static TypeKey),
    EnableComponent(&'static TypeKey),
    DisableComponent(&'static TypeKey),
    EnableEntity,
    DisableEntity,

    // These have their value attached.
    AddManaged(&'static TypeKey),
    SetManaged(&'static TypeKey),
    AddBuffer(&'static TypeKey),
    SetBuffer(&'static TypeKey),

    // These come from a save, which cannot name a tuple. They play as `CreateWith`, `AddZeroed`
    // and `Remove` do.
    /// Its value is that of each type in turn.
    CreateListed(ListedTypes),
    AddListed(ListedTypes),
    RemoveListed(ListedTypes),
}

impl Action {
    #[inline(always)]
    pub(super) fn creates(self) -> bool {
        matches!(
            self,
            Self::CreateOf(_) | Self::CreateWith(_) | Self::Instantiate(_) | Self::CreateListed(_)
        )
    }
}

/// The place of a list of types among a stream's attachments.
#[derive(Clone, Copy)]
pub(super) struct ListedTypes(pub(super) usize);

impl ListedTypes {
    pub(super) fn keys_in(self, attachments: &[Attachment]) -> &[&'static TypeKey] {
        let Attachment::Types(keys) = &attachments[self.0] else {
            unreachable!("types were attached")
        };
        keys
    }

    /// Each type with its part of `values`.
    pub(super) fn values_in<'a>(
        self,
        attachments: &[Attachment],
        mut values: &'a Bytes,
    ) -> impl Iterator<Item = (&'static TypeKey, &'a Bytes)> {
        let keys = self.keys_in(attachments).iter();
        keys.map(move |&key| (key, values.split_off(..key.size).expect("each type has a value")))
    }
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
    Managed(&'static TypeKey, Option<Boxed>),
    Types(Vec<&'static TypeKey>),
}

impl Attachment {
    pub(super) fn try_clone(&self) -> Result<Self> {
        Ok(match self {
            Self::Entities(entities) => Self::Entities(entities.clone()),
            Self::Query(query) => Self::Query(query.clone()),
            Self::Elements(elements) => Self::Elements((elements.clone)(&*elements.list)),
            &Self::Managed(key, ref value) => {
                let clone = value.as_deref().map(|value| key.clone_value(value));
                Self::Managed(key, clone.transpose()?)
            }
            Self::Types(keys) => Self::Types(keys.clone()),
        })
    }
}

/// A list of buffer elements of any one type.
pub(super) struct Elements {
    list: RecycledBox<dyn Any + Send + Sync>,
    bytes: fn(&dyn Any) -> &Bytes,
    clone: fn(&dyn Any) -> Self,
}

impl Elements {
    /// `T` is the element, or else a byte of the elements.
    pub(super) fn new<T: Copy + Send + Sync + 'static>(list: RecycledVec<T>) -> Self {
        fn own<T: 'static>(list: &dyn Any) -> &RecycledVec<T> {
            list.downcast_ref().expect("it is its own")
        }
        Self {
            list: RecycledBox::new(list).into_any(),
            bytes: |list| bytes_of_slice(own::<T>(list)),
            clone: |list| Self::new(own::<T>(list).clone()),
        }
    }

    pub(super) fn of_type<T: BufferElement>(&mut self) -> Option<&mut RecycledVec<T>> {
        self.list.downcast_mut()
    }

    pub(super) fn bytes(&self) -> &Bytes {
        (self.bytes)(&*self.list)
    }
}
