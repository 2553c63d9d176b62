//! What each operation means.

use super::changes::check_zero_values;
use super::store::{Label, Model};
use crate::model::language::{
    Change, Clause, Id, Loop, Op, Outcome, Query, Refusal, Reply, Targets, Value,
};
use crate::model::types::{Set, Type};

impl Model {
    /// A direct call, with the upkeep of relations and the observers that follow it.
    pub fn apply(&mut self, op: &Op) -> Outcome {
        self.create_named_archetype(op);
        match *op {
            Op::Push(_, ty, _) | Op::Edit(_, ty, _) | Op::Fill { buffer: ty, .. }
                if ty.is_link() =>
            {
                return Err(Refusal::LinkBorrowed);
            }
            // `add_buffer` lends the buffer once the observers have run.
            Op::Fill { entity, buffer, add: true, ref elements } => {
                self.apply(&Op::Change(
                    Targets::One(entity),
                    Change::AddZeroed(Set::Only(buffer)),
                ))?;
                return self.fill(entity, buffer, elements).map(|()| Reply::Done);
            }
            _ => {}
        }
        let reply = self.attempt_whole(op)?;
        self.keep_relations();
        self.run_observers().map(|()| reply)
    }

    /// A refused operation changes nothing, except that a buffer is stamped before it is edited.
    pub(super) fn attempt_whole(&mut self, op: &Op) -> Outcome {
        let before = self.clone();
        let outcome = self.attempt(op).and_then(|reply| self.refuse_cycles().map(|()| reply));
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
            Op::CreateZeroed { set, count } => {
                check_zero_values(&set.types())?;
                let label = Label::default().with_types(set.types());
                return Ok(Reply::Created(self.create_many(&label, count)));
            }
            Op::CreateWith { ref bundle, count } => {
                let change = Change::AddBundle(bundle.clone());
                let created = self.create_many(&change.applied_to(&Label::default())?, count);
                self.write_added_value(&created, &change)?;
                return Ok(Reply::Created(created));
            }
            Op::Instantiate { original, count } => {
                return self.instantiate(original, count).map(Reply::Created);
            }
            Op::Copy { ref originals, keep_prefab } => {
                return self.copy_set(originals, keep_prefab).map(Reply::Created);
            }
            Op::Change(ref targets, ref change) => return self.change(targets, change),
            Op::SetArchetype(id, set) => self.set_archetype(id, set)?,
            Op::SetEntityEnabled(id, enabled) => self.set_entity_enabled(id, enabled)?,
            Op::Write(id, ty, value) => self.write(id, ty, value)?,
            Op::Toggle(id, ty, enabled) => self.cell_mut(id, ty)?.enabled = enabled,
            Op::ToggleMatches(ref query, ty, enabled) => self.toggle_matches(query, ty, enabled),
            Op::Edit(id, ty, edit) => self.cell_mut(id, ty)?.edit(ty, edit)?,
            Op::Push(id, ty, value) => {
                let cell = self.cell_mut(id, ty)?;
                cell.values.push(value);
                cell.grow_to_fit(ty);
            }
            Op::Fill { entity, buffer, add, ref elements } => {
                if add {
                    self.change_one(entity, &Change::AddZeroed(Set::Only(buffer)))?;
                }
                self.fill(entity, buffer, elements)?;
            }
            Op::Relate(source, ty, link) => {
                return self.relate(source, ty, link).map(Reply::Changed);
            }
            Op::Unrelate(source, ty, target) => {
                return Ok(Reply::Changed(self.unrelate(source, ty, target)));
            }
            Op::Reweigh(source, ty, weight) => {
                for link in self.cell_mut(source, ty).into_iter().flat_map(|cell| &mut cell.values)
                {
                    *link = Value::Weighted(link.entities()[0], weight);
                }
            }
            Op::Count(over, limit) => return self.count(over, limit).map(Reply::Visited),
            Op::Signal(ref all) => all.iter().for_each(|&(about, value)| self.signal(about, value)),
            Op::Try(_) => unreachable!("only a command can miss"),
        }
        Ok(Reply::Done)
    }

    fn create_many(&mut self, label: &Label, count: usize) -> Vec<Id> {
        (0..count).map(|_| self.create(label, [].into())).collect()
    }

    /// G4, G5. Only the chunks that it reaches are stamped.
    fn count(&mut self, over: Loop, limit: Option<usize>) -> Outcome<Vec<Id>> {
        use Clause::{All, None};
        let (written, filters) = match over {
            Loop::Unflagged => (Type::Plain, vec![(None, Type::Flag)]),
            Loop::Stocked => (Type::Switch, vec![(All, Type::Items)]),
            Loop::Leaves => (Type::Plain, vec![(All, Type::ChildOf), (None, Type::Children)]),
            Loop::Dormant => (Type::Plain, vec![(All, Type::Disabled)]),
        };
        let mut visited = self.matches(&Query::of([vec![(All, written)], filters].concat()));
        visited.truncate(limit.unwrap_or(usize::MAX));
        for &id in &visited {
            let [Value::Number(number)] = *self.values_of(id, written) else { unreachable!() };
            self.write(id, written, Value::Number(number + 1))?;
        }
        Ok(visited)
    }

    fn change(&mut self, targets: &Targets, change: &Change) -> Outcome {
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
