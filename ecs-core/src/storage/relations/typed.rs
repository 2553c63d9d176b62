//! The [`Rules`] of a Rust type.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;

use super::links::is_many;
use super::relation::{Relation, Sources, listed};
use super::rules::{Fallout, Rules, Sides};
use super::upkeep::Upkeep;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{ErasedSlice, RelationSide, TypeIndex, TypeKey};
use crate::storage::Store;
use crate::storage::remap::Positions;

/// For the derive.
pub const fn relation_side<R: Relation>() -> RelationSide {
    RelationSide {
        other: TypeKey::of::<Sources<R>>,
        rules: erased_rules::<R>,
        is_reverse: false,
        is_hierarchy: R::HIERARCHY,
        has_parts: R::HAS_PARTS,
    }
}

pub(super) const fn reverse_side<R: Relation>() -> RelationSide {
    RelationSide { other: TypeKey::of::<R>, is_reverse: true, ..relation_side::<R>() }
}

fn erased_rules<R: Relation>() -> &'static dyn Any {
    const { &(&RulesOf::<R>(PhantomData) as &'static dyn Rules) }
}

struct RulesOf<R>(PhantomData<fn() -> R>);

impl<R: Relation> Rules for RulesOf<R> {
    fn links_key(&self) -> &'static TypeKey {
        TypeKey::of::<R>()
    }

    fn sources_key(&self) -> &'static TypeKey {
        TypeKey::of::<Sources<R>>()
    }

    fn round(&self, store: &mut Store, entries: Range<usize>, errors: &mut Vec<Error>) {
        let (mut fallout, before) = (Fallout::default(), store.log.entries().len());
        for position in 0..store.relations.known.len() {
            let sides = store.relations.known[position];
            sides.rules.keep(store, sides, entries.clone(), &mut fallout);
        }
        store.log.mark_as_upkeep(before);
        errors.append(&mut fallout.errors);
        store.apply_policies(&fallout, errors);
    }

    fn list_added(&self, store: &mut Store, sides: Sides, source: Entity) -> bool {
        let Some(target) = store.targets::<R>(sides.links, source).next() else { return false };
        !is_many::<R>()
            && store.can_be_target(target)
            && store.list_source::<R>(sides, (source, target), |_| false).is_ok()
    }

    fn keep(&self, store: &mut Store, sides: Sides, entries: Range<usize>, fallout: &mut Fallout) {
        let is_own = |index| index == sides.links || index == sides.sources;
        if store.log.entries()[entries.clone()]
            .iter()
            .any(|own| is_own(own.index) && !own.is_upkeep)
        {
            Upkeep::<R>::run(store, sides, entries, fallout);
        }
    }

    fn unrelate(&self, store: &mut Store, source: Entity, targets: &[Entity]) -> Result<bool> {
        if let &[only] = targets {
            return store.unrelate::<R>(source, only);
        }
        let targets = Positions::of(targets);
        store.unrelate_where::<R>(source, |own| targets.find(own).is_some())
    }

    fn play(&self, store: &mut Store, source: Entity, value: ErasedSlice) -> Result<()> {
        match value.key().is(TypeKey::of::<R>()) {
            true if is_many::<R>() => store.relate::<R>(source, value.read()).map(drop),
            true => store.put(source, value),
            false => store.unrelate::<R>(source, value.read::<Sources<R>>().source).map(drop),
        }
    }

    fn refuse_cycle(&self, store: &Store, source: Entity, value: ErasedSlice) -> Result<()> {
        if !R::HIERARCHY || !value.key().is(TypeKey::of::<R>()) {
            return Ok(());
        }
        let target = value.read::<R>().target();
        match store.types().find(value.key()).zip(store.types().find(self.sources_key())) {
            Some(sides) => store.check_ancestry::<R>(sides, (source, target), |_| false),
            // This is the world's first link of the relation.
            None if source == target => {
                Err(Error::RelationCycle { relation: R::stable_name(), source, target })
            }
            None => Ok(()),
        }
    }

    fn each_source(
        &self,
        store: &Store,
        sides: Sides,
        target: Entity,
        visit: &mut dyn FnMut(Entity),
    ) {
        listed(store.list::<R>(sides.sources, target)).for_each(visit);
    }

    #[cfg(feature = "replication")]
    fn reorder(&self, store: &mut Store, index: TypeIndex, target: Entity, order: ErasedSlice) {
        let order = Vec::from_iter(order.iter().map(ErasedSlice::read));
        store.reorder::<R>(index, target, &super::list::order_of::<R>(&order));
    }

    fn detach_from_prefabs(&self, store: &mut Store, sides: Sides, instances: &[Entity]) {
        for &instance in instances.iter().filter(|_| R::HAS_PARTS) {
            let Some(target) = store.targets::<R>(sides.links, instance).next() else { continue };
            if store
                .location_of(target)
                .is_some_and(|row| store.has(row.chunk(), TypeIndex::PREFAB))
            {
                let row = store.location_of(instance).expect("it was just created");
                let mut link = store.raw.value_mut(sides.links, row).expect("it has a target");
                link.map_ids(&mut |named| if named == target { Entity::NULL } else { named });
            }
        }
    }

    fn check(&self, store: &Store, sides: Sides) -> Result<()> {
        store.check_relation::<R>(sides)
    }
}
