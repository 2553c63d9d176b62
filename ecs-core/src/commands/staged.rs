//! Recording the whole contents of a buffer.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use ashlar_jobs::host::RecycledVec;

use super::command::{Action, Argument, Attachment, StagedElements};
use super::placeholder::Origin;
use super::writer::CommandWriter;
use crate::id::Entity;
use crate::raw::BufferElement;

/// The elements that a command will give an entity's buffer. It dereferences to a slice.
///
/// They may hold placeholders of entities that are created later in the same command buffer (ECB-5).
pub struct StagedBuffer<'w, T> {
    elements: &'w mut RecycledVec<T>,
    id: StagedBufferId<T>,
}

/// Names a [`StagedBuffer`], so that it can be [reopened](CommandWriter::reopen_buffer).
pub struct StagedBufferId<T> {
    origin: Origin,
    attachment: u32,
    _element: PhantomData<fn() -> T>,
}

impl<T: BufferElement> StagedBuffer<'_, T> {
    /// Appends an element.
    #[doc(alias = "Add")]
    #[inline]
    pub fn push(&mut self, element: T) {
        self.elements.push(element);
    }

    /// Appends copies of `elements`.
    #[doc(alias = "AddRange")]
    #[inline]
    pub fn extend_from_slice(&mut self, elements: &[T]) {
        self.elements.extend_from_slice(elements);
    }

    /// Takes the last element.
    pub fn pop(&mut self) -> Option<T> {
        self.elements.pop()
    }

    /// Keeps only the elements that `keep` accepts, in their order.
    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.elements.retain(keep);
    }

    /// Keeps only the first `len` elements.
    pub fn truncate(&mut self, len: usize) {
        self.elements.truncate(len);
    }

    /// Removes every element.
    #[doc(alias = "Clear")]
    pub fn clear(&mut self) {
        self.elements.clear();
    }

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
        self.stage(Action::AddBuffer, entity, self.may_miss)
    }

    /// Replaces the elements of a buffer, which the entity must have by then.
    #[doc(alias = "SetBuffer")]
    #[track_caller]
    pub fn set_buffer<T: BufferElement>(&mut self, entity: Entity) -> StagedBuffer<'_, T> {
        self.stage(Action::SetBuffer, entity, self.may_miss)
    }

    /// Lends a staged buffer again. `None` if it was staged in another command buffer. What a batch
    /// of a parallel job stages, only that batch can reopen, and a batch can reopen nothing else.
    pub fn reopen_buffer<T: BufferElement>(
        &mut self,
        id: StagedBufferId<T>,
    ) -> Option<StagedBuffer<'_, T>> {
        let stream = self.stream();
        match stream.attachments.get_mut(id.attachment as usize) {
            Some(Attachment::Staged(staged)) if id.origin == stream.placeholders.origin() => {
                Some(StagedBuffer { elements: staged.downcast_mut()?, id })
            }
            _ => None,
        }
    }

    #[track_caller]
    pub(super) fn stage<T: BufferElement>(
        &mut self,
        action: Action,
        entity: Entity,
        may_miss: bool,
    ) -> StagedBuffer<'_, T> {
        let elements = StagedElements::new::<T>(RecycledVec::new());
        let attachment = self.stream().attach(Attachment::Staged(elements));
        self.reborrow(may_miss).record(action, entity, Argument::attached(attachment));
        let origin = self.stream().placeholders.origin();
        let id = StagedBufferId { origin, attachment, _element: PhantomData };
        self.reopen_buffer(id).expect("it was just staged")
    }
}

impl<T> Extend<T> for StagedBuffer<'_, T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
        self.elements.extend(elements);
    }
}

impl<T> Deref for StagedBuffer<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.elements
    }
}

impl<T> DerefMut for StagedBuffer<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.elements
    }
}

impl<T> Clone for StagedBufferId<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for StagedBufferId<T> {}
