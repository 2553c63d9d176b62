//! A managed value that has left its row, and waits to be dropped.

use std::mem::{ManuallyDrop, MaybeUninit};

use super::erased::Boxed;

/// Room for two `String`s or a `HashMap`.
type Room = MaybeUninit<[u64; 6]>;

/// Like a [`Boxed`], but a small value is kept inline, so that removing it allocates nothing.
#[derive(Debug)]
pub(crate) struct Detached {
    /// It holds one value of the type that `finish` was made for, which is `Send` and `Sync` (T5).
    room: Room,
    finish: unsafe fn(&mut Room, Fate) -> Option<Boxed>,
}

#[derive(Debug, PartialEq)]
enum Fate {
    Drop,
    Box,
}

impl Detached {
    #[inline]
    pub(crate) fn new<T: Send + Sync + 'static>(value: T) -> Self {
        if fits::<T>() {
            Self::inline(value, |room, fate| {
                // SAFETY: the room holds the `T` that is given here, and is read once (T5).
                let value = unsafe { room.as_ptr().cast::<T>().read() };
                (fate == Fate::Box).then(|| Box::new(value) as Boxed)
            })
        } else {
            Self::from(Box::new(value) as Boxed)
        }
    }

    #[inline]
    fn inline<T>(value: T, finish: unsafe fn(&mut Room, Fate) -> Option<Boxed>) -> Self {
        assert!(fits::<T>());
        let mut room = Room::uninit();
        // SAFETY: the room is large enough for a `T`, and aligned for it.
        unsafe { room.as_mut_ptr().cast::<T>().write(value) };
        Self { room, finish }
    }

    pub(crate) fn into_boxed(self) -> Boxed {
        let Self { room, finish } = &mut *ManuallyDrop::new(self);
        // SAFETY: the function was made for this room (T5), and the destructor will not call it again.
        unsafe { finish(room, Fate::Box) }.expect("a box was asked for")
    }
}

const fn fits<T>() -> bool {
    size_of::<T>() <= size_of::<Room>() && align_of::<T>() <= align_of::<Room>()
}

impl From<Boxed> for Detached {
    #[inline]
    fn from(value: Boxed) -> Self {
        // SAFETY: the room holds the box that is given here, and is read once (T5).
        Self::inline(value, |room, _| Some(unsafe { room.as_ptr().cast::<Boxed>().read() }))
    }
}

impl Drop for Detached {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the function was made for this room (T5), and this is the room's last use.
        unsafe { (self.finish)(&mut self.room, Fate::Drop) };
    }
}
