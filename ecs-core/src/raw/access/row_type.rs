//! From a column's address to a reference, for each kind of component.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ptr::NonNull;

use ashlar_jobs::Access;

use crate::error::Result;
use crate::raw::memory::prefetch;
use crate::raw::types::{
    AnyComponent, BufferElement, ChunkComponent, Component, ComponentData, Descriptor, Shape,
    SharedComponent, TypeKey, buffer_row_size,
};
use crate::raw::values::{BufferRow, DynamicBuffer, ErasedMut, ErasedRef};

/// A component type, and the form in which its rows are lent.
///
/// # Safety
/// `key` always gives the same type, whose columns are laid out as `row` and `row_mut` assume.
pub(crate) unsafe trait RowType {
    type Ref<'r>
    where
        Self: 'r;
    type Mut<'r>
    where
        Self: 'r;

    fn key(&self) -> &'static TypeKey;

    /// See [`TypeKey::check_loan`].
    #[inline(always)]
    fn check_loan(&self, access: Access) -> Result<()> {
        self.key().check_loan(access)
    }

    /// # Safety
    /// `row` is a live row of `column`, which is of the key's type. Nobody writes it during `'r`.
    unsafe fn row<'r>(&self, column: NonNull<u8>, row: usize) -> Self::Ref<'r>
    where
        Self: 'r;

    /// # Safety
    /// As for `row`, and nobody else reads it during `'r`.
    unsafe fn row_mut<'r>(&self, column: NonNull<u8>, row: usize) -> Self::Mut<'r>
    where
        Self: 'r;
}

/// A type that has a value in each row.
///
/// # Safety
/// Row `n` of a column is row 0 of the address that lies `n * ROW_SIZE` bytes on.
pub(crate) unsafe trait InRows: RowType + Copy {
    const ROW_SIZE: usize;

    /// Starts to load what a row points to.
    #[inline(always)]
    fn prefetch_elements(_: Self::Ref<'_>) {}
}

/// A plain or managed component.
pub(crate) struct AsValue<T>(PhantomData<fn(T) -> T>);

/// A buffer.
pub(crate) struct AsBuffer<T>(PhantomData<fn(T) -> T>);

/// A relation's links, one or a buffer of them, as a slice. Whoever writes them keeps their targets.
pub(crate) struct AsLinks<T>(PhantomData<fn(T) -> T>);

/// A shared or chunk component, whose one value stands for every row.
pub(crate) struct AsChunkValue<T>(&'static TypeKey, PhantomData<fn(T) -> T>);

macro_rules! marker {
    ($($marker:ident),+) => {$(
        impl<T> $marker<T> {
            pub(crate) const NEW: Self = Self(PhantomData);
        }

        impl<T> Clone for $marker<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $marker<T> {}
    )+};
}

marker!(AsValue, AsBuffer, AsLinks);

impl<T: AnyComponent> AsLinks<T> {
    const IS_BUFFER: bool = match TypeKey::of::<T>().shape {
        Shape::Buffer { .. } => true,
        Shape::Value => false,
        _ => panic!("a relation is a plain component or a buffer's element"),
    };
}

impl<T: SharedComponent> AsChunkValue<T> {
    pub(crate) const SHARED: Self = Self(TypeKey::of::<T>(), PhantomData);
}

impl<T: Component> AsChunkValue<T> {
    pub(crate) const PER_CHUNK: Self = Self(TypeKey::of::<ChunkComponent<T>>(), PhantomData);
}

/// The items of `RowType`, from the two kinds of reference and an expression for each.
macro_rules! lends {
    (|$this:pat_param, $column:pat_param, $row:pat_param| $key:expr,
     $ref:ty = $read:expr, $mut:ty = $write:expr) => {
        type Ref<'r>
            = $ref
        where
            Self: 'r;
        type Mut<'r>
            = $mut
        where
            Self: 'r;

        #[inline(always)]
        fn key(&self) -> &'static TypeKey {
            let $this = self;
            $key
        }

        #[inline(always)]
        unsafe fn row<'r>(&self, $column: NonNull<u8>, $row: usize) -> $ref
        where
            Self: 'r,
        {
            #[allow(unused_variables)]
            let $this = self;
            // SAFETY: a live row is valid and aligned (S2, S3), and nobody writes this one.
            unsafe { $read }
        }

        #[inline(always)]
        unsafe fn row_mut<'r>(&self, $column: NonNull<u8>, $row: usize) -> $mut
        where
            Self: 'r,
        {
            let $this = self;
            // SAFETY: a live row is valid and aligned (S2, S3), and nobody else uses this one.
            unsafe { $write }
        }
    };
}

// SAFETY: the column of such a type is an array of it (T2).
unsafe impl<T: ComponentData> RowType for AsValue<T> {
    lends!(|_, column, row| TypeKey::of::<T>(),
        &'r T = column.cast().add(row).as_ref(),
        &'r mut T = column.cast().add(row).as_mut());
}

// SAFETY: that is the size of the array's elements.
unsafe impl<T: ComponentData> InRows for AsValue<T> {
    const ROW_SIZE: usize = size_of::<T>();
}

// SAFETY: the column of such a type is an array of buffers of it (T2).
unsafe impl<T: BufferElement> RowType for AsBuffer<T> {
    lends!(|_, column, row| TypeKey::of::<T>(),
        &'r [T] = BufferRow::at(column, row).as_slice(),
        DynamicBuffer<'r, T> = DynamicBuffer::new(BufferRow::at(column, row)));
}

// SAFETY: that is the size of the array's buffers.
unsafe impl<T: BufferElement> InRows for AsBuffer<T> {
    const ROW_SIZE: usize = buffer_row_size(Layout::new::<T>(), T::INTERNAL_CAPACITY);

    #[inline(always)]
    fn prefetch_elements(elements: &[T]) {
        prefetch(elements.as_ptr());
    }
}

// SAFETY: by its shape, the column is an array of `T` or of buffers of it (T2).
unsafe impl<T: AnyComponent> RowType for AsLinks<T> {
    lends!(|_, column, row| TypeKey::of::<T>(),
    &'r [T] = match Self::IS_BUFFER {
        true => BufferRow::at(column, row).as_slice(),
        false => std::slice::from_ref(column.cast().add(row).as_ref()),
    },
    &'r mut [T] = match Self::IS_BUFFER {
        true => BufferRow::at(column, row).elements().as_mut(),
        false => std::slice::from_mut(column.cast().add(row).as_mut()),
    });

    #[inline(always)]
    fn check_loan(&self, _: Access) -> Result<()> {
        Ok(())
    }
}

// SAFETY: with either key, a column leads to one `T` (S2). A shared one is never written (V4).
unsafe impl<T: 'static> RowType for AsChunkValue<T> {
    lends!(|this, column, _| this.0,
    &'r T = column.cast().as_ref(),
    &'r mut T = {
        assert!(this.0.shape != Shape::Shared);
        column.cast().as_mut()
    });
}

// SAFETY: all descriptors of one type have the same layout (T2).
unsafe impl RowType for &Descriptor {
    lends!(|this, column, row| this.key,
        ErasedRef<'r> = ErasedRef::new(this, column.add(row * this.row_size()).as_ptr()),
        ErasedMut<'r> = ErasedMut::new(this.row(column, row)));
}
