//! What a world needs in order to roll back, save and hash the containers that it holds.

use std::ptr;

use super::{NativeBox, Shared};
use crate::error::JobError;

/// For `ashlar-ecs`. It may change in any version.
pub trait HostContainer {
    /// Equal for a container and its clones.
    fn address(&self) -> usize;

    /// A number that rises whenever it is handed out for writing.
    fn write_count(&self) -> u64;

    /// See [`StateMark::claim`](crate::host::StateMark::claim).
    fn claim_as_state(&self, world: u32) -> bool;

    /// Whether [`exchange`](Self::exchange) would accept it now.
    fn check_replaceable(&self) -> Result<(), JobError>;

    /// Swaps the values of two containers, either of which may be disposed.
    fn exchange(&self, other: &Self) -> Result<(), JobError>;
}

impl<T: ?Sized> HostContainer for NativeBox<T> {
    fn address(&self) -> usize {
        ptr::from_ref::<Shared<T>>(&self.0).addr()
    }

    fn write_count(&self) -> u64 {
        self.0.record.write_count()
    }

    fn claim_as_state(&self, world: u32) -> bool {
        self.0.record.claim_as_state(world)
    }

    fn check_replaceable(&self) -> Result<(), JobError> {
        self.0.record.lease_to_replace().map(drop)
    }

    fn exchange(&self, other: &Self) -> Result<(), JobError> {
        let _leases = [self.0.record.lease_to_replace()?, other.0.record.lease_to_replace()?];
        self.0.value.with_mut(|own| {
            other.0.value.with_mut(|theirs| {
                // SAFETY: both are leased for writing, so nobody else uses either, and they differ.
                let (own, theirs) = unsafe { (&mut *own, &mut *theirs) };
                std::mem::swap(own, theirs);
                self.0.record.set_replaced(own.is_none());
                other.0.record.set_replaced(theirs.is_none());
            })
        });
        Ok(())
    }
}
