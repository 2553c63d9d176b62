//! Instantiating and copying entities.

use super::store::Model;
use crate::language::{Id, Outcome, Refusal};
use crate::types::{Kind, Type};

impl Model {
    /// ENT-8.
    pub(super) fn instantiate(&mut self, root: Id, count: usize) -> Outcome<Vec<Id>> {
        let group = self.group_of(root).unwrap_or(vec![root]);
        if group.first() != Some(&root) {
            return Err(Refusal::RootNotFirst);
        }
        Ok(self.copy(&group, count, false)?[..count].to_vec())
    }

    /// All the clones of the first original, then all those of the next (ENT-7, ENT-10).
    pub(super) fn copy(
        &mut self,
        originals: &[Id],
        count: usize,
        keep_prefab: bool,
    ) -> Outcome<Vec<Id>> {
        let mut clones = Vec::new();
        for &original in originals {
            let (chunk, row) = self.locate(original)?;
            if self.has(original, Type::Residue) {
                return Err(Refusal::Residue);
            }
            let is_copied = |ty: Type| !ty.is_cleanup() && (keep_prefab || ty != Type::Prefab);
            let label = self.chunks[&chunk].label.keeping(is_copied);
            let mut cells = self.chunks[&chunk].rows[row].cells.clone();
            for (ty, cell) in cells.iter_mut().filter(|(ty, _)| ty.kind() == Kind::Buffer) {
                cell.capacity = ty.internal_capacity();
                cell.grow_to_fit(); // BUF-7
            }
            clones.extend((0..count).map(|_| self.create(&label, cells.clone())));
        }
        // ENT-9
        for (place, &clone) in clones.iter().enumerate() {
            let twin_of = |id| match originals.iter().position(|&original| original == id) {
                Some(member) => clones[member * count + place % count],
                None => id,
            };
            let (chunk, row) = self.locate(clone)?;
            let cells = self.chunk(chunk).rows[row].cells.values_mut();
            cells
                .flat_map(|cell| &mut cell.values)
                .for_each(|value| *value = value.rename(twin_of));
        }
        Ok(clones)
    }
}
