//! The views that read a queue.

use std::collections::vec_deque;

use super::cursor::Bookmark;
use super::queue::Queue;
use crate::id::Entity;

/// What one reader has yet to see.
pub(crate) struct Unread<'w, E> {
    queue: &'w Queue<E>,
    bookmark: Bookmark<'w>,
}

impl<'w, E> Unread<'w, E> {
    #[inline]
    pub(crate) fn new(queue: &'w Queue<E>, bookmark: Bookmark<'w>) -> Self {
        Self { queue, bookmark }
    }

    /// The cursor's initial entities, and then the queue's items.
    #[inline]
    pub(crate) fn parts(&self) -> (&[Entity], vec_deque::Iter<'w, E>) {
        let (initial, next) = self.bookmark.cursor().after(self.bookmark.taken());
        (initial, self.queue.since(next))
    }

    /// Marks each of `items` as read once it is handed out. They stand for the two `parts`.
    #[inline]
    pub(crate) fn taking<I: Iterator>(&self, items: I) -> Taking<'_, I> {
        let end = self.bookmark.taken() + items.size_hint().0 as u64;
        Taking { items, end, bookmark: &self.bookmark }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        let (initial, queued) = self.parts();
        initial.len() + queued.len()
    }

    #[inline]
    pub(crate) fn clear(&self) {
        self.bookmark.advance_to(self.bookmark.taken() + self.len() as u64);
    }

    #[inline]
    pub(crate) fn lost(&self) -> u64 {
        self.bookmark.cursor().lost
    }
}

/// It moves the bookmark when it is dropped, so that a loop over it stores nothing.
pub(crate) struct Taking<'a, I: Iterator> {
    items: I,
    end: u64,
    bookmark: &'a Bookmark<'a>,
}

impl<I: Iterator + Default> Iterator for Taking<'_, I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.items.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }

    #[inline]
    fn nth(&mut self, place: usize) -> Option<I::Item> {
        self.items.nth(place)
    }

    #[inline]
    fn fold<B, F: FnMut(B, I::Item) -> B>(mut self, first: B, step: F) -> B {
        std::mem::take(&mut self.items).fold(first, step)
    }
}

impl<I: Iterator + Default> ExactSizeIterator for Taking<'_, I> {}

impl<I: Iterator> Drop for Taking<'_, I> {
    #[inline]
    fn drop(&mut self) {
        self.bookmark.advance_to(self.end - self.items.size_hint().0 as u64);
    }
}

/// The methods that every reading view has. It holds an [`Unread`] as its field `0`.
macro_rules! unread_methods {
    () => {
        /// How many are unread.
        pub fn len(&self) -> usize {
            self.0.len()
        }

        /// Whether none is unread.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// Marks them all as read.
        pub fn clear(&mut self) {
            self.0.clear();
        }

        /// How many this reader has missed in all. `docs/game/events.md` says when one does.
        pub fn lost(&self) -> u64 {
            self.0.lost()
        }
    };
}
pub(crate) use unread_methods;

/// Reads the events that its system has not seen yet, oldest first (G13). Outside a system it is
/// the host's own reader, which is local.
///
/// In a job, every batch starts at the same event, and the system goes on from the furthest that
/// any batch came.
pub struct EventReader<'w, E>(pub(crate) Unread<'w, E>);

impl<'w, E> EventReader<'w, E> {
    /// The unread events. Those that the iterator does not come to stay unread.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> + use<'_, 'w, E> {
        self.0.taking(self.0.parts().1)
    }

    /// The unread events, which all stay unread. Its `nth` takes constant time.
    #[inline]
    pub fn peek(&self) -> impl ExactSizeIterator<Item = &'w E> + Clone + use<'w, E> {
        self.0.parts().1
    }

    unread_methods!();
}

/// An [`EventReader`] and an [`EventWriter`](crate::EventWriter) of one type, which cannot be
/// borrowed side by side. It reads what it has written too.
pub struct EventReaderWriter<'w, E> {
    pub(crate) queue: &'w mut Queue<E>,
    pub(crate) bookmark: Bookmark<'w>,
}

impl<E> EventReaderWriter<'_, E> {
    /// The oldest unread event.
    #[inline]
    pub fn read_one(&mut self) -> Option<&E> {
        let taken = self.bookmark.taken();
        let event = self.queue.since(self.bookmark.cursor().after(taken).1).next()?;
        self.bookmark.advance_to(taken + 1);
        Some(event)
    }

    /// Adds an event after all earlier ones.
    #[inline]
    pub fn write(&mut self, event: E) {
        self.queue.items.push_back(event);
    }

    /// See [`EventReader::lost`].
    pub fn lost(&self) -> u64 {
        self.bookmark.cursor().lost
    }
}
