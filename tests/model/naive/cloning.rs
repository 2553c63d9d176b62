//! Instantiating and copying entities.

use super::store::Model;
use crate::model::language::{Id, Outcome, Refusal, Value};
use crate::model::types::{Kind, RELATIONS, Type};

impl Model {
    /// ENT-8.
    pub(super) fn instantiate(&mut self, root: Id, count: usize) -> Outcome<Vec<Id>> {
        self.locate(root)?;
        let mut parts = vec![root];
        for owner in self.parts_of(root) {
            if let Some(group) = self.group_of(owner) {
                if !group.first().map_or(owner != root, |first| parts.contains(first)) {
                    return Err(Refusal::RootNotFirst);
                }
                group.iter().try_for_each(|&member| self.locate(member).map(drop))?;
                parts.extend(group);
            }
            parts.extend(self.sources_in_hierarchies(owner));
        }
        Ok(self.copy(&self.parts_of(root), count, false)?[..count].to_vec())
    }

    /// The root and, breadth first, each living entity that groups and hierarchies lead to from it.
    pub(super) fn parts_of(&self, root: Id) -> Vec<Id> {
        let (mut parts, mut next) = (vec![root], 0);
        while next < parts.len() {
            let members = self.group_of(parts[next]).unwrap_or_default();
            for member in [members, self.sources_in_hierarchies(parts[next])].concat() {
                if self.locate(member).is_ok() && !parts.contains(&member) {
                    parts.push(member);
                }
            }
            next += 1;
        }
        parts
    }

    fn sources_in_hierarchies(&self, owner: Id) -> Vec<Id> {
        let hierarchies = RELATIONS.iter().filter(|it| it.is_hierarchy);
        hierarchies.flat_map(|it| self.named_by(owner, it.list)).collect()
    }

    /// ENT-10.
    pub(super) fn copy_set(&mut self, originals: &[Id], keep_prefab: bool) -> Outcome<Vec<Id>> {
        let clones = self.copy(originals, 1, keep_prefab)?;
        for &clone in &clones {
            let (chunk, row) = self.locate(clone)?;
            if let Some(group) = self.chunk(chunk).rows[row].cells.get_mut(&Type::Group) {
                group.values.retain(|value| clones.iter().any(|&id| *value == Value::Entity(id)));
            }
        }
        Ok(clones)
    }

    /// All the clones of the first original, then all those of the next (ENT-7, ENT-10).
    fn copy(&mut self, originals: &[Id], count: usize, keep_prefab: bool) -> Outcome<Vec<Id>> {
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
                cell.grow_to_fit(*ty); // BUF-7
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
            // An instance is no part of a prefab.
            for link in RELATIONS.iter().filter(|it| it.is_hierarchy).map(|it| it.link) {
                let joins_prefab =
                    self.named_by(clone, link).iter().any(|&id| self.has(id, Type::Prefab));
                if joins_prefab && !keep_prefab {
                    let cell = self.chunk(chunk).rows[row].cells.get_mut(&link).unwrap();
                    cell.values = vec![Value::Entity(Id::NULL)];
                }
            }
        }
        Ok(clones)
    }
}
