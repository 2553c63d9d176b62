//! Filters, which pass or skip whole chunks (QRY-8, QRY-9, VER-9).

use ashlar_jobs::host::{RecycledArc, RecycledVec};

use super::cache::QueryIndex;
use crate::raw::{SharedValue, Stamp, TypeIndex, Version};

/// A query's filter settings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    pub(crate) changed: RecycledVec<TypeIndex, 2>,
    pub(crate) order: bool,
    pub(crate) shared: RecycledVec<SharedValue, 1>,
}

/// A query with its filter settings of one moment.
#[derive(Clone)]
pub(crate) struct Filtered {
    pub(crate) index: QueryIndex,
    pub(crate) filter: Option<RecycledArc<Filter>>,
    /// What the version filters compare against (VER-10).
    pub(crate) since: Since,
}

/// The moment after which a write counts as a change.
#[derive(Clone, Copy)]
pub(crate) enum Since {
    Version(Version),
    /// The lowest dirty epoch that counts.
    Epoch(u32),
}

impl Since {
    pub(crate) const NEVER: Self = Self::Version(Version::NEVER);

    #[inline(always)]
    pub(super) fn sees(self, stamp: Stamp) -> bool {
        match self {
            Self::Version(version) => stamp.change_version.is_newer_than(version),
            Self::Epoch(lowest) => stamp.dirty_epoch >= lowest,
        }
    }
}

impl Filtered {
    #[inline]
    pub(super) fn changed_types(&self) -> &[TypeIndex] {
        self.filter.as_ref().map_or(&[], |filter| &filter.changed)
    }
}

impl From<QueryIndex> for Filtered {
    #[inline]
    fn from(index: QueryIndex) -> Self {
        Self { index, filter: None, since: Since::NEVER }
    }
}
