//! What a world needs in order to roll back, save and hash the containers that it holds.

use crate::error::JobError;
use crate::raw::container::NativeBox;
use crate::raw::safety::SafetyRecord;

/// For `ashlar-ecs`. It may change in any version.
pub trait HostContainer {
    /// What tracks its use. A container and its clones have the same one.
    fn safety_record(&self) -> &SafetyRecord;

    /// Whether [`exchange`](Self::exchange) would accept it now.
    fn check_replaceable(&self) -> Result<(), JobError>;

    /// Swaps the values of two containers, either of which may be disposed.
    fn exchange(&self, other: &Self) -> Result<(), JobError>;
}

impl<T: ?Sized> HostContainer for NativeBox<T> {
    fn safety_record(&self) -> &SafetyRecord {
        self.record()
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
