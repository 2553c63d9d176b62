//! What a query asks of an archetype, and of each row's enable bits.

use std::ops::BitOr;

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::raw::{Part, Term, TypeIndex, TypeList, TypeRegistry, WriteGroup};
use crate::storage::Archetype;

/// Changes what a query matches. Combine options with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "EntityQueryOptions")]
pub struct QueryOptions(pub(crate) u8);

impl QueryOptions {
    /// Matches entities with [`Prefab`](crate::Prefab) too (QRY-3).
    pub const INCLUDE_PREFAB: Self = Self(1);
    /// Matches entities with [`Disabled`](crate::Disabled) too (QRY-3).
    pub const INCLUDE_DISABLED_ENTITIES: Self = Self(2);
    /// Goes by archetypes alone, whatever the enable bits (ENB-6).
    pub const IGNORE_COMPONENT_ENABLED_STATE: Self = Self(4);
    /// Treats as `none` each type that the query does not name, if it is in the write group of a
    /// type in [`all_mut`](crate::QueryBuilder::all_mut), and not in that of a type which the
    /// query only reads (QRY-15, MSC-12).
    pub const FILTER_WRITE_GROUP: Self = Self(8);

    fn has(self, option: Self) -> bool {
        self.0 & option.0 != 0
    }
}

impl BitOr for QueryOptions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Long enough that building an ordinary query again allocates nothing.
pub(crate) type Types = SmallVec<[TypeIndex; 8]>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Description {
    pub(crate) all: Types,
    pub(crate) any: Types,
    pub(crate) none: Types,
    pub(crate) disabled: Types,
    pub(crate) present: Types,
    pub(crate) absent: Types,
    /// The part of `all` that is written.
    pub(crate) written: Types,
    pub(crate) options: QueryOptions,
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
    /// The query of a loop or job that names none. A borrowed value must be enabled; a borrowed bit
    /// need only be there.
    pub(super) fn implied_by(terms: &[(Term, TypeIndex)]) -> Self {
        let mut description = Self::default();
        for &(term, index) in terms.iter().filter(|(term, _)| !term.optional) {
            match term.part {
                Part::Values | Part::With if !description.all.contains(&index) => {
                    description.present.retain(|present| *present != index);
                    description.all.push(index);
                }
                Part::Bits | Part::Metadata if !description.requires(index) => {
                    description.present.push(index);
                }
                Part::Absent | Part::NotEnabled if !description.none.contains(&index) => {
                    description.none.push(index);
                }
                _ => {}
            }
        }
        // `(EnabledMut<T>, Without<T>)` asks for the entities that have `T` disabled.
        let is_not_enabled =
            |index| terms.iter().any(|own| own.1 == index && own.0.part == Part::NotEnabled);
        for index in std::mem::take(&mut description.present) {
            if is_not_enabled(index) {
                description.none.retain(|none| *none != index);
                description.disabled.push(index);
            } else {
                description.present.push(index);
            }
        }
        description
    }

    /// Adds what a loop's own description asks for. A type that this one requires or excludes in
    /// some way already keeps that rule (G5).
    #[inline]
    pub(super) fn narrowed_by(mut self, implied: &Self) -> Self {
        // A type that was one of several alternatives becomes the one that is needed.
        let alternatives = implied.required().filter(|index| self.any.contains(index));
        if let chosen @ [_, ..] = &*Types::from_iter(alternatives) {
            self.all.extend_from_slice(chosen);
            self.any.clear();
        }
        let lists: [fn(&mut Self) -> &mut Types; 3] =
            [|own| &mut own.all, |own| &mut own.disabled, |own| &mut own.present];
        for (wanted, list) in
            [&implied.all, &implied.disabled, &implied.present].into_iter().zip(lists)
        {
            for &index in wanted {
                if !self.requires(index) {
                    list(&mut self).push(index);
                }
            }
        }
        for index in &implied.none {
            if ![&self.none, &self.absent, &self.disabled].iter().any(|own| own.contains(index)) {
                self.none.push(*index);
            }
        }
        self
    }

    /// Gives equal descriptions equal lists, and refuses a type that is named twice (QRY-2).
    pub(crate) fn normalised(mut self, types: &TypeRegistry) -> Result<Self> {
        types.sort(&mut self.types().collect::<TypeList>())?;
        if let Some(&index) = self.disabled.iter().find(|&&index| !types[index].enableable) {
            return Err(Error::NotEnableable { component: types[index].name.clone() });
        }
        let Self { all, any, none, disabled, present, absent, written, .. } = &mut self;
        for list in [all, any, none, disabled, present, absent, written] {
            types.sort(list)?;
        }
        Ok(self)
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = TypeIndex> {
        self.required().chain(self.any.iter().chain(&self.none).chain(&self.absent).copied())
    }

    /// The types that every match has.
    pub(crate) fn required(&self) -> impl Iterator<Item = TypeIndex> {
        self.all.iter().chain(&self.disabled).chain(&self.present).copied()
    }

    pub(crate) fn requires(&self, index: TypeIndex) -> bool {
        self.required().any(|required| required == index)
    }

    /// QRY-1 and QRY-3. An enableable type in `none` excludes rows, not archetypes.
    pub(super) fn matches(&self, archetype: &Archetype, types: &TypeRegistry) -> bool {
        let has = |index: TypeIndex| archetype.has(index);
        let is_hidden_by =
            |tag, option| has(tag) && !self.options.has(option) && !self.requires(tag);
        let mut none = self.none.iter().copied().chain(self.excluded_writers(archetype, types));
        self.required().all(has)
            && (self.any.is_empty() || self.any.iter().copied().any(has))
            && !self.absent.iter().copied().any(has)
            && !none.any(|index| has(index) && !types[index].enableable)
            && !is_hidden_by(TypeIndex::PREFAB, QueryOptions::INCLUDE_PREFAB)
            && !is_hidden_by(TypeIndex::DISABLED, QueryOptions::INCLUDE_DISABLED_ENTITIES)
    }

    /// The archetype's types that QRY-15 treats as `none`. They are found here, rather than when
    /// the query is built, because a world meets a type only when it is first used.
    fn excluded_writers(
        &self,
        archetype: &Archetype,
        types: &TypeRegistry,
    ) -> impl Iterator<Item = TypeIndex> {
        let is_written = |group: &WriteGroup| {
            self.written.iter().any(|&written| types[written].key.id == group.owner)
        };
        archetype.types().filter(move |&index| {
            self.options.has(QueryOptions::FILTER_WRITE_GROUP)
                && types[index].write_groups.iter().any(is_written)
                && self.types().all(|named| named != index)
                && !self.feeds_a_read_type(&types[index].write_groups, types)
        })
    }

    /// Whether one of these groups is that of a type which is only read, or of a type that is in
    /// such a group, and so on (MSC-12). A type that the description excludes ends the chain.
    fn feeds_a_read_type(&self, groups: &[WriteGroup], types: &TypeRegistry) -> bool {
        let (mut to_visit, mut visited) = (groups.to_vec(), Vec::new());
        while let Some(WriteGroup { owner, outer }) = to_visit.pop() {
            let is_in = |list: &Types| list.iter().any(|&index| types[index].key.id == owner);
            if visited.contains(&owner) || is_in(&self.none) || is_in(&self.absent) {
                continue;
            }
            let is_named = self.types().any(|index| types[index].key.id == owner);
            if is_named && !is_in(&self.written) {
                return true;
            }
            visited.push(owner);
            to_visit.extend(outer());
        }
        false
    }

    /// The rules for the types that the description names.
    pub(super) fn row_rules(&self, types: &TypeRegistry) -> Vec<(RowRule, TypeIndex)> {
        let not_enabled = self.none.iter().chain(&self.disabled).copied();
        let mut rules =
            Vec::from_iter(self.rules_for(RowRule::Enabled, self.all.iter().copied(), types));
        rules.extend(self.rules_for(RowRule::NotEnabled, not_enabled, types));
        if self.rules_for(RowRule::AnyOf, self.any.iter().copied(), types).next().is_some() {
            rules.extend(self.any.iter().map(|&index| (RowRule::AnyOf, index)));
        }
        rules
    }

    /// The further rules that a matched archetype brings. They do no harm in other archetypes.
    pub(super) fn write_group_rules(
        &self,
        archetype: &Archetype,
        types: &TypeRegistry,
    ) -> impl Iterator<Item = (RowRule, TypeIndex)> {
        self.rules_for(RowRule::NotEnabled, self.excluded_writers(archetype, types), types)
    }

    fn rules_for(
        &self,
        rule: RowRule,
        indices: impl Iterator<Item = TypeIndex>,
        types: &TypeRegistry,
    ) -> impl Iterator<Item = (RowRule, TypeIndex)> {
        let heeds_bits = !self.options.has(QueryOptions::IGNORE_COMPONENT_ENABLED_STATE);
        indices
            .filter(move |&index| heeds_bits && types[index].enableable)
            .map(move |index| (rule, index))
    }
}
