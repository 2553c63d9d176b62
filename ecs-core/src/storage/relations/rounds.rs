//! What the rest of the store asks of its relations, whatever their types.

use std::ops::Range;

use super::rules::{Fallout, Sides, rules_of};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{ErasedSlice, TypeIndex};
use crate::storage::{ChangeKind, Selection, Store};

impl Store {
    /// Begins to keep the relation, if the type is one side of one.
    pub(in crate::storage) fn meet_relation(&mut self, index: TypeIndex) -> Result<()> {
        let Some(rules) = rules_of(self.types()[index].key) else { return Ok(()) };
        let (links, sources) =
            (self.register(rules.links_key())?, self.register(rules.sources_key())?);
        let (known, types) = (&mut self.relations.known, self.raw.types());
        if let Err(position) =
            known.binary_search_by_key(&&types[links].name, |own| &types[own.links].name)
        {
            known.insert(position, Sides { links, sources, rules });
            self.watch(links, true);
            self.watch(sources, true);
        }
        Ok(())
    }

    /// One round of upkeep for these entries of the log. What it changes is logged for the next.
    #[inline]
    pub(crate) fn keep_relations(&mut self, entries: Range<usize>, errors: &mut Vec<Error>) {
        let Some(any) = self.relations.known.first().map(|sides| sides.rules) else { return };
        let before = self.log.entries().len();
        // Most rounds have one entry, and the general case would spend longer on setting out.
        if let [only] = &self.log.entries()[entries.clone()] {
            let is_side = |own: &&Sides| only.index == own.links || only.index == own.sources;
            let found = self.relations.known.iter().find(is_side).filter(|_| !only.is_upkeep);
            let Some(&sides) = found else { return };
            let is_new_link = only.kind == ChangeKind::Added && only.index == sides.links;
            if is_new_link && sides.rules.list_added(self, sides, only.entity) {
                return self.log.mark_as_upkeep(before);
            }
        }
        any.round(self, entries, errors);
    }

    #[inline]
    pub(super) fn apply_policies(&mut self, fallout: &Fallout, errors: &mut Vec<Error>) {
        let Fallout { dropped, destroyed, .. } = fallout;
        self.relations.policies_applied += (dropped.len() + destroyed.len()) as u64;
        // A source with many links loses all that are marked at its first turn, in one pass over them.
        let mut together = Map::<_, Vec<_>>::default();
        for &(sides, source, target) in dropped.iter() {
            if self.has_many_links(sides.links, source) {
                together.entry((sides.links, source)).or_default().push(target);
            }
        }
        for &(sides, source, target) in dropped.iter() {
            let all = together.get_mut(&(sides.links, source)).map(std::mem::take);
            let only = [target];
            let targets = all.as_deref().unwrap_or(&only);
            if !targets.is_empty() {
                errors.extend(sides.rules.unrelate(self, source, targets).err());
            }
        }
        if !destroyed.is_empty()
            && let Err(error) = self.destroy_selection(&Selection::Entities(destroyed))
        {
            errors.push(error);
        }
    }

    /// Refuses to give an entity a value that would close a cycle in a hierarchy.
    ///
    /// In the midst of several changes the lists are behind, and a later change may open the cycle
    /// again. Then it is left to the upkeep, which drops such a link.
    #[inline(always)]
    pub(crate) fn refuse_cycle(&self, entity: Entity, value: ErasedSlice) -> Result<()> {
        match rules_of(value.key()) {
            Some(rules) if self.log.is_settled() => rules.refuse_cycle(self, entity, value),
            _ => Ok(()),
        }
    }

    /// Before a plain value is overwritten or, with `may_add`, added. If the write is going to fail
    /// for want of the entity or the type, that is left for it to report.
    #[inline(always)]
    pub(in crate::storage) fn before_writing(
        &mut self,
        entity: Entity,
        index: TypeIndex,
        value: ErasedSlice,
        may_add: bool,
    ) -> Result<()> {
        #[inline(never)]
        fn of_relation(
            store: &mut Store,
            entity: Entity,
            index: TypeIndex,
            value: ErasedSlice,
            may_add: bool,
        ) -> Result<()> {
            let row =
                store.location_of(entity).filter(|row| may_add || store.has(row.chunk(), index));
            let Some(row) = row else { return Ok(()) };
            store.refuse_cycle(entity, value).map(|()| store.log_write(index, row))
        }
        if value.key().relation.is_some() {
            of_relation(self, entity, index, value, may_add)
        } else {
            Ok(())
        }
    }

    /// A recorded `relate` or `unrelate`.
    pub(crate) fn play_link(&mut self, source: Entity, value: ErasedSlice) -> Result<()> {
        let not_a_relation =
            || Error::WrongKind { component: value.key().name(), problem: "is not a relation" };
        rules_of(value.key()).ok_or_else(not_a_relation)?.play(self, source, value)
    }

    /// Shows `visit` the sources that are parts of `owner`, as the members of its linked group are.
    #[inline]
    pub(in crate::storage) fn each_owned_source(
        &self,
        owner: Entity,
        mut visit: impl FnMut(Entity),
    ) {
        for &sides in &self.relations.known {
            if self.types()[sides.links].key.relation.is_some_and(|side| side.has_parts) {
                sides.rules.each_source(self, sides, owner, &mut visit);
            }
        }
    }

    /// Shows `visit` a target's sources in every relation.
    #[cfg(feature = "replication")]
    pub(crate) fn each_source(&self, target: Entity, mut visit: impl FnMut(Entity)) {
        for &sides in &self.relations.known {
            sides.rules.each_source(self, sides, target, &mut visit);
        }
    }

    /// Puts a target's list in the order of another of its type, which `index` is. It stamps
    /// nothing if they agree.
    #[cfg(feature = "replication")]
    pub(crate) fn reorder_sources(&mut self, index: TypeIndex, target: Entity, order: ErasedSlice) {
        rules_of(order.key()).expect("it is a list").reorder(self, index, target, order);
    }

    /// An instance of a prefab's part must not join the prefab, or later instances would get it too.
    #[inline]
    pub(in crate::storage) fn detach_from_prefabs(&mut self, instances: &[Entity]) {
        for position in 0..self.relations.known.len() {
            let sides = self.relations.known[position];
            sides.rules.detach_from_prefabs(self, sides, instances);
        }
    }

    #[inline]
    pub(in crate::storage) fn check_relations(&self) -> Result<()> {
        self.relations.known.iter().try_for_each(|&sides| sides.rules.check(self, sides))
    }

    /// Rebuilds the lists of each relation whose sides do not agree, as in a save that is older than
    /// the relation. Nobody else sees the log of that.
    #[cfg(feature = "save")]
    pub(crate) fn repair_relations(&mut self) -> Result<()> {
        for sides in self.relations.known.clone() {
            if sides.rules.check(self, sides).is_err() {
                for index in [sides.links, sides.sources] {
                    for entity in Vec::from_iter(self.entities_with(index)) {
                        self.log.push_addition(entity, index);
                    }
                }
            }
        }
        let mut errors = Vec::new();
        while self.log.has_unread() {
            let entries = self.log.read_next();
            self.keep_relations(entries, &mut errors);
        }
        self.log.clear();
        Error::gather(errors)
    }
}
