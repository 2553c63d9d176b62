//! Adding, removing and setting types: for one entity, a list, or a query's matches.

use std::ops::Range;

use super::queries::Selection;
use super::store::{Label, Model};
use crate::model::language::{Change, Id, Outcome, Query, Refusal, Value};
use crate::model::types::{Kind, Set, Type, Types};

/// CHK-8.
const LONGEST_LIST_CHANGED_ONE_BY_ONE: usize = 10;

pub(super) fn runs_last_first(rows: &[usize]) -> impl Iterator<Item = Range<usize>> {
    rows.chunk_by(|row, next| row + 1 == *next).rev().map(|run| run[0]..run[0] + run.len())
}

impl Change {
    /// What is refused whatever the targets are.
    pub(super) fn check(&self) -> Outcome<()> {
        match self {
            Self::AddZeroed(set) | Self::Remove(set) if set.types().contains(&Type::Residue) => {
                Err(Refusal::ResidueTag)
            }
            Self::AddZeroed(set) => check_zero_values(&set.types()),
            _ => Ok(()),
        }
    }

    /// The types that it gives values to.
    fn given(&self) -> Vec<(Type, Vec<Value>)> {
        match *self {
            Self::Add(ty, value) | Self::SetShared(ty, value) => vec![(ty, vec![value])],
            Self::AddBundle(ref bundle) => bundle.parts().collect(),
            _ => Vec::new(),
        }
    }

    /// G3.
    fn moves_one_by_one(&self) -> bool {
        self.given().iter().any(|(ty, _)| ty.is_managed() && ty.kind() == Kind::Data)
    }

    pub(super) fn applied_to(&self, old: &Label) -> Outcome<Label> {
        let given = self.given();
        let mut new = old.with_types(match self {
            Self::AddZeroed(set) => &old.types | &set.types(),
            Self::Remove(set) => &old.types - &set.types(),
            Self::Add(..) | Self::AddBundle(_) => {
                &old.types | &given.iter().map(|it| it.0).collect()
            }
            Self::SetShared(ty, _) if old.types.contains(ty) => old.types.clone(),
            Self::SetShared(..) => return Err(Refusal::MissingComponent),
            Self::Destroy => unreachable!("destroying has rules of its own"),
        });
        for (ty, values) in given {
            new.shared.entry(ty).and_modify(|shared| *shared = values[0]);
        }
        Ok(new)
    }
}

pub(super) fn check_zero_values(types: &Types) -> Outcome<()> {
    if types.iter().all(|ty| ty.has_zero_value()) { Ok(()) } else { Err(Refusal::NoZeroValue) }
}

impl Model {
    /// Whether the entity's types changed (CMP-3, CMP-4).
    pub(super) fn change_one(&mut self, id: Id, change: &Change) -> Outcome<bool> {
        let before = self.label_of(id).map(|label| label.types.clone());
        self.change_list(&[id], change)?;
        Ok(before != self.label_of(id).map(|label| label.types.clone()))
    }

    pub(super) fn change_list(&mut self, list: &[Id], change: &Change) -> Outcome<()> {
        for &id in list {
            match self.label_of(id) {
                Err(Refusal::DeadEntity) if matches!(change, Change::Remove(_)) => {}
                label => _ = change.applied_to(label?)?,
            }
        }
        let is_short = list.len() <= LONGEST_LIST_CHANGED_ONE_BY_ONE || change.moves_one_by_one();
        for batch in list.chunks(if is_short { 1 } else { list.len() }) {
            let listed_rows = |chunk| {
                let rows = &self.chunks[&chunk].rows;
                (chunk, (0..rows.len()).filter(|&row| batch.contains(&rows[row].id)).collect())
            };
            let mut selection: Selection = self.chunk_ids().map(listed_rows).collect();
            selection.reverse();
            self.change_selection(selection, change, false)?;
        }
        self.write_added_value(list, change)
    }

    pub(super) fn change_matches(&mut self, query: &Query, change: &Change) -> Outcome<()> {
        let matches = self.matches(query);
        if change.moves_one_by_one() {
            return self.change_list(&matches, change);
        }
        self.change_selection(self.select(query), change, true)?;
        self.write_added_value(&matches, change)
    }

    fn change_selection(
        &mut self,
        selection: Selection,
        change: &Change,
        by_query: bool,
    ) -> Outcome<()> {
        for (chunk, rows) in selection.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let old = &self.chunks[&chunk].label;
            let new = change.applied_to(old)?;
            if new == *old {
                continue;
            }
            let takes_space = |ty: &Type| matches!(ty.kind(), Kind::Data | Kind::Buffer);
            let keeps_layout = !(&old.types ^ &new.types).iter().any(takes_space)
                && old.capacity() == new.capacity();
            let is_whole = rows.len() == self.chunks[&chunk].rows.len();
            if by_query && is_whole && keeps_layout && !new.is_spent_residue() {
                self.relabel(chunk, &new);
            } else {
                runs_last_first(&rows).for_each(|run| self.move_run(chunk, run, &new));
            }
        }
        Ok(())
    }

    /// CMP-3, CHC-4.
    pub(super) fn write_added_value(&mut self, entities: &[Id], change: &Change) -> Outcome<()> {
        for (ty, values) in change.given() {
            for &id in entities {
                match ty.kind() {
                    Kind::Data | Kind::PerChunk => self.write(id, ty, values[0])?,
                    Kind::Buffer => self.fill(id, ty, &values)?,
                    Kind::Empty | Kind::Shared => {}
                }
            }
        }
        Ok(())
    }

    /// CMP-7.
    pub(super) fn set_archetype(&mut self, id: Id, set: Set) -> Outcome<()> {
        let ((chunk, row), old) = (self.locate(id)?, self.label_of(id)?);
        let new = old.with_types(set.types());
        if (&old.types - &new.types).iter().any(|ty| ty.is_cleanup()) {
            return Err(Refusal::DropsCleanup);
        }
        if old.types.contains(&Type::Residue) {
            return Err(Refusal::ResidueTag);
        }
        check_zero_values(&(&new.types - &old.types))?;
        if new != *old {
            self.move_run(chunk, row..row + 1, &new);
        }
        Ok(())
    }

    /// ENT-13.
    pub(super) fn set_entity_enabled(&mut self, id: Id, enabled: bool) -> Outcome<()> {
        if self.label_of(id)?.types.contains(&Type::Disabled) != enabled {
            return Ok(());
        }
        let tag = Set::Only(Type::Disabled);
        let change = if enabled { Change::Remove(tag) } else { Change::AddZeroed(tag) };
        let mut parts = self.parts_of(id);
        if !enabled {
            let mut members = parts.iter().filter_map(|&part| self.group_of(part)).flatten();
            members.try_for_each(|member| self.locate(member).map(drop))?;
            parts.retain(|&part| part == id || self.is_destroyable(part));
        }
        self.change_list(&parts, &change)
    }
}
