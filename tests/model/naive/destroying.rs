//! Destroying entities, with their groups and their residues.

use std::ops::Range;

use super::changes::runs_last_first;
use super::store::{ChunkId, Model};
use crate::model::language::{Id, Outcome, Query, Refusal};
use crate::model::types::Type;

impl Model {
    pub(super) fn is_destroyable(&self, id: Id) -> bool {
        self.locate(id).is_ok() && !self.has(id, Type::Residue)
    }

    /// CHK-7, ENT-11.
    pub(super) fn destroy_list(&mut self, mut list: &[Id]) {
        let mut members = Vec::new();
        while let Some(&first) = list.first() {
            let mut len = 1;
            if self.is_destroyable(first) {
                let (chunk, start) = self.locate(first).unwrap();
                let rows = &self.chunks[&chunk].rows[start..];
                len = rows.iter().zip(list).take_while(|(row, id)| row.id == **id).count();
                let groups = list[..len].iter().filter_map(|&id| self.group_of(id));
                members.extend(groups.flat_map(|group| group.into_iter().skip(1)));
                self.destroy_run(chunk, start..start + len);
            }
            list = &list[len..];
        }
        if !members.is_empty() {
            self.destroy_list(&members);
        }
    }

    /// ENT-12.
    pub(super) fn destroy_matches(&mut self, query: &Query) -> Outcome<()> {
        let matches = self.matches(query);
        let mut linked = matches.iter().filter_map(|&id| self.group_of(id)).flatten();
        if linked.any(|member| self.is_destroyable(member) && !matches.contains(&member)) {
            return Err(Refusal::UnmatchedLink);
        }
        for (chunk, rows) in self.select(query) {
            runs_last_first(&rows).for_each(|run| self.destroy_run(chunk, run));
        }
        Ok(())
    }

    /// CLN-1, CLN-2. Without cleanup components the residue is spent at once.
    fn destroy_run(&mut self, chunk: ChunkId, run: Range<usize>) {
        let label = &self.chunks[&chunk].label;
        if !label.types.contains(&Type::Residue) {
            let mut residue = label.keeping(Type::is_cleanup);
            residue.types.insert(Type::Residue);
            self.move_run(chunk, run, &residue);
        }
    }
}
