//! When a chunk's column was last written, on two clocks.

use ashlar_jobs::sync::{AtomicU64, Ordering};

/// A reading of the world's global system version (VER-1). It wraps, so compare readings with
/// [`is_newer_than`](Self::is_newer_than).
///
/// The world renumbers the versions of its chunks and systems as they grow old, so those can be
/// compared for ever. A copy that you keep is good for 2³⁰ steps, so to ask what has changed since
/// a system's last update, use its [`last_system_version`](crate::SystemState::last_system_version).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Version(u32);

impl Version {
    /// Before everything: the last version of a system that has not yet run.
    pub const NEVER: Self = Self(0);

    /// The version with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u32 {
        self.0
    }

    /// Whether something stamped with this version has changed since `since` (VER-4).
    #[doc(alias = "DidChange")]
    #[inline]
    pub const fn is_newer_than(self, since: Self) -> bool {
        since.0 == Self::NEVER.0 || self.0.wrapping_sub(since.0).cast_signed() > 0
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0.wrapping_add(1).max(1))
    }
}

/// When something was last handed out for writing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// For systems, as in Unity. A moved entity can carry an old one into its new chunk (VER-8).
    pub change_version: Version,
    /// For copying only what changed. Every route of writing sets it. It counts from the store's
    /// base epoch, which moves now and then.
    pub dirty_epoch: u32,
}

impl Stamp {
    #[inline(always)]
    pub(super) fn to_bits(self) -> u64 {
        u64::from(self.dirty_epoch) << 32 | u64::from(self.change_version.0)
    }
}

/// Atomic, because jobs stamp columns through a table that they share. Jobs that stamp the same
/// column are ordered by their dependencies, so it needs no ordering of its own.
#[derive(Debug, Default)]
pub(crate) struct StampCell(AtomicU64);

impl StampCell {
    #[inline]
    pub(crate) fn get(&self) -> Stamp {
        let bits = self.0.load(Ordering::Relaxed);
        Stamp { change_version: Version(bits as u32), dirty_epoch: (bits >> 32) as u32 }
    }

    #[inline]
    pub(crate) fn set(&self, stamp: Stamp) {
        self.0.store(stamp.to_bits(), Ordering::Relaxed);
    }
}
