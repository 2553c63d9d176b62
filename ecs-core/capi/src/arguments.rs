//! Turns what C passes into what Rust can trust, or refuses it.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::slice;

use ashlar_ecs::Entity;

use crate::status::{Failure, Result};

/// An entity's id. All zeros stands for none.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AshlarEntity {
    /// Its slot, which is used again.
    pub index: u32,
    /// Which of the slot's occupants it is.
    pub version: u32,
}

impl From<AshlarEntity> for Entity {
    fn from(entity: AshlarEntity) -> Self {
        Self::from_bits(u64::from(entity.index) << 32 | u64::from(entity.version))
    }
}

impl From<Entity> for AshlarEntity {
    fn from(entity: Entity) -> Self {
        Self { index: entity.index(), version: entity.version() }
    }
}

pub fn given<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| Failure::invalid(format_args!("`{name}` is null")))
}

/// A clone of a handle, for a call that runs callbacks or waits for jobs. Those may end the handle.
///
/// # Safety
/// `handle` is null, or has not ended yet.
pub unsafe fn held<Handle: Clone>(handle: *const Handle, name: &str) -> Result<Handle> {
    // SAFETY: the caller promises that `handle` is null or live. It is cloned before any callback
    // can end it.
    given(unsafe { handle.as_ref() }, name).cloned()
}

/// An out-parameter: where C wants a result written, or null. Only C makes one.
///
/// It is not a `&mut`, since C may pass one address for two results, or one that another argument
/// reaches.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    pub fn is_wanted(&self) -> bool {
        self.0.is_some()
    }

    pub fn required(self, name: &str) -> Result<Self> {
        given(self.0, name).map(|_| self)
    }

    /// Does nothing if it is null.
    pub fn write(&self, value: T) {
        // SAFETY: only C makes an `Out`, and promises that a pointer that is not null has room for
        // a `T`.
        self.0.inspect(|place| unsafe { place.write(value) });
    }
}

#[cfg(test)]
impl<T> Out<T> {
    pub const NULL: Self = Self(None);
}

/// Gives the caller a handle that it has to destroy. Nothing is made if there is no place for it.
pub fn hand_over<T>(place: Out<*mut T>, make: impl FnOnce() -> Result<T>) -> Result {
    let place = place.required("out")?;
    place.write(std::ptr::null_mut());
    make().map(|handle| place.write(Box::into_raw(Box::new(handle))))
}

/// A C string. Only C makes one.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    pub fn optional(&self, name: &str) -> Result<Option<&str>> {
        // SAFETY: only C makes a `Text`, and promises a terminated string that lasts for the call.
        let text = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_str());
        text.transpose().map_err(|_| Failure::invalid(format_args!("`{name}` is not UTF-8")))
    }

    pub fn get(&self, name: &str) -> Result<&str> {
        given(self.optional(name)?, name)
    }
}

/// # Safety
/// `first` is null, or leads to `count` values that stay as they are during `'a`.
pub unsafe fn list<'a, T>(first: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    given((!first.is_null()).then_some(()), name)?;
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Failure::invalid(format_args!("`{name}` cannot have {count} items")));
    }
    // SAFETY: the caller promises `count` values at `first`. Null and an overlong count were
    // refused above.
    Ok(unsafe { slice::from_raw_parts(first, count) })
}

/// A struct that begins with its size, so that later versions can add members at its end.
///
/// # Safety
/// It is `repr(C)`, its first member is a `usize`, and all zeros are valid for it.
pub unsafe trait Growing: Sized {
    /// Its size in version 1 of the header. A struct that grows must override this.
    const FIRST_SIZE: usize = size_of::<Self>();
}

/// Reads a struct of any version of the header. Members that the caller's version lacks become
/// zero, and members that this version lacks must be zero.
///
/// # Safety
/// `given_struct` is null, or leads to as many bytes as its first member says.
pub unsafe fn read_struct<T: Growing>(given_struct: *const T, name: &str) -> Result<T> {
    const MOST_SIZE: usize = 4096;
    // SAFETY: the caller promises null or a struct that begins with its size, a `usize`.
    let size = *given(unsafe { given_struct.cast::<usize>().as_ref() }, name)?;
    if !(T::FIRST_SIZE..=MOST_SIZE).contains(&size) || !size.is_multiple_of(align_of::<T>()) {
        let own = size_of::<T>();
        return Err(Failure::invalid(format_args!(
            "the `struct_size` of `{name}` is {size}; set it with `sizeof`, which gives {own}"
        )));
    }
    let (bytes, known) = (given_struct.cast::<u8>(), size.min(size_of::<T>()));
    // SAFETY: the caller's promise. It has zeroed the whole struct, or it has no more than we know.
    if unsafe { slice::from_raw_parts(bytes.add(known), size - known) }
        .iter()
        .any(|&byte| byte != 0)
    {
        return Err(Failure::invalid(format_args!("`{name}` sets a member of a newer ashlar.h")));
    }
    let mut read = MaybeUninit::<T>::zeroed();
    // SAFETY: both have `known` bytes, and the rest is valid as zeros.
    unsafe {
        bytes.copy_to_nonoverlapping(read.as_mut_ptr().cast(), known);
        Ok(read.assume_init())
    }
}

/// # Safety
/// `first` is null, or leads to `count` structs as for [`read_struct`].
pub unsafe fn read_structs<T: Growing>(
    mut first: *const T,
    count: usize,
    name: &str,
) -> Result<Vec<T>> {
    // SAFETY: the caller's promise, and each struct says how far the next is.
    let read_next = |_| unsafe {
        let read = read_struct(first, name)?;
        first = first.byte_add(first.cast::<usize>().read());
        Ok(read)
    };
    (0..count).map(read_next).collect()
}

pub fn check_flags(flags: u32, known: u32) -> Result {
    match flags & !known {
        0 => Ok(()),
        unknown => Err(Failure::invalid(format_args!("`flags` has the unknown bits {unknown:#x}"))),
    }
}

/// Ends the library's use of a `user` pointer.
pub type AshlarReleaseFn = Option<unsafe extern "C" fn(user: *mut c_void)>;

/// The caller's own pointer, which is released once.
pub struct User(*mut c_void, AshlarReleaseFn);

// SAFETY: the header says on which threads each callback is given it.
unsafe impl Send for User {}
// SAFETY: as for `Send`: Rust only passes the pointer back to C, and never reads through it.
unsafe impl Sync for User {}

impl User {
    /// # Safety
    /// `release` may be called with `pointer`.
    pub unsafe fn new(pointer: *mut c_void, release: AshlarReleaseFn) -> Self {
        Self(pointer, release)
    }

    pub fn pointer(&self) -> *mut c_void {
        self.0
    }
}

impl Drop for User {
    fn drop(&mut self) {
        // SAFETY: the caller of `new` promised that `release` takes this pointer, and `drop` runs
        // once.
        self.1.inspect(|release| unsafe { release(self.0) });
    }
}
