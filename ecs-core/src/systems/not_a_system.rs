//! The short forms of a function that is no system. They exist only for their compile errors.

use super::config::{IntoSystem, SystemConfig};
use super::system_like::SystemLike;

macro_rules! short_forms {
    ($($method:ident $(<$named:ident>)? ($($argument:ident),*)),+) => {$(
        fn $method<$($named,)? $($argument),*>(&self, $(_: $argument),*) -> SystemConfig
        where
            Self: IntoSystem<Marker>,
        {
            panic!("the short forms are methods of `IntoSystem`, and take the system by value")
        }
    )+};
}

/// The compiler looks for a method that takes `&self` only if none takes `self`, so these are found
/// only where those of [`IntoSystem`] are not. Their bound then fails, and the error says which
/// parameter is wrong, in place of "no method named `run_if`".
#[doc(hidden)]
pub trait NotASystem<Marker>: SystemLike<Marker> {
    short_forms! {
        in_group<G>(), before(A), after(A), with_order(A), with_interval(A), with_offset(A),
        with_name(A), with_query(A, B), local_system(), local_captures(), requires<S>(), run_if(A),
        on_enter(A), on_exit(A)
    }
}

impl<Marker, T: SystemLike<Marker>> NotASystem<Marker> for T {}
