//! Observers: a user's functions that run when entities gain or lose a type, or are destroyed (G15).

// From the bottom up.
mod removed;

mod observer;

mod loops;

mod runner;

mod register;

pub use register::CapturesNoState;
pub use removed::{LastValues, RemovedAs, RemovedValueOf};
pub(crate) use runner::ObserversImage;
