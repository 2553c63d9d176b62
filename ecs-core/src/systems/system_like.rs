//! What looks like a system, whatever its parameters. It lets the compiler name the one at fault.

use std::marker::PhantomData;

use super::system::System;

/// A [`System`], any function, or a tuple of them. It settles the `Marker` of
/// [`IntoSystem`](crate::IntoSystem), so that the compiler has only one implementation to explain.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "a system implements `System`, or is a function with up to 12 parameters, or a tuple of up to 12 systems"
)]
pub trait SystemLike<Marker>: Sized {}

/// Marks a tuple of systems that have these markers.
pub struct Tuple<Markers>(PhantomData<Markers>);

#[diagnostic::do_not_recommend]
impl<S: System> SystemLike<()> for S {}

macro_rules! any_function {
    ($($param:ident $_place:tt),*) => {
        #[diagnostic::do_not_recommend]
        impl<Code: FnMut($($param),*) -> Out, Out, $($param),*>
            SystemLike<(fn($($param),*) -> Out,)> for Code {}
    };
}

any_function!();
ashlar_jobs::for_each_tuple!(any_function);
// `&mut SystemState` and twelve more.
any_function!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11, M 12);

/// Calls a macro with the types and the markers of one to twelve systems.
macro_rules! for_each_tuple_of_systems {
    ($each:ident) => {
        for_each_tuple_of_systems!(
            $each: A MA, B MB, C MC, D MD, E ME, F MF, G MG, H MH, I MI, J MJ, K MK, L ML
        );
    };
    ($each:ident: $first:ident $its_marker:ident $(, $system:ident $marker:ident)*) => {
        $each!($first $its_marker $(, $system $marker)*);
        for_each_tuple_of_systems!($each: $($system $marker),*);
    };
    ($each:ident:) => {};
}

pub(super) use for_each_tuple_of_systems;

macro_rules! any_tuple {
    ($($system:ident $marker:ident),+) => {
        impl<$($marker, $system: SystemLike<$marker>),+> SystemLike<Tuple<($($marker,)+)>>
            for ($($system,)+) {}
    };
}

for_each_tuple_of_systems!(any_tuple);
