//! Links, the lists that mirror them, and the policies (docs/game/relations.md).

use std::collections::BTreeMap;

use super::store::Model;
use crate::model::language::{Change, Id, Outcome, Refusal, Value};
use crate::model::types::{Kind, RELATIONS, Relation, Set, Type};

/// What each link component and each list names, by the index of the entity that has it.
pub(super) type Sides = BTreeMap<(Id, Type), Vec<Id>>;

/// A link that has to go.
struct Mark {
    link: Type,
    source: Id,
    target: Id,
    destroys_source: bool,
}

/// Each once. A link to nothing or to a placeholder does not count.
fn named_in(values: &[Value]) -> Vec<Id> {
    let mut named = Vec::new();
    for id in values.iter().flat_map(|value| value.entities()) {
        if matches!(id, Id::Real { .. }) && id != Id::NULL && !named.contains(&id) {
            named.push(id);
        }
    }
    named
}

impl Model {
    /// The targets of a source's links, or the sources in a target's list.
    pub(super) fn named_by(&self, id: Id, ty: Type) -> Vec<Id> {
        named_in(self.values_of(id, ty))
    }

    /// In a cycle it ends once it is back at `id`, or has come round without it.
    pub fn ancestors(&self, id: Id, link: Type) -> Vec<Id> {
        let mut ancestors = Vec::new();
        while let [parent] = self.named_by(*ancestors.last().unwrap_or(&id), link)[..]
            && !ancestors.contains(&parent)
        {
            ancestors.push(parent);
        }
        ancestors
    }

    pub fn descendants(&self, id: Id, list: Type) -> Vec<Id> {
        let family = |child| [vec![child], self.descendants(child, list)].concat();
        self.named_by(id, list).into_iter().flat_map(family).collect()
    }

    pub(super) fn refuse_cycles(&self) -> Outcome<()> {
        let is_in_cycle = |link, id| self.ancestors(id, link).contains(&id);
        let mut links = RELATIONS.iter().filter(|it| it.is_hierarchy).map(|it| it.link);
        let found = links.any(|link| self.having(link).into_iter().any(|id| is_in_cycle(link, id)));
        if found { Err(Refusal::RelationCycle) } else { Ok(()) }
    }

    /// Whether the link is new.
    pub(super) fn relate(&mut self, source: Id, link: Type, value: Value) -> Outcome<bool> {
        self.change_one(source, &Change::AddZeroed(Set::Only(link)))?;
        let links = &mut self.cell_mut(source, link)?.values;
        let place = links.iter().position(|old| old.entities() == value.entities());
        match place {
            Some(place) => links[place] = value,
            None => links.push(value),
        }
        Ok(place.is_none())
    }

    /// Whether there was such a link.
    pub(super) fn unrelate(&mut self, source: Id, link: Type, target: Id) -> bool {
        let is_to_target = |value: &Value| value.entities() == [target];
        let is_linked = self.values_of(source, link).iter().any(is_to_target);
        if is_linked && link.kind() == Kind::Buffer {
            self.cell_mut(source, link).unwrap().values.retain(|value| !is_to_target(value));
        } else if is_linked {
            self.change_one(source, &Change::Remove(Set::Only(link))).unwrap();
        }
        is_linked
    }

    /// Runs rounds until one has nothing to do, and reports the changes of the call and of each round.
    pub(super) fn keep_relations(&mut self) {
        self.report_changes();
        while let now = self.sides()
            && now != self.kept_sides
        {
            let (before, mut marks) = (std::mem::take(&mut self.kept_sides), Vec::new());
            for relation in RELATIONS {
                self.keep(relation, &before, &now, &mut marks);
            }
            self.kept_sides = self.sides();

            let (doomed, dropped): (Vec<_>, Vec<_>) = marks
                .iter()
                .partition(|mark| mark.destroys_source && self.is_destroyable(mark.source));
            for mark in dropped {
                self.unrelate(mark.source, mark.link, mark.target);
            }
            self.destroy_list(&Vec::from_iter(doomed.iter().map(|mark| mark.source)));
            self.report_changes();
        }
    }

    fn sides(&self) -> Sides {
        let mut sides = Sides::new();
        for row in self.chunks.values().flat_map(|chunk| &chunk.rows) {
            for (&ty, cell) in row.cells.iter().filter(|(ty, _)| ty.is_link() || ty.is_list()) {
                sides.insert((row.id, ty), named_in(&cell.values));
            }
        }
        sides
    }

    /// The five steps of a round, for one relation.
    fn keep(&mut self, relation: Relation, before: &Sides, now: &Sides, marks: &mut Vec<Mark>) {
        let Relation { link, list, .. } = relation;
        let of_type = |sides: &Sides, wanted| {
            let sides = sides.iter().filter(|((_, ty), _)| *ty == wanted);
            Vec::from_iter(sides.map(|((id, _), named)| (*id, named.clone())))
        };
        let names = |sides: &Sides, source, target| {
            sides.get(&(source, link)).is_some_and(|targets| targets.contains(&target))
        };
        let mut mark = |model: &Self, source, target| {
            let destroys_source = relation.destroys_source && !model.is_destroyable(target);
            marks.push(Mark { link, source, target, destroys_source });
        };

        // A list that was written as a whole is only a wish for an order.
        let mut wishes = Vec::new();
        for (target, wish) in of_type(now, list) {
            let kept = before.get(&(target, list));
            if kept != Some(&wish) {
                let sources = kept.into_iter().flatten().copied().map(Value::Entity);
                *self.list_mut(target, list) = sources.collect();
                wishes.push((target, wish));
            }
        }

        // 1. Lists that have gone.
        for (target, sources) in of_type(before, list) {
            for source in sources {
                if !self.has(target, list) && names(now, source, target) {
                    mark(self, source, target);
                }
            }
        }

        // 2. Lost links.
        let mut emptied = Vec::new();
        for (source, targets) in of_type(before, link) {
            for target in targets {
                if !names(now, source, target) && self.named_by(target, list).contains(&source) {
                    let sources = self.list_mut(target, list);
                    sources.retain(|&listed| listed != Value::Entity(source));
                    emptied.extend(sources.is_empty().then_some(target));
                }
            }
        }

        // 3. Gained links.
        for (source, targets) in of_type(now, link) {
            for target in targets.into_iter().filter(|&target| !names(before, source, target)) {
                if self.is_destroyable(target) {
                    self.change_one(target, &Change::AddZeroed(Set::Only(list))).unwrap();
                    self.list_mut(target, list).push(Value::Entity(source));
                } else {
                    mark(self, source, target);
                }
            }
        }

        // 4. Wishes.
        for (target, wish) in &wishes {
            let place = |source: &Value| wish.iter().position(|&id| *source == Value::Entity(id));
            self.list_mut(*target, list).sort_by_key(|source| place(source).unwrap_or(usize::MAX));
        }

        // 5. Empty lists.
        for target in wishes.into_iter().map(|(target, _)| target).chain(emptied) {
            if self.values_of(target, list).is_empty() {
                self.change_one(target, &Change::Remove(Set::Only(list))).unwrap();
            }
        }
    }

    fn list_mut(&mut self, target: Id, list: Type) -> &mut Vec<Value> {
        &mut self.cell_mut(target, list).unwrap().values
    }
}
