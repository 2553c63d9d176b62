//! What each operation means.

use super::store::{Label, Model};
use crate::model::language::{Change, Id, Op, Outcome, Refusal, Reply, Targets, Value};
use crate::model::types::{Set, Type, Types};

impl Model {
    /// A refused operation changes nothing, except that a buffer is stamped before it is edited.
    pub fn apply(&mut self, op: &Op) -> Outcome {
        self.create_named_archetype(op);
        let before = self.clone();
        let outcome = self.attempt(op);
        if outcome.is_err() && !matches!(op, Op::Edit(..)) {
            *self = before;
        }
        outcome
    }

    /// An operation that takes an archetype's handle needs it to be created beforehand.
    pub(super) fn create_named_archetype(&mut self, op: &Op) {
        if let Op::CreateArchetype(set) | Op::CreateZeroed { set, .. } | Op::SetArchetype(_, set) =
            op
        {
            self.archetype(&set.types());
        }
    }

    fn attempt(&mut self, op: &Op) -> Outcome {
        match *op {
            Op::CreateArchetype(_) => {}
            Op::CreateZeroed { set: Set::Only(Type::Managed), .. } => {
                return Err(Refusal::NoZeroValue);
            }
            Op::CreateZeroed { set, count } => {
                return Ok(Reply::Created(self.create_zeroed(set.types(), count)));
            }
            Op::CreateWith { plain, link, count } => {
                let created =
                    self.create_zeroed([Type::Plain, Type::Link, Type::Flag].into(), count);
                for &id in &created {
                    self.write(id, Type::Plain, Value::Number(plain))?;
                    self.write(id, Type::Link, Value::Entity(link))?;
                }
                return Ok(Reply::Created(created));
            }
            Op::Instantiate { original, count } => {
                return self.instantiate(original, count).map(Reply::Created);
            }
            Op::Copy { ref originals, keep_prefab } => {
                return self.copy_set(originals, keep_prefab).map(Reply::Created);
            }
            Op::Change(ref targets, change) => return self.change(targets, change),
            Op::SetArchetype(id, set) => self.set_archetype(id, set)?,
            Op::SetEntityEnabled(id, enabled) => self.set_entity_enabled(id, enabled)?,
            Op::Write(id, ty, value) => self.write(id, ty, value)?,
            Op::Toggle(id, ty, enabled) => self.cell_mut(id, ty)?.enabled = enabled,
            Op::ToggleMatches(ref query, ty, enabled) => self.toggle_matches(query, ty, enabled),
            Op::Edit(id, ty, edit) => self.cell_mut(id, ty)?.edit(ty, edit)?,
            Op::Push(id, ty, value) => {
                let cell = self.cell_mut(id, ty)?;
                cell.values.push(value);
                cell.grow_to_fit();
            }
            Op::Fill { entity, buffer, add, ref elements } => {
                if add {
                    self.change_one(entity, Change::AddZeroed(Set::Only(buffer)))?;
                }
                let cell = self.cell_mut(entity, buffer)?;
                cell.values.clone_from(elements);
                cell.grow_to_fit();
            }
        }
        Ok(Reply::Done)
    }

    fn create_zeroed(&mut self, types: Types, count: usize) -> Vec<Id> {
        let label = Label::default().with_types(types);
        (0..count).map(|_| self.create(&label, [].into())).collect()
    }

    fn change(&mut self, targets: &Targets, change: Change) -> Outcome {
        change.check()?;
        match (targets, change) {
            (&Targets::One(id), Change::Destroy) => {
                let is_destroyable = self.is_destroyable(id);
                self.destroy_list(&[id]);
                return Ok(Reply::Changed(is_destroyable));
            }
            (Targets::List(list), Change::Destroy) => self.destroy_list(list),
            (Targets::Matches(query), Change::Destroy) => self.destroy_matches(query)?,
            (&Targets::One(id), _) => return self.change_one(id, change).map(Reply::Changed),
            (Targets::List(list), _) => self.change_list(list, change)?,
            (Targets::Matches(query), _) => self.change_matches(query, change)?,
        }
        Ok(Reply::Done)
    }
}
