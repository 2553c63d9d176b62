//! Recording the whole contents of a buffer.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::command::{Action, Attachment};
use super::placeholder::Origin;
use super::writer::CommandWriter;
use crate::id::Entity;
use crate::types::{BufferElement, TypeKey};

/// The elements that a command will give an entity's buffer. It dereferences to a `Vec`.
///
/// They may hold placeholders of entities that are created later in the same command buffer: those
/// are resolved after its last command (ECB-5).
pub struct StagedBuffer<'w, T> {
    elements: &'w mut Vec<T>,
    id: StagedBufferId<T>,
}

/// Names a [`StagedBuffer`], so that it can be [reopened](CommandWriter::reopen_buffer).
pub struct StagedBufferId<T> {
    origin: Origin,
    place: u32,
    _element: PhantomData<fn() -> T>,
}

impl<T> StagedBuffer<'_, T> {
    /// For writing to it again after other commands have been recorded.
    pub fn id(&self) -> StagedBufferId<T> {
        self.id
    }
}

impl CommandWriter<'_> {
    /// Adds a buffer, or empties the one that is there, and gives it the staged elements (ECB-10).
    #[doc(alias = "AddBuffer")]
    #[track_caller]
    pub fn add_buffer<T: BufferElement>(&mut self, entity: Entity) -> StagedBuffer<'_, T> {
        self.stage(Action::AddBuffer, entity)
    }

    /// Replaces the elements of a buffer, which the entity must have by then.
    #[doc(alias = "SetBuffer")]
    #[track_caller]
    pub fn set_buffer<T: BufferElement>(&mut self, entity: Entity) -> StagedBuffer<'_, T> {
        self.stage(Action::SetBuffer, entity)
    }

    /// A staged buffer again. `None` if it is another command buffer's, or if it or this writer is a
    /// parallel batch's and the other is not that same batch's.
    pub fn reopen_buffer<T: BufferElement>(
        &mut self,
        id: StagedBufferId<T>,
    ) -> Option<StagedBuffer<'_, T>> {
        let stream = self.stream();
        match stream.attachments.get_mut(id.place as usize) {
            Some(Attachment::Elements(elements)) if id.origin == stream.placeholders.origin() => {
                Some(StagedBuffer {
                    elements: (&mut **elements as &mut dyn Any).downcast_mut()?,
                    id,
                })
            }
            _ => None,
        }
    }

    #[track_caller]
    fn stage<T: BufferElement>(
        &mut self,
        action: fn(&'static TypeKey, u32) -> Action,
        entity: Entity,
    ) -> StagedBuffer<'_, T> {
        let place = self.attach(Attachment::Elements(Box::new(Vec::<T>::new())));
        self.record(action(TypeKey::of::<T>(), place), entity, &[]);
        let id = StagedBufferId {
            origin: self.stream().placeholders.origin(),
            place,
            _element: PhantomData,
        };
        self.reopen_buffer(id).expect("it was just staged")
    }
}

impl<T> Deref for StagedBuffer<'_, T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        self.elements
    }
}

impl<T> DerefMut for StagedBuffer<'_, T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        self.elements
    }
}

impl<T> Clone for StagedBufferId<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for StagedBufferId<T> {}
