//! Bundles: the values of several components, of any kinds, that an entity gets in one move.

use std::fmt;

use ashlar_jobs::host::RecycledVec;

use crate::error::Result;
use crate::raw::kind::InBundle;
use crate::raw::{
    AnyComponent, Boxed, BufferElement, ComponentSet, ErasedSlice, PlainBundle, RecycledValues,
    RowWriter, Shape, TypeKey, TypeKeys, drop_each,
};

/// Values that an entity gets in one move (G3): a plain, managed or shared component, a
/// [`buffer`], a tuple of up to twelve bundles, or a struct that derives `Bundle`.
///
/// ```
/// use ashlar_ecs::{BufferElement, Component, ManagedComponent, World, buffer};
/// # #[derive(Component, Clone, Copy)] struct Health(u32);
/// # #[derive(ManagedComponent, Clone)] struct Name(String);
/// # #[derive(BufferElement, Clone, Copy)] struct Waypoint(f32);
///
/// let mut world = World::new();
/// let route = buffer([Waypoint(1.0), Waypoint(4.0)]);
/// let wolf = world.create_entity((Health(3), Name("wolf".into()), route))?;
/// assert_eq!(world.get_buffer::<Waypoint>(wolf)?.len(), 2);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle of components",
    note = "derive `Component`, `ManagedComponent`, `SharedComponent` or `Bundle`; a buffer's elements go in `buffer([..])`"
)]
pub trait Bundle: ComponentSet + Send + Sync + Sized {
    /// Whether it has only plain components, so that `into_plain` loses nothing.
    #[doc(hidden)]
    const IS_PLAIN: bool;

    /// Its plain components.
    #[doc(hidden)]
    fn into_plain(self) -> impl PlainBundle;

    /// Moves each of its values into `sink`, in the order of its types.
    #[doc(hidden)]
    fn give_to<S: ValueSink>(self, sink: S) -> S;

    /// Shows `visitor` each of its shared values.
    #[doc(hidden)]
    fn show_shared(&self, visitor: &mut impl SharedVisitor);
}

/// Takes the values of a [`Bundle`], one by one.
pub trait ValueSink {
    /// A plain, managed or shared component.
    fn value<T: AnyComponent>(self, value: T) -> Self;

    /// A buffer's elements.
    fn elements<T: BufferElement>(self, elements: &[T]) -> Self;
}

/// Is shown the shared values of a [`Bundle`], before the others are taken.
pub trait SharedVisitor {
    /// One of them.
    fn visit<T: AnyComponent>(&mut self, value: &T);
}

impl ValueSink for RowWriter<'_> {
    #[inline(always)]
    fn value<T: AnyComponent>(self, value: T) -> Self {
        self.put(value)
    }

    #[inline]
    fn elements<T: BufferElement>(self, elements: &[T]) -> Self {
        self.put_buffer(elements)
    }
}

impl ValueSink for &mut BundleValues {
    #[inline]
    fn value<T: AnyComponent>(self, value: T) -> Self {
        match TypeKey::of::<T>() {
            key if key.is_managed => self.push_managed(key, Box::new(value)),
            _ => self.push_plain(ErasedSlice::of(&value)),
        }
        self
    }

    #[inline]
    fn elements<T: BufferElement>(self, elements: &[T]) -> Self {
        self.push_plain(ErasedSlice::new(elements));
        self
    }
}

/// Whether `B` is a single plain component, which is added without a [`BundleValues`].
pub(crate) const fn is_one_plain<B: Bundle>() -> bool {
    B::IS_PLAIN && B::ONLY_TYPE.is_some()
}

/// Whether `B` is a single managed component, which is added without a [`BundleValues`] too.
pub(crate) const fn is_one_managed<B: Bundle>() -> bool {
    matches!(B::ONLY_TYPE, Some(TypeKey { shape: Shape::Managed, .. }))
}

#[diagnostic::do_not_recommend]
impl<T: AnyComponent<Kind: InBundle<T>>> Bundle for T {
    const IS_PLAIN: bool = T::Kind::IS_PLAIN;

    #[inline(always)]
    fn into_plain(self) -> impl PlainBundle {
        T::Kind::into_plain(self)
    }

    #[inline(always)]
    fn give_to<S: ValueSink>(self, sink: S) -> S {
        sink.value(self)
    }

    #[inline(always)]
    fn show_shared(&self, visitor: &mut impl SharedVisitor) {
        if const { matches!(TypeKey::of::<T>().shape, Shape::Shared) } {
            visitor.visit(self);
        }
    }
}

macro_rules! tuple_bundles {
    ($($member:ident $place:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit, clippy::let_and_return)]
        impl<$($member: Bundle),*> Bundle for ($($member,)*) {
            const IS_PLAIN: bool = true $(&& $member::IS_PLAIN)*;

            #[inline(always)]
            fn into_plain(self) -> impl PlainBundle {
                ($(self.$place.into_plain(),)*)
            }

            #[inline(always)]
            fn give_to<Sink: ValueSink>(self, sink: Sink) -> Sink {
                $(let sink = self.$place.give_to(sink);)*
                sink
            }

            #[inline(always)]
            fn show_shared(&self, visitor: &mut impl SharedVisitor) {
                $(self.$place.show_shared(visitor);)*
            }
        }
    };
}

tuple_bundles!();
ashlar_jobs::for_each_tuple!(tuple_bundles);

/// A buffer with these elements, as part of a [`Bundle`].
pub fn buffer<T: BufferElement>(elements: impl IntoIterator<Item = T>) -> Elements<T> {
    Elements(elements.into_iter().collect())
}

/// What [`buffer`] gives. The default has no elements.
#[derive(Clone)]
pub struct Elements<T>(RecycledVec<T>);

impl<T> Default for Elements<T> {
    fn default() -> Self {
        Self(RecycledVec::new())
    }
}

impl<T: fmt::Debug> fmt::Debug for Elements<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: BufferElement> ComponentSet for Elements<T> {
    fn each_type(visit: &mut impl FnMut(&'static TypeKey)) {
        T::each_type(visit);
    }
}

impl<T: BufferElement> Bundle for Elements<T> {
    const IS_PLAIN: bool = false;

    fn into_plain(self) -> impl PlainBundle {}

    #[inline]
    fn give_to<S: ValueSink>(self, sink: S) -> S {
        sink.elements(&self.0)
    }

    #[inline(always)]
    fn show_shared(&self, _: &mut impl SharedVisitor) {}
}

/// A bundle without its Rust type.
#[derive(Default)]
pub(crate) struct BundleValues {
    pub(crate) parts: RecycledVec<Part, 1>,
}

/// What a bundle has of one type.
pub(crate) enum Part {
    /// One value, or a buffer's elements.
    Plain(RecycledValues),
    /// `None` once it has been moved out.
    Managed(&'static TypeKey, Option<Boxed>),
}

impl Part {
    #[inline]
    pub(crate) fn key(&self) -> &'static TypeKey {
        match self {
            Self::Plain(values) => values.as_slice().key(),
            Self::Managed(key, _) => key,
        }
    }

    #[inline]
    pub(crate) fn take_managed(&mut self) -> Option<Boxed> {
        if let Self::Managed(_, value) = self { value.take() } else { None }
    }
}

impl BundleValues {
    #[inline]
    pub(crate) fn of<B: Bundle>(bundle: B) -> Self {
        let mut count = 0;
        B::each_type(&mut |_| count += 1);
        let mut values = Self { parts: RecycledVec::with_capacity(count) };
        bundle.give_to(&mut values);
        values
    }

    #[inline]
    pub(crate) fn push_plain(&mut self, values: ErasedSlice) {
        self.parts.push(Part::Plain(RecycledValues::new(values)));
    }

    #[inline]
    pub(crate) fn push_managed(&mut self, key: &'static TypeKey, value: Boxed) {
        self.parts.push(Part::Managed(key, Some(value)));
    }

    #[inline]
    pub(crate) fn keys(&self) -> TypeKeys {
        self.parts.iter().map(Part::key).collect()
    }

    #[inline]
    pub(crate) fn plain(&self) -> impl Iterator<Item = ErasedSlice<'_>> {
        self.parts.iter().filter_map(|part| match part {
            Part::Plain(values) => Some(values.as_slice()),
            Part::Managed(..) => None,
        })
    }

    #[inline]
    pub(crate) fn has_managed(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Managed(_, Some(_))))
    }

    #[inline]
    pub(crate) fn take_managed(&mut self) -> impl Iterator<Item = Boxed> {
        self.parts.iter_mut().filter_map(Part::take_managed)
    }

    /// Runs the user's `clone`.
    pub(crate) fn try_clone(&self) -> Result<Self> {
        let mut clone = Self::default();
        for part in self.parts.iter() {
            clone.parts.push(match part {
                Part::Plain(values) => Part::Plain(values.clone()),
                Part::Managed(key, value) => Part::Managed(
                    key,
                    value.as_deref().map(|own| key.clone_value(own)).transpose()?,
                ),
            });
        }
        Ok(clone)
    }
}

impl Drop for BundleValues {
    /// Every destructor runs, however many of them panic (H7).
    #[inline]
    fn drop(&mut self) {
        if self.has_managed() {
            drop_each(self.take_managed());
        }
    }
}
