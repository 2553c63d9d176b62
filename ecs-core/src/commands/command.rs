//! One recorded command.

use std::panic::Location;

use crate::id::{Entity, EntityArchetype};
use crate::types::{BundleKey, TypeKey};

pub(super) struct Command {
    pub(super) action: Action,
    /// For a creation, its placeholder.
    pub(super) target: Entity,
    pub(super) recorded_at: &'static Location<'static>,
}

/// An action that names a value has that value's bytes in its stream, in the commands' order.
#[derive(Clone, Copy)]
pub(super) enum Action {
    CreateOf(EntityArchetype),
    CreateWith(&'static BundleKey),
    Destroy,
    AddZeroed(&'static TypeKey),
    AddValue(&'static TypeKey),
    SetValue(&'static TypeKey),
    AppendElement(&'static TypeKey),
    Remove(&'static TypeKey),
    Enable(&'static TypeKey),
    Disable(&'static TypeKey),
}

impl Action {
    /// The method that records it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::CreateOf(_) => "create_entity_of",
            Self::CreateWith(_) => "create_entity",
            Self::Destroy => "destroy_entity",
            Self::AddZeroed(_) => "add_zeroed",
            Self::AddValue(_) => "add_component",
            Self::SetValue(_) => "set_component",
            Self::AppendElement(_) => "append_to_buffer",
            Self::Remove(_) => "remove_component",
            Self::Enable(_) | Self::Disable(_) => "set_component_enabled",
        }
    }

    /// The number of bytes that it has in its stream.
    pub(super) fn value_size(self) -> usize {
        match self {
            Self::CreateWith(key) => key.size,
            Self::AddValue(key) | Self::SetValue(key) | Self::AppendElement(key) => key.size,
            _ => 0,
        }
    }
}
