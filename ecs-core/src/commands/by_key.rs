//! Recording for types that are known only by their keys.

use super::command::{Action, Attachment, ListedTypes};
use super::writer::CommandWriter;
use crate::id::Entity;
use crate::raw::{Bytes, TypeKey};

impl CommandWriter<'_> {
    /// Adds or removes a type.
    #[track_caller]
    pub(crate) fn change_by_key(&mut self, entity: Entity, key: &'static TypeKey, is_added: bool) {
        let types = ListedTypes(self.stream().attach(Attachment::Types(vec![key])) as usize);
        let action = if is_added { Action::AddListed(types) } else { Action::RemoveListed(types) };
        self.record(action, entity, &[]);
    }

    #[inline]
    #[track_caller]
    pub(crate) fn set_enabled_by_key(
        &mut self,
        entity: Entity,
        key: &'static TypeKey,
        enabled: bool,
    ) {
        let action = if enabled { Action::EnableComponent } else { Action::DisableComponent };
        self.record(action(key), entity, &[]);
    }

    /// # Safety
    /// The key is a plain component's, and `value` is a valid one.
    #[track_caller]
    pub(crate) unsafe fn add_by_key(
        &mut self,
        entity: Entity,
        key: &'static TypeKey,
        value: &Bytes,
    ) {
        self.record(Action::AddValue(key), entity, value);
    }

    /// # Safety
    /// The key is a buffer element's, and `element` is a valid one.
    #[track_caller]
    pub(crate) unsafe fn append_by_key(
        &mut self,
        entity: Entity,
        key: &'static TypeKey,
        element: &Bytes,
    ) {
        self.record(Action::AppendElement(key), entity, element);
    }
}
