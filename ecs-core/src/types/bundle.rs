//! Tuples of component types, and tuples of their values.

use std::any::TypeId;
use std::mem::offset_of;

use smallvec::SmallVec;

use super::component::{Component, ComponentType};
use super::descriptor::TypeKey;
use super::sealed::Sealed;

/// A component type, or a tuple of up to twelve sets.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component type or a tuple of them",
    note = "derive `Component` or `BufferElement`, and name the types without `&`"
)]
pub trait ComponentSet: Sealed + 'static {
    #[doc(hidden)]
    fn each_type(visit: &mut impl FnMut(&'static TypeKey));
}

/// A component's value, or a tuple of up to twelve bundles.
///
/// # Safety
/// `each_value` gives the type, offset and size of values that lie within `Self`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a tuple of components",
    note = "add `#[derive(Component, Clone, Copy)]`; buffers, shared and managed components are added afterwards"
)]
pub unsafe trait Bundle: ComponentSet + Copy + Send + Sync {
    /// Visits in the order of `each_type`.
    #[doc(hidden)]
    fn each_value(base: usize, visit: &mut impl FnMut(Part));
}

/// Where one component lies in a bundle's bytes.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub(crate) key: &'static TypeKey,
    pub(crate) offset: usize,
    pub(crate) size: usize,
}

/// Stands for a Rust bundle type where no world is at hand, as in a command buffer.
#[derive(Debug)]
pub struct BundleKey {
    pub(crate) id: TypeId,
    pub(crate) size: usize,
    pub(crate) parts: fn() -> Vec<Part>,
}

impl BundleKey {
    #[inline(always)]
    pub(crate) const fn of<B: Bundle>() -> &'static Self {
        const { &Self { id: TypeId::of::<B>(), size: size_of::<B>(), parts: parts_of::<B> } }
    }
}

pub(crate) type TypeKeys = SmallVec<[&'static TypeKey; 4]>;

#[inline]
pub(crate) fn keys_of<S: ComponentSet>() -> TypeKeys {
    let mut keys = SmallVec::new();
    S::each_type(&mut |key| keys.push(key));
    keys
}

fn parts_of<B: Bundle>() -> Vec<Part> {
    let mut parts = Vec::new();
    B::each_value(0, &mut |part| parts.push(part));
    parts
}

impl<T: ComponentType> Sealed for T {}

impl<T: ComponentType> ComponentSet for T {
    fn each_type(visit: &mut impl FnMut(&'static TypeKey)) {
        visit(TypeKey::of::<T>());
    }
}

// SAFETY: the one value is the bundle itself.
unsafe impl<T: Component> Bundle for T {
    #[inline(always)]
    fn each_value(base: usize, visit: &mut impl FnMut(Part)) {
        visit(Part { key: TypeKey::of::<T>(), offset: base, size: size_of::<T>() });
    }
}

macro_rules! tuple_bundles {
    ($($member:ident $place:tt),*) => {
        impl<$($member),*> Sealed for ($($member,)*) {}

        #[allow(unused_variables)]
        impl<$($member: ComponentSet),*> ComponentSet for ($($member,)*) {
            fn each_type(visit: &mut impl FnMut(&'static TypeKey)) {
                $($member::each_type(visit);)*
            }
        }

        // SAFETY: each member lies at its offset within the tuple.
        #[allow(unused_variables)]
        unsafe impl<$($member: Bundle),*> Bundle for ($($member,)*) {
            #[inline(always)]
            fn each_value(base: usize, visit: &mut impl FnMut(Part)) {
                $($member::each_value(base + offset_of!(Self, $place), visit);)*
            }
        }
    };
}

tuple_bundles!();
ashlar_jobs::for_each_tuple!(tuple_bundles);
