//! Bringing one relation's lists in step with the log.
//!
//! An entity may have several entries. Its first has what it had before, and its row has what it
//! has now, so only the difference is applied.

use std::marker::PhantomData;
use std::ops::Range;

use ashlar_jobs::host::RecycledVec;

use super::links::{is_many, leads_nowhere, targets_in};
use super::list::{order_of, remove_from_short};
use super::relation::{Relation, SHORT, Sources};
use super::rules::{Fallout, Sides};
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{ErasedSlice, TypeKey};
use crate::storage::Store;
use crate::storage::log::{ChangeKind, LogEntry, RemovedValue};
use crate::storage::remap::Positions;

/// Sources, each with a target, by the source's index.
type Links = RecycledVec<(Entity, Entity), 2>;
type Entities = RecycledVec<Entity, 4>;

pub(super) struct Upkeep<'a, R> {
    store: &'a mut Store,
    sides: Sides,
    fallout: &'a mut Fallout,
    lost: Links,
    gained: Links,
    /// Lists that the engine did not write, such as a clone's. Only their order is used.
    orders: RecycledVec<(Entity, Positions)>,
    /// Targets whose lists may have become empty.
    emptied: Entities,
    /// The targets of sources that have many links. No link changes during the upkeep.
    targets_by_source: Map<Entity, Positions>,
    relation: PhantomData<R>,
}

impl<'a, R: Relation> Upkeep<'a, R> {
    pub(super) fn run(
        store: &'a mut Store,
        sides: Sides,
        entries: Range<usize>,
        fallout: &'a mut Fallout,
    ) {
        let (lost, gained, orders, emptied, targets_by_source) = Default::default();
        let mut upkeep = Self {
            store,
            sides,
            fallout,
            lost,
            gained,
            orders,
            emptied,
            targets_by_source,
            relation: PhantomData,
        };
        let (mut last_source, mut last_target) = (Entity::NULL, Entity::NULL);
        for position in entries {
            let entry = upkeep.store.log.entries()[position];
            if entry.is_upkeep || entry.kind == ChangeKind::Destroyed {
                continue;
            }
            let is_first =
                |last: &mut Entity| std::mem::replace(last, entry.entity) != entry.entity;
            if entry.index == sides.links && is_first(&mut last_source) {
                upkeep.compare_links(entry);
            } else if entry.index == sides.sources && is_first(&mut last_target) {
                upkeep.take_over_list(entry);
            }
        }
        upkeep.apply();
    }

    fn apply(&mut self) {
        for position in 0..self.lost.len() {
            let (source, target) = self.lost[position];
            self.unlist(source, target);
        }
        for position in 0..self.gained.len() {
            let (source, target) = self.gained[position];
            let later = &self.gained[position + 1..];
            let is_pending =
                |own: Entity| later.binary_search_by_key(&own.index, |link| link.0.index).is_ok();
            if !self.store.can_be_target(target) {
                self.lose_target(source, target);
            } else if let Err(refusal) =
                self.store.list_source::<R>(self.sides, (source, target), is_pending)
            {
                self.fallout.errors.push(refusal);
                self.fallout.dropped.push((self.sides, source, target));
            }
        }
        for (target, order) in self.orders.iter() {
            self.store.reorder::<R>(self.sides.sources, *target, order);
        }
        for &target in self.emptied.iter() {
            if self.store.list::<R>(self.sides.sources, target).is_empty() {
                let removed = self.store.remove_type(target, TypeKey::of::<Sources<R>>());
                self.fallout.errors.extend(removed.err());
                self.store.relations.indices.remove(&(self.sides.sources, target));
            }
        }
    }

    fn compare_links(&mut self, entry: LogEntry) {
        let (source, store) = (entry.entity, &*self.store);
        let mut before =
            targets_in::<R>(earlier_value(store, entry).unwrap_or(ErasedSlice::new::<R>(&[])));
        let mut after = store.targets::<R>(self.sides.links, source);
        let link = |target: Entity| (!leads_nowhere(target)).then_some((source, target));
        if is_many::<R>() {
            let (before, after) = (Entities::from_iter(before), Entities::from_iter(after));
            self.lost.extend(missing_from(&before, &after).iter().copied().filter_map(link));
            self.gained.extend(missing_from(&after, &before).iter().copied().filter_map(link));
        } else if let (before, after) = (before.next(), after.next())
            && before != after
        {
            self.lost.extend(before.and_then(link));
            self.gained.extend(after.and_then(link));
        }
    }

    /// The list has gone, or somebody else has written it. Then it gets its earlier sources back.
    fn take_over_list(&mut self, entry: LogEntry) {
        let (target, index) = (entry.entity, self.sides.sources);
        let earlier = earlier_value(self.store, entry).into_iter().flat_map(ErasedSlice::iter);
        let earlier = RecycledVec::<Sources<R>, 4>::from_iter(earlier.map(ErasedSlice::read));
        if earlier.len() > SHORT {
            self.store.relations.indices.remove(&(index, target));
        }
        let lives = self.store.can_be_target(target);
        if let Some(mut list) = self.store.buffer_mut::<Sources<R>>(index, target) {
            self.orders.extend((!list.is_empty()).then(|| (target, order_of(&list))));
            self.emptied.push(target);
            list.clear();
            if lives {
                return list.extend_from_slice(&earlier);
            }
        }
        for &Sources { source, .. } in earlier.iter() {
            if self.is_linked(source, target) {
                match lives {
                    true => self.fallout.dropped.push((self.sides, source, target)),
                    false => self.lose_target(source, target),
                }
            }
        }
    }

    fn is_linked(&mut self, source: Entity, target: Entity) -> bool {
        let mut targets = self.store.targets::<R>(self.sides.links, source);
        if !is_many::<R>() || !self.store.has_many_links(self.sides.links, source) {
            return targets.any(|own| own == target);
        }
        let sorted = || Positions::of(&Entities::from_iter(targets));
        self.targets_by_source.entry(source).or_insert_with(sorted).find(target).is_some()
    }

    /// The relation's policy. A residue cannot be destroyed again, so it only loses the link.
    fn lose_target(&mut self, source: Entity, target: Entity) {
        if R::DESTROYS_SOURCE && self.store.can_be_target(source) {
            self.fallout.destroyed.push(source);
        } else {
            self.fallout.dropped.push((self.sides, source, target));
        }
    }

    fn unlist(&mut self, source: Entity, target: Entity) {
        let (Store { raw, relations, .. }, index) = (&mut *self.store, self.sides.sources);
        let Some(row) = raw.location_of(target) else { return };
        let Some(column) = raw.table(index).column(row.chunk()) else { return };
        column.set_stamp(raw.now());
        let mut list =
            raw.value_mut(index, row).expect("it has the type").into_buffer::<Sources<R>>();
        match list.len() {
            ..=SHORT => remove_from_short(&mut list, source),
            _ => {
                relations.indices.entry((index, target)).or_default().remove(&mut list, source);
                if list.len() <= SHORT {
                    relations.indices.remove(&(index, target));
                }
            }
        }
        self.emptied.extend(list.is_empty().then_some(target));
    }
}

#[inline]
fn earlier_value(store: &Store, entry: LogEntry) -> Option<ErasedSlice<'_>> {
    match store.log.removed_value(&entry)? {
        RemovedValue::Plain(values) => Some(values),
        _ => None,
    }
}

/// Those of `these` that `others` lacks, in their order and each once.
#[inline]
fn missing_from(these: &[Entity], others: &[Entity]) -> Entities {
    // Most changes touch one link, so what both begin and end with is skipped first.
    let start = these.iter().zip(others).take_while(|(a, b)| a == b).count();
    let common_end =
        these[start..].iter().rev().zip(others.iter().rev()).take_while(|(a, b)| a == b);
    let differing = &these[start..these.len() - common_end.count()];
    if let [] | [_] = differing {
        return differing.iter().copied().filter(|only| !others.contains(only)).collect();
    }
    let (own, others) = (Positions::of(differing), Positions::of(others));
    let is_new = |&(position, &entity): &(usize, &Entity)| {
        own.find(entity) == Some(position) && others.find(entity).is_none()
    };
    differing.iter().enumerate().filter(is_new).map(|(_, &entity)| entity).collect()
}
