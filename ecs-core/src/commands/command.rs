//! One recorded command: an action, its target, and an argument.

use std::any::Any;
use std::panic::Location;

use ashlar_jobs::host::{RecycledBox, RecycledVec};
use ashlar_macros::Field;

use crate::error::Result;
use crate::id::{Entity, EntityArchetype};
use crate::query::EntityQuery;
use crate::raw::{
    BufferElement, ComponentSet, ErasedSlice, Payload, Shape, TypeKey, TypeKeys, keys_of,
};
use crate::storage::{BundlePart, BundleValues};

/// What a command does. Saves and state hashes hold these names.
#[derive(Field, Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    Destroy,
    CreateOf,
    Create,
    Instantiate,
    AddZeroed,
    Add,
    Remove,
    AddShared,
    SetShared,
    Set,
    Append,
    Enable,
    Disable,
    EnableEntity,
    DisableEntity,
    AddBuffer,
    SetBuffer,
    Relate,
    /// Its value is a `Sources` of the relation, which names the target.
    Unrelate,
}

impl Action {
    /// Whether the target must have the command's type already.
    pub(super) fn needs_type(self) -> bool {
        use Action::*;
        matches!(self, Set | SetShared | SetBuffer | Append | Enable | Disable)
    }

    /// Whether it takes its target out of its row, unless there is nothing to do.
    #[inline(always)]
    fn moves_row(self) -> bool {
        use Action::*;
        matches!(self, Destroy | AddZeroed | Add | Remove | AddShared | SetShared | AddBuffer)
    }

    /// Whether what it carries of this type is a buffer's whole contents.
    pub(crate) fn fills_buffer(self, key: &TypeKey) -> bool {
        matches!(key.shape, Shape::Buffer { .. })
            && !matches!(self, Self::Append | Self::Relate | Self::Unrelate)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Command {
    pub(crate) action: Action,
    pub(crate) target: Target,
    /// Whether it is a `try_` form, which does nothing if its target has gone (G12).
    pub(crate) may_miss: bool,
    pub(super) recorded_at: &'static Location<'static>,
}

impl Command {
    /// The entity whose row it moves or removes, unless that is a placeholder, whose row will be warm.
    #[inline(always)]
    pub(super) fn moved_entity(self) -> Option<Entity> {
        let Target::One(entity) = self.target else { return None };
        (self.action.moves_row() && !entity.is_placeholder()).then_some(entity)
    }

    /// The method that records it.
    pub(super) fn method(self) -> &'static str {
        match self.action {
            Action::CreateOf => "create_entity_of",
            Action::Create => "create_entity",
            Action::Instantiate => "instantiate",
            Action::Destroy if matches!(self.target, Target::Many(_)) => "destroy",
            Action::Destroy => "destroy_entity",
            Action::AddZeroed => "add_zeroed",
            Action::Add => "add_component",
            Action::Remove => "remove_component",
            Action::AddShared => "add_shared_component",
            Action::SetShared => "set_shared_component",
            Action::Set => "set_component",
            Action::AddBuffer => "add_buffer",
            Action::SetBuffer => "set_buffer",
            Action::Append => "append_to_buffer",
            Action::Relate => "relate",
            Action::Unrelate => "unrelate",
            Action::Enable | Action::Disable => "set_component_enabled",
            Action::EnableEntity | Action::DisableEntity => "set_entity_enabled",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// The placeholder or the reserved id of the entity that the command creates.
    New(Entity),
    One(Entity),
    /// The index of an attached list or query.
    Many(u32),
}

/// A plain value, a bundle or an [`Operand`].
pub(crate) type Argument<'a> = Payload<'a, Operand>;

/// Two whole words, so that it is read in the pieces that it was written in. Other layouts stall
/// the processor's store forwarding.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(crate) enum Operand {
    None,
    Original(Entity),
    Archetype(EntityArchetype),
    Type(&'static TypeKey),
    Tuple(fn() -> TypeKeys),
    /// The index of an attachment.
    Attached(usize),
}

impl Argument<'_> {
    pub(crate) const NONE: Self = Self::Other(Operand::None);

    #[inline(always)]
    pub(crate) fn of_type(key: &'static TypeKey) -> Self {
        Self::Other(Operand::Type(key))
    }

    #[inline(always)]
    pub(crate) fn attached(index: u32) -> Self {
        Self::Other(Operand::Attached(index as usize))
    }

    #[inline(always)]
    pub(super) fn of_set<S: ComponentSet>() -> Self {
        Self::Other(S::ONLY_TYPE.map_or(Operand::Tuple(keys_of::<S>), Operand::Type))
    }
}

/// What a command needs that owns memory, and so is kept beside its stream.
pub(crate) enum Attachment {
    Entities(RecycledVec<Entity>),
    Query(EntityQuery),
    Staged(StagedElements),
    /// Any values but one plain component, or the plain bundle of a creation.
    Bundle(BundleValues),
    /// Types that are known only at run time.
    Types(Vec<&'static TypeKey>),
}

impl Attachment {
    pub(super) fn try_clone(&self) -> Result<Self> {
        Ok(match self {
            Self::Entities(entities) => Self::Entities(entities.clone()),
            Self::Query(query) => Self::Query(query.clone()),
            Self::Staged(staged) => Self::Staged((staged.clone)(&*staged.list)),
            Self::Bundle(values) => Self::Bundle(values.try_clone()?),
            Self::Types(keys) => Self::Types(keys.clone()),
        })
    }
}

/// A list of buffer elements of any one type.
pub(crate) struct StagedElements {
    list: RecycledBox<dyn Any + Send + Sync>,
    erase: fn(&dyn Any) -> ErasedSlice<'_>,
    clone: fn(&dyn Any) -> Self,
}

impl StagedElements {
    pub(super) fn new<T: BufferElement>(list: RecycledVec<T>) -> Self {
        fn typed<T: 'static>(list: &dyn Any) -> &RecycledVec<T> {
            list.downcast_ref().expect("the list keeps its type")
        }
        Self {
            list: RecycledBox::new(list).into_any(),
            erase: |list| ErasedSlice::new::<T>(typed(list)),
            clone: |list| Self::new(typed::<T>(list).clone()),
        }
    }

    pub(super) fn downcast_mut<T: BufferElement>(&mut self) -> Option<&mut RecycledVec<T>> {
        self.list.downcast_mut()
    }

    pub(super) fn as_slice(&self) -> ErasedSlice<'_> {
        (self.erase)(&*self.list)
    }
}

/// One type that a command names, with what the command carries of it.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Type(&'static TypeKey),
    /// One value, or a buffer's elements.
    Values(ErasedSlice<'a>),
    Managed(&'static TypeKey, &'a dyn Any),
}

impl<'a> Part<'a> {
    fn of(part: &'a BundlePart) -> Self {
        match part {
            BundlePart::Plain(values) => Self::Values(values.as_slice()),
            BundlePart::Managed(key, Some(value)) => Self::Managed(key, &**value),
            BundlePart::Managed(key, None) => Self::Type(key),
        }
    }

    pub(crate) fn key(&self) -> &'static TypeKey {
        match *self {
            Self::Type(key) | Self::Managed(key, _) => key,
            Self::Values(values) => values.key(),
        }
    }
}

/// An argument type by type, however it was recorded. It allocates, so playback seldom uses it.
pub(crate) fn parts<'a>(argument: Argument<'a>, attachments: &'a [Attachment]) -> Vec<Part<'a>> {
    let types = |keys: &[_]| keys.iter().copied().map(Part::Type).collect();
    match argument {
        Payload::Value(value) => vec![Part::Values(value)],
        Payload::Bundle(bundle) => bundle.values().map(Part::Values).collect(),
        Payload::Other(Operand::Type(key)) => types(&[key]),
        Payload::Other(Operand::Tuple(keys)) => types(&keys()),
        Payload::Other(Operand::Attached(index)) => match &attachments[index] {
            Attachment::Staged(staged) => vec![Part::Values(staged.as_slice())],
            Attachment::Bundle(values) => values.parts.iter().map(Part::of).collect(),
            Attachment::Types(keys) => types(keys),
            Attachment::Entities(_) | Attachment::Query(_) => Vec::new(),
        },
        Payload::Other(Operand::None | Operand::Original(_) | Operand::Archetype(_)) => Vec::new(),
    }
}
