//! The kinds of [`AnyComponent`].

use std::alloc::Layout;
use std::marker::PhantomData;

use super::bundle::PlainBundle;
use super::component::{AnyComponent, ChunkComponent, Component};
use super::descriptor::TypeKey;
use super::erased::{Equality, ManagedOps};
use super::field::{Field, FieldType};
use super::shape::{Contents, Describes, Shape};

/// A kind that the type `T` can be of.
pub trait Kind<T>: Describes<T> {}

impl<T, K: Describes<T>> Kind<T> for K {}

/// The kinds that keep one value in each entity's row.
pub trait InRow: sealed::IsArray {}

mod sealed {
    /// A column of this kind is an array of its type, and is lent as one (T2).
    pub trait IsArray {}
}

/// The kind of a [`Component`].
pub enum Plain {}

/// The kind of a [`BufferElement`](crate::BufferElement).
pub enum Buffer {}

/// The kind of a [`SharedComponent`](crate::SharedComponent).
pub enum Shared {}

/// The kind of a [`ChunkComponent`].
pub enum PerChunk {}

/// The kind of a [`ManagedComponent`](crate::ManagedComponent).
pub enum Managed {}

impl sealed::IsArray for Plain {}
impl sealed::IsArray for Managed {}
impl InRow for Plain {}
impl InRow for Managed {}

/// The kinds of which one value is a [`Bundle`](crate::Bundle).
pub trait InBundle<T> {
    /// Whether [`into_plain`](Self::into_plain) keeps the value.
    const IS_PLAIN: bool = false;

    /// What that gives.
    type Plain: PlainBundle;

    /// The value if it is a plain component, and otherwise nothing.
    fn into_plain(value: T) -> Self::Plain;
}

impl<T: AnyComponent<Kind = Self> + Field> InBundle<T> for Plain {
    const IS_PLAIN: bool = true;
    type Plain = T;

    #[inline(always)]
    fn into_plain(value: T) -> T {
        value
    }
}

impl<T> InBundle<T> for Managed {
    type Plain = ();

    fn into_plain(_: T) {}
}

impl<T> InBundle<T> for Shared {
    type Plain = ();

    fn into_plain(_: T) {}
}

impl<T: Field> Describes<T> for Plain {
    const SHAPE: Shape = if size_of::<T>() == 0 { Shape::Tag } else { Shape::Value };

    fn contents(key: &'static TypeKey) -> Contents {
        plain_data::<T>(key)
    }
}

impl<T: Field + AnyComponent> Describes<T> for Buffer {
    const DEFAULT_INTERNAL_CAPACITY: usize = match T::NOMINAL.size {
        0 => 0,
        size => 128 / size,
    };
    const SHAPE: Shape = Shape::Buffer { internal_capacity: T::INTERNAL_CAPACITY };

    fn contents(key: &'static TypeKey) -> Contents {
        plain_data::<T>(key)
    }
}

/// Shows that `T` is a [`Field`], where that cannot be a bound.
pub struct PlainData<T>(fn(&'static TypeKey) -> Contents, PhantomData<fn(T) -> T>);

impl<T: Field> PlainData<T> {
    /// Where `T` is no `Field`, this name leads to [`NoPlainData::PROOF`].
    pub const PROOF: Option<Self> = Some(Self(plain_data::<T>, PhantomData));
}

/// What a derive finds for a type that is not plain data.
pub trait NoPlainData: Sized {
    /// There is none.
    const PROOF: Option<Self> = None;
}

impl<T> NoPlainData for PlainData<T> {}

impl<T: AnyComponent + PartialEq> Describes<T> for Shared {
    const SHAPE: Shape = Shape::Shared;
    const IS_MANAGED: bool = T::PLAIN_DATA.is_none();

    fn contents(key: &'static TypeKey) -> Contents {
        let contents = match T::PLAIN_DATA {
            Some(PlainData(contents, _)) => contents(key),
            None => <Managed as Describes<T>>::contents(key),
        };
        Contents { equal: Some(Equality::of::<T>()), ..contents }
    }
}

impl<T: Component> Describes<ChunkComponent<T>> for PerChunk {
    const SHAPE: Shape = Shape::PerChunk;
    const SIZE: usize = size_of::<T>();

    fn contents(key: &'static TypeKey) -> Contents {
        plain_data::<T>(key)
    }
}

impl<T: AnyComponent> Describes<T> for Managed {
    const SHAPE: Shape = Shape::Managed;
    const IS_MANAGED: bool = true;

    fn contents(key: &'static TypeKey) -> Contents {
        // Unity keeps a 4-byte index in the row. The real size would follow that of a pointer.
        let no_fields = FieldType::Struct(Vec::new());
        let contents = Contents::of_plain_data(key, Layout::new::<()>(), 4, no_fields);
        Contents { value: Layout::new::<T>(), managed: Some(ManagedOps::of::<T>()), ..contents }
    }
}

fn plain_data<T: Field>(key: &'static TypeKey) -> Contents {
    Contents::of_plain_data(key, Layout::new::<T>(), T::NOMINAL.size, T::field_type())
}
