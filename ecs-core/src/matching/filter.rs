//! Filters, which pass or skip whole chunks (QRY-8, QRY-9, VER-9).

use super::cache::QueryIndex;
use crate::storage::{SharedValue, Version};
use crate::types::TypeIndex;

/// A query's filter settings. It keeps its shared values alive (SHR-5).
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    pub(crate) changed: Vec<TypeIndex>,
    pub(crate) order: bool,
    pub(crate) shared: Vec<SharedValue>,
}

/// A query with its filter settings of one moment.
#[derive(Clone)]
pub(crate) struct Filtered {
    pub(crate) index: QueryIndex,
    pub(crate) filter: Filter,
    /// What the version filters compare against (VER-10).
    pub(crate) since: Version,
}

impl From<QueryIndex> for Filtered {
    #[inline]
    fn from(index: QueryIndex) -> Self {
        Self { index, filter: Filter::default(), since: Version::NEVER }
    }
}
