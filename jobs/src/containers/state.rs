//! What a world needs in order to roll back, save and hash the containers that it holds.

use crate::error::JobError;
use crate::raw::container::NativeBox;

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
        self.record().address()
    }

    fn write_count(&self) -> u64 {
        self.record().write_count()
    }

    fn claim_as_state(&self, world: u32) -> bool {
        self.record().claim_as_state(world)
    }

    fn check_replaceable(&self) -> Result<(), JobError> {
        self.slot_to_replace().map(drop)
    }

    fn exchange(&self, other: &Self) -> Result<(), JobError> {
        let (mut own, mut theirs) = (self.slot_to_replace()?, other.slot_to_replace()?);
        std::mem::swap(&mut *own, &mut *theirs);
        self.record().set_replaced(own.is_none());
        other.record().set_replaced(theirs.is_none());
        Ok(())
    }
}
