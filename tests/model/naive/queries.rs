//! Which entities a query matches.

use super::store::{ChunkId, Model, Row};
use crate::model::language::{Clause, Description, Id, Query, Value};
use crate::model::types::{Type, Types};

/// Chunks in the order of visiting, each with some of its rows in ascending order.
pub type Selection = Vec<(ChunkId, Vec<usize>)>;

impl Description {
    /// QRY-1. `holds` judges one term.
    fn is_met(&self, holds: impl Fn(Clause, Type) -> bool) -> bool {
        let (any, others): (Vec<_>, Vec<_>) =
            self.terms.iter().partition(|(clause, _)| *clause == Clause::Any);
        others.iter().all(|&(clause, ty)| holds(clause, ty))
            && (any.is_empty() || any.iter().any(|&(clause, ty)| holds(clause, ty)))
    }

    /// QRY-3, ENB-6. For a tag without a bit, `Present` is the same as `All`.
    fn matches_archetype(&self, types: &Types) -> bool {
        let admits = |tag, option| {
            let is_required = [Clause::All, Clause::Present]
                .iter()
                .any(|&clause| self.terms.contains(&(clause, tag)));
            option || is_required || !types.contains(&tag)
        };
        admits(Type::Prefab, self.include_prefab)
            && admits(Type::Disabled, self.include_disabled)
            && self.is_met(|clause, ty| match clause {
                Clause::None => !types.contains(&ty) || ty.is_enableable(),
                Clause::Absent => !types.contains(&ty),
                _ => types.contains(&ty),
            })
    }

    /// ENB-4, ENB-5.
    fn matches_row(&self, types: &Types, row: &Row) -> bool {
        let is_on = |ty| types.contains(&ty) && row.cells.get(&ty).is_none_or(|cell| cell.enabled);
        self.ignore_bits
            || self.is_met(|clause, ty| match clause {
                Clause::All | Clause::Any => is_on(ty),
                Clause::None | Clause::Disabled => !is_on(ty),
                Clause::Present | Clause::Absent => true,
            })
    }
}

impl Model {
    /// Every chunk that passes the filters, even if none of its rows match (QRY-5, QRY-9).
    pub(super) fn select(&self, query: &Query) -> Selection {
        let select_in = |id| {
            let (label, rows) = (&self.chunks[&id].label, &self.chunks[&id].rows);
            let judge = query.descriptions.iter().find(|d| d.matches_archetype(&label.types))?;
            let passes = |(ty, number): &(Type, u32)| label.shared[ty] == Value::Number(*number);
            let matching =
                (0..rows.len()).filter(|&row| judge.matches_row(&label.types, &rows[row]));
            query.shared_filters.iter().all(passes).then(|| (id, matching.collect()))
        };
        self.chunk_ids().filter_map(select_in).collect()
    }

    pub fn matches(&self, query: &Query) -> Vec<Id> {
        let ids = |(chunk, rows): (ChunkId, Vec<usize>)| {
            rows.into_iter().map(move |row| self.chunks[&chunk].rows[row].id)
        };
        self.select(query).into_iter().flat_map(ids).collect()
    }

    /// ENB-9.
    pub(super) fn toggle_matches(&mut self, query: &Query, ty: Type, enabled: bool) {
        for (chunk, _) in self.select(query) {
            for row in self.chunks[&chunk].rows.clone() {
                self.cell_mut(row.id, ty).expect("the query requires it").enabled = enabled;
            }
        }
    }
}
