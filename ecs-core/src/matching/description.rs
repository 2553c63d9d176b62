//! What a query asks of an archetype, and of each row's enable bits.

use crate::error::Result;
use crate::storage::Archetype;
use crate::types::{TypeIndex, TypeRegistry};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Description {
    pub(crate) all: Vec<TypeIndex>,
    pub(crate) any: Vec<TypeIndex>,
    pub(crate) none: Vec<TypeIndex>,
    /// Required, whatever their enable bits.
    pub(crate) present: Vec<TypeIndex>,
}

/// How one type narrows the rows of a matched chunk (ENB-4, ENB-5).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RowRule {
    Enabled,
    NotEnabled,
    /// At least one of the types with this rule is present and, if it can be, enabled.
    AnyOf,
}

impl Description {
    /// Gives equal descriptions equal lists, and refuses a type that is named twice (QRY-2).
    pub(crate) fn normalised(mut self, types: &TypeRegistry) -> Result<Self> {
        types.sort(&mut self.types().collect::<Vec<_>>())?;
        for list in [&mut self.all, &mut self.any, &mut self.none, &mut self.present] {
            types.sort(list)?;
        }
        Ok(self)
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = TypeIndex> {
        [&self.all, &self.any, &self.none, &self.present].into_iter().flatten().copied()
    }

    /// Whether every match has the type.
    pub(crate) fn requires(&self, index: TypeIndex) -> bool {
        self.all.contains(&index) || self.present.contains(&index)
    }

    /// QRY-1. An enableable type in `none` excludes rows, not archetypes.
    pub(super) fn matches(&self, archetype: &Archetype, types: &TypeRegistry) -> bool {
        let has = |&index: &TypeIndex| archetype.has(index);
        self.all.iter().chain(&self.present).all(has)
            && (self.any.is_empty() || self.any.iter().any(has))
            && !self.none.iter().filter(|&&index| !types[index].enableable).any(has)
    }

    pub(super) fn row_rules(&self, types: &TypeRegistry) -> Vec<(RowRule, TypeIndex)> {
        let enableable = |index: &&TypeIndex| types[**index].enableable;
        let mut rules = Vec::new();
        rules.extend(self.all.iter().filter(enableable).map(|&index| (RowRule::Enabled, index)));
        rules
            .extend(self.none.iter().filter(enableable).map(|&index| (RowRule::NotEnabled, index)));
        if self.any.iter().any(|index| enableable(&index)) {
            rules.extend(self.any.iter().map(|&index| (RowRule::AnyOf, index)));
        }
        rules
    }
}
