//! Tuples of component types, and tuples of their values.

use std::any::TypeId;
use std::mem::offset_of;
use std::ptr::NonNull;

use smallvec::SmallVec;

use super::component::AnyComponent;
use super::descriptor::TypeKey;
use super::field::Field;
use super::kind;

/// A component type, a tuple of up to twelve sets, or a struct that derives [`Bundle`](crate::Bundle).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component type or a tuple of them",
    note = "derive `Component` or `BufferElement`, and name the types without `&`; for more than twelve, nest tuples: `((A, B), (C, D))`"
)]
pub trait ComponentSet: 'static {
    /// The key of a set that is one type, and no tuple.
    #[doc(hidden)]
    const ONLY_TYPE: Option<&'static TypeKey> = None;

    #[doc(hidden)]
    fn each_type(visit: &mut impl FnMut(&'static TypeKey));
}

/// A plain component's value, or a tuple of these. It is written without looking at its parts' kinds.
///
/// # Safety
/// `each_value` gives the type and offset of plain components that lie within `Self`. `columns`
/// takes one address for each, in that order, and `write` writes them all and does not panic.
pub unsafe trait PlainBundle: Copy + Send + Sync + 'static {
    /// The address of each value's column.
    type Columns: Copy;

    /// Visits each value, as if the bundle lay at the offset `base`.
    fn each_value(base: usize, visit: &mut impl FnMut(Part));

    /// Takes the addresses in the order of `each_value`.
    fn columns(next: &mut impl FnMut() -> NonNull<u8>) -> Self::Columns;

    /// # Safety
    /// Each column is of its value's type, and has a `row` that is the caller's to write.
    unsafe fn write(self, columns: Self::Columns, row: usize);
}

/// Where one component lies in a bundle's bytes.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub(in crate::raw) key: &'static TypeKey,
    pub(in crate::raw) offset: usize,
}

/// Stands for a Rust bundle type where no world is at hand, as in a command buffer.
#[derive(Debug)]
pub struct BundleKey {
    pub(in crate::raw) id: TypeId,
    pub(in crate::raw) size: usize,
    pub(in crate::raw) parts: fn() -> Vec<Part>,
}

impl BundleKey {
    #[inline(always)]
    pub(crate) const fn of<B: PlainBundle>() -> &'static Self {
        const { &Self { id: TypeId::of::<B>(), size: size_of::<B>(), parts: parts_of::<B> } }
    }

    pub(crate) fn types(&self) -> TypeKeys {
        (self.parts)().iter().map(|part| part.key).collect()
    }
}

pub(crate) type TypeKeys = SmallVec<[&'static TypeKey; 12]>;

#[inline]
pub(crate) fn keys_of<S: ComponentSet>() -> TypeKeys {
    let mut keys = SmallVec::new();
    S::each_type(&mut |key| keys.push(key));
    keys
}

fn parts_of<B: PlainBundle>() -> Vec<Part> {
    let mut parts = Vec::new();
    B::each_value(0, &mut |part| parts.push(part));
    parts
}

impl<T: AnyComponent> ComponentSet for T {
    const ONLY_TYPE: Option<&'static TypeKey> = Some(TypeKey::of::<T>());

    #[inline(always)]
    fn each_type(visit: &mut impl FnMut(&'static TypeKey)) {
        visit(TypeKey::of::<T>());
    }
}

// SAFETY: the one value is the bundle itself.
unsafe impl<T: AnyComponent<Kind = kind::Plain> + Field> PlainBundle for T {
    type Columns = NonNull<T>;

    #[inline(always)]
    fn each_value(base: usize, visit: &mut impl FnMut(Part)) {
        visit(Part { key: TypeKey::of::<T>(), offset: base });
    }

    #[inline(always)]
    fn columns(next: &mut impl FnMut() -> NonNull<u8>) -> Self::Columns {
        next().cast()
    }

    #[inline(always)]
    unsafe fn write(self, column: Self::Columns, row: usize) {
        // SAFETY: the caller gives a column of `T`, and a row of it to write.
        unsafe { column.add(row).write(self) }
    }
}

macro_rules! tuple_bundles {
    ($($member:ident $place:tt),*) => {
        #[allow(unused_variables)]
        impl<$($member: ComponentSet),*> ComponentSet for ($($member,)*) {
            #[inline(always)]
            fn each_type(visit: &mut impl FnMut(&'static TypeKey)) {
                $($member::each_type(visit);)*
            }
        }

        // SAFETY: each member lies at its offset within the tuple.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($member: PlainBundle),*> PlainBundle for ($($member,)*) {
            type Columns = ($($member::Columns,)*);

            #[inline(always)]
            fn each_value(base: usize, visit: &mut impl FnMut(Part)) {
                $($member::each_value(base + offset_of!(Self, $place), visit);)*
            }

            #[inline(always)]
            fn columns(next: &mut impl FnMut() -> NonNull<u8>) -> Self::Columns {
                ($($member::columns(next),)*)
            }

            #[inline(always)]
            unsafe fn write(self, columns: Self::Columns, row: usize) {
                // SAFETY: `columns` paired each member with its own column, and all have this row.
                unsafe { $(self.$place.write(columns.$place, row);)* }
            }
        }
    };
}

tuple_bundles!();
ashlar_jobs::for_each_tuple!(tuple_bundles);
