//! Loading a scene. Every value is converted and checked first, with the ids that its entities will
//! get, and only then is anything created.

use std::collections::BTreeMap;

use super::catalogue::{Catalogue, Described, key, without_modules};
use super::commit::{NewEntity, NewResource, Prepared};
use super::expansion::{Expansion, lookup, mixed_parts};
use super::limits::{BYTES_PER_VALUE, Budget, MOST_VALUES};
use super::node::{Fault, Node, quoted};
use super::read_value::{ValueReader, weight};
use super::relations::{
    Link, SourceList, end_field, other_end, refuse_cycles, refuse_unlinked, source_lists, types_of,
};
use super::scope::SceneScope;
use super::write::row_of;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::map::Map;
use crate::raw::{ErasedSlice, ErasedVec, Shape, TypeIndex, TypeKeys};
use crate::schema::state::metered;
use crate::schema::value::Value;
use crate::storage::{BundleValues, LinkedEntityGroup, Prefab};

/// What an entity is to have of one type.
#[derive(Clone)]
pub(super) struct Component<'s> {
    pub(super) index: TypeIndex,
    /// A buffer's is the list of its elements.
    pub(super) value: Value,
    is_enabled: bool,
    /// Where it was last set.
    pub(super) node: &'s Node,
}

pub(super) struct Loader<'a, 's> {
    world: &'a mut EntityManager,
    expansion: &'a Expansion<'s>,
    outside: &'a BTreeMap<String, Entity>,
    /// By the places of the planned entities.
    ids: &'a [Entity],
    catalogue: Catalogue,
    archetypes: Vec<TypeKeys>,
    links: Vec<Link<'s>>,
    /// The links that the lists under `sources` call for.
    listed: Vec<Link<'s>>,
    /// For a target and the type of its list, the place of each source that the scene lists there.
    orders: Map<(Entity, TypeIndex), Map<Entity, usize>>,
    budget: Budget,
}

impl<'a, 's> Loader<'a, 's> {
    pub(super) fn new(
        world: &'a mut EntityManager,
        expansion: &'a Expansion<'s>,
        outside: &'a BTreeMap<String, Entity>,
        ids: &'a [Entity],
        catalogue: Catalogue,
    ) -> Self {
        let (archetypes, links, listed, orders, budget) = Default::default();
        Self {
            world,
            expansion,
            outside,
            ids,
            catalogue,
            archetypes,
            links,
            listed,
            orders,
            budget,
        }
    }

    /// `order` has the planned entities in the order of their creation.
    pub(super) fn prepare(mut self, order: &[usize]) -> Result<Prepared, Fault> {
        let expansion = self.expansion;
        let mut entities = Vec::from_iter(order.iter().map(|_| NewEntity::default()));
        let mut of_originals = Map::<usize, Vec<Component>>::default();
        for &entry in &expansion.order {
            let (node, is_prefab) =
                (expansion.entries[entry].node, expansion.entries[entry].is_prefab);
            let copy =
                |made: usize| Some((self.ids[expansion.planned[made].original?], self.ids[made]));
            let copies = Map::from_iter(expansion.made_by(entry).filter_map(copy));
            for made in expansion.made_by(entry) {
                let planned = &expansion.planned[made];
                let inherited = planned.original.map_or(&[][..], |own| &of_originals[&own]);
                let mut components = self.inherit(node, inherited, &copies)?;
                let nested_in = expansion.entries[entry].nested_in.filter(|_| made == entry);
                self.apply(planned.keys, nested_in, &mut components)?;
                self.order_sources(made, &mut components)?;
                entities[made] = self.pack(node, made, is_prefab, &components)?;
                if planned.has_instances {
                    of_originals.insert(made, components);
                }
            }
        }
        let mut entities =
            Vec::from_iter(order.iter().map(|&made| std::mem::take(&mut entities[made])));
        self.list_sources(order, &mut entities)?;
        Ok(Prepared { entities, resources: self.resources()?, archetypes: self.archetypes })
    }

    /// As `instantiate` does: without cleanup components, and with references among the parts
    /// leading to the copies (ENT-7, ENT-9).
    fn inherit(
        &mut self,
        node: &Node,
        original: &[Component<'s>],
        copies: &Map<Entity, Entity>,
    ) -> Result<Vec<Component<'s>>, Fault> {
        let values = original.iter().map(|own| weight(&own.value)).sum();
        self.budget.spend(values).map_err(|problem| node.fault(problem))?;
        let kept = original.iter().filter(|own| !self.world.store.types()[own.index].cleanup);
        let mut components = Vec::from_iter(kept.cloned());
        let mut to_copy = |named| copies.get(&named).copied().unwrap_or(named);
        components.iter_mut().for_each(|own| own.value.map_ids(&mut to_copy));
        Ok(components)
    }

    /// Applies an entity's own keys to what it has inherited.
    fn apply(
        &mut self,
        keys: &'s [(Node, Node)],
        nested_in: Option<(&'s Node, usize)>,
        components: &mut Vec<Component<'s>>,
    ) -> Result<(), Fault> {
        for name in lookup(keys, key::WITHOUT).map_or(Ok(&[][..]), Node::as_list)? {
            let left_out = components.remove(self.position(name, components)?);
            if self.world.store.types()[left_out.index].key.is_list_of_sources() {
                return Err(name.fault(
                    "an instance gets all of its prefab's parts; use a prefab that lacks them",
                ));
            }
        }
        let mut owner = None;
        if let Some((name, entry)) = nested_in {
            owner = Some((self.settable_type(name)?, self.ids[entry]));
        }
        let mut named = Vec::new();
        for (name, node) in keys {
            if key::ALL.contains(&name.as_name()?) {
                continue;
            }
            let index = self.settable_type(name)?;
            if named.contains(&index) {
                return Err(name.fault("this component is given twice, under two names; keep one"));
            }
            named.push(index);
            let target = owner.filter(|own| own.0 == index).map(|own| own.1);
            self.set(components, (index, node), node, target)?;
        }
        if let (Some((name, _)), Some((index, target))) = (nested_in, owner)
            && !named.contains(&index)
        {
            let no_data = match self.world.store.types()[index].shape {
                Shape::Buffer { .. } => Node::List(vec![Node::Unit]),
                _ => Node::Unit,
            };
            let outcome = self.set(components, (index, name), &no_data, Some(target));
            outcome
                .map_err(|fault| name.fault(format!("in a source's link, {}", fault.problem)))?;
        }
        for (name, flag) in lookup(keys, key::ENABLED).map_or(Ok(&[][..]), Node::as_map)? {
            let place = self.position(name, components)?;
            let descriptor = &self.world.store.types()[components[place].index];
            if !descriptor.enableable {
                return Err(name.fault(Error::NotEnableable { component: descriptor.name.clone() }));
            }
            let &Node::Bool(is_enabled) = flag else {
                return Err(flag.expected("`true` or `false`"));
            };
            components[place].is_enabled = is_enabled;
        }
        Ok(())
    }

    /// Reads `node` over what the entity has of the type. A link leads to `target` unless it says otherwise.
    fn set(
        &mut self,
        components: &mut Vec<Component<'s>>,
        (index, place): (TypeIndex, &'s Node),
        node: &Node,
        target: Option<Entity>,
    ) -> Result<(), Fault> {
        match components.iter_mut().find(|own| own.index == index) {
            Some(own) => {
                (own.value, own.node) = (self.read(node, index, Some(&own.value), target)?, place)
            }
            None => {
                let value = self.read(node, index, None, target)?;
                components.push(Component { index, value, is_enabled: true, node: place });
            }
        }
        Ok(())
    }

    /// Keeps each list under the entity's `sources` as a component, after what it inherits of that list.
    fn order_sources(
        &mut self,
        made: usize,
        components: &mut Vec<Component<'s>>,
    ) -> Result<(), Fault> {
        let (expansion, target) = (self.expansion, self.ids[made]);
        let lists = lookup(expansion.planned[made].keys, key::SOURCES);
        for (name, list) in lists.map_or(Ok(&[][..]), Node::as_map)? {
            let relation = self.settable_type(name)?;
            let Some(side) = self.world.store.types()[relation].key.relation else {
                return Err(name.fault("only a relation has sources; derive `Relation` for it"));
            };
            let mut sources = Vec::new();
            for node in list.as_list()? {
                let source = match expansion.nested_at(node) {
                    Some(_) if expansion.entry_of(made).is_prefab && !side.has_parts => {
                        return Err(node.fault(
                            "an instance would get no copy of this source; \
                             make the relation a `hierarchy`, without `no_parts`",
                        ));
                    }
                    Some(nested) => self.ids[nested],
                    None => self.with_reader(|reader, _| reader.scope.entity(node))?,
                };
                self.listed.push(Link { relation, source, target, node });
                sources.push(Value::Entity(source));
            }
            let index =
                self.world.store.register((side.other)()).map_err(|cause| name.fault(cause))?;
            match components.iter_mut().find(|own| own.index == index) {
                Some(Component { value: Value::List(inherited), .. }) => inherited.extend(sources),
                _ => components.push(Component {
                    index,
                    value: Value::List(sources),
                    is_enabled: true,
                    node: list,
                }),
            }
        }
        Ok(())
    }

    fn position(&self, name: &Node, components: &[Component]) -> Result<usize, Fault> {
        let (index, quoted) = (self.catalogue.components.find(name)?, quoted(name.as_name()?));
        let place = components.iter().position(|own| own.index == index);
        place.ok_or_else(|| name.fault(format!("the entity has no `{quoted}`")))
    }

    fn settable_type(&mut self, name: &Node) -> Result<TypeIndex, Fault> {
        match self.catalogue.components.find(name)? {
            TypeIndex::PREFAB => Err(name.fault("to make a prefab, list it under `prefabs`")),
            TypeIndex::LINKED_ENTITY_GROUP => Err(name.fault("list a group's members in `group`")),
            TypeIndex::CLEANUP_ENTITY => Err(name.fault(Error::ResidueTag)),
            index if self.world.store.types()[index].key.is_list_of_sources() => {
                Err(name.fault("list them under `sources`, by the name of the relation"))
            }
            index => self
                .catalogue
                .describe(self.world, index)
                .map(|()| index)
                .map_err(|own| name.fault(own)),
        }
    }

    fn with_reader<R>(&mut self, read: impl FnOnce(&mut ValueReader, &Catalogue) -> R) -> R {
        let Self { world, expansion, outside, ids, catalogue, archetypes, budget, .. } = self;
        let (store, types) = (&mut world.store, &catalogue.components);
        let scope = &mut SceneScope { store, expansion, outside, ids, types, archetypes };
        read(&mut ValueReader { schema: &catalogue.schema, scope, budget, steps: 0 }, catalogue)
    }

    fn read(
        &mut self,
        node: &Node,
        index: TypeIndex,
        inherited: Option<&Value>,
        target: Option<Entity>,
    ) -> Result<Value, Fault> {
        let descriptor = &self.world.store.types()[index];
        let is_buffer = matches!(descriptor.shape, Shape::Buffer { .. });
        let target = target.map(|target| (end_field(descriptor).to_owned(), Value::Entity(target)));
        self.with_reader(|reader, catalogue| {
            let Described { name, of, default } = &catalogue.described[&index];
            let base = inherited.filter(|_| !is_buffer).or(default.as_ref());
            let linked = target.map(|(field, target)| {
                let mut link = base.cloned().unwrap_or(Value::UNIT);
                link.set_field(&field, target);
                link
            });
            let mut read = |node| reader.whole(node, (name, *of), linked.as_ref().or(base));
            match is_buffer {
                true => node.as_list()?.iter().map(read).collect::<Result<_, _>>().map(Value::List),
                false => read(node),
            }
        })
    }

    fn pack(
        &mut self,
        node: &Node,
        made: usize,
        is_prefab: bool,
        components: &[Component<'s>],
    ) -> Result<NewEntity, Fault> {
        let mut new = NewEntity::default();
        for component in components {
            self.note_relation(self.ids[made], component);
            if self.world.store.types()[component.index].key.is_list_of_sources() {
                continue;
            }
            self.pack_one(component, &mut new.values)
                .map_err(|cause| component.node.fault(cause))?;
            new.disabled.extend((!component.is_enabled).then_some(component.index));
        }
        if is_prefab {
            new.values.push_plain(ErasedSlice::of(&Prefab));
        }
        if let Some(members) = &self.expansion.planned[made].group {
            let group =
                [&made].into_iter().chain(members).map(|&own| LinkedEntityGroup(self.ids[own]));
            new.values.push_plain(ErasedSlice::new(&Vec::from_iter(group)));
        }
        self.world.store.intern_named(&new.values.keys()).map_err(|cause| node.fault(cause))?;
        Ok(new)
    }

    fn pack_one(
        &mut self,
        Component { index, value, .. }: &Component,
        bundle: &mut BundleValues,
    ) -> Result<(), String> {
        let descriptor = &self.world.store.types()[*index];
        let values = match (descriptor.shape, value) {
            (Shape::Buffer { .. }, Value::List(elements)) => elements,
            _ => std::slice::from_ref(value),
        };
        // What is left out of a value takes memory too.
        self.budget.spend(values.len().saturating_mul(descriptor.key.size) / BYTES_PER_VALUE)?;
        if descriptor.key.is_managed {
            let boxed =
                within_budget(&mut self.budget, || match self.world.codecs.of(descriptor.key) {
                    Ok(codec) => codec.decode(value),
                    Err(_) => descriptor.blank_managed().map(|default| default()),
                })?;
            bundle.push_managed(descriptor.key, boxed);
            return Ok(());
        }
        let (packing, mut packed) = (&descriptor.packing, Vec::new());
        for value in values {
            value
                .pack(&packing.table, packing.size, &mut packed)
                .map_err(|cause| cause.to_string())?;
        }
        let unpacked = ErasedVec::unpack(descriptor, &packed, values.len());
        bundle.push_plain(unpacked.map_err(|_| "a field is out of its type's range")?.as_slice());
        Ok(())
    }

    fn note_relation(&mut self, entity: Entity, component: &Component<'s>) {
        let &Component { index, ref value, node, .. } = component;
        let descriptor = &self.world.store.types()[index];
        let Some(side) = descriptor.key.relation else { return };
        let values = if let Value::List(all) = value { all } else { std::slice::from_ref(value) };
        if side.is_reverse {
            let source = |(place, own): (usize, &Value)| {
                if let &Value::Entity(source) = own { Some((source, place)) } else { None }
            };
            self.orders
                .insert((entity, index), values.iter().enumerate().filter_map(source).collect());
        } else {
            let targets = values.iter().filter_map(|link| other_end(descriptor, link));
            self.links.extend(targets.map(|target| Link {
                relation: index,
                source: entity,
                target,
                node,
            }));
        }
    }

    /// Gives each new target its list, so that its order follows the scene and not the ids. It refuses
    /// a cycle, and a target that has no room for its list.
    fn list_sources(&mut self, order: &[usize], entities: &mut [NewEntity]) -> Result<(), Fault> {
        refuse_unlinked(&self.world.store, &self.listed, &self.links)?;
        if self.links.is_empty() {
            return Ok(());
        }
        let places =
            Map::from_iter(order.iter().enumerate().map(|(place, &own)| (self.ids[own], place)));
        self.links.sort_by_key(|link| places[&link.source]);
        refuse_cycles(&self.world.store, &self.links)?;
        self.refuse_mixed_parts(|entity| places.get(&entity).map(|&place| order[place]))?;
        let mut of_living = Map::default();
        for SourceList { target, key, mut sources, node } in
            source_lists(&self.world.store, &self.links)
        {
            let index = self.world.store.register(key).map_err(|cause| node.fault(cause))?;
            let types = if let Some(&place) = places.get(&target) {
                if let Some(listed) = self.orders.get(&(target, index)) {
                    sources.sort_by_key(|source| listed.get(source).unwrap_or(&usize::MAX));
                }
                let field = end_field(&self.world.store.types()[index]);
                let element =
                    |source| Value::Struct(vec![(field.to_owned(), Value::Entity(source))]);
                let value = Value::List(sources.into_iter().map(element).collect());
                let (list, bundle) = (
                    Component { index, value, is_enabled: true, node },
                    &mut entities[place].values,
                );
                self.pack_one(&list, bundle).map_err(|cause| node.fault(cause))?;
                bundle.keys()
            } else {
                let types =
                    of_living.entry(target).or_insert_with(|| types_of(&self.world.store, target));
                if !types.iter().any(|own| own.is(key)) {
                    types.push(key);
                }
                types.clone()
            };
            self.world.store.intern_named(&types).map_err(|cause| node.fault(cause))?;
        }
        Ok(())
    }

    /// Refuses a link that makes a prefab and an entity parts of each other.
    fn refuse_mixed_parts(&self, planned: impl Fn(Entity) -> Option<usize>) -> Result<(), Fault> {
        let store = &self.world.store;
        let entry = |entity| planned(entity).map(|own| self.expansion.entry_of(own));
        for link in &self.links {
            let (relation, source) =
                (&store.types()[link.relation], entry(link.source).expect("it is the scene's"));
            let is_prefab = entry(link.target).map_or_else(
                || {
                    row_of(store, link.target)
                        .is_some_and(|row| store.has(row.chunk(), TypeIndex::PREFAB))
                },
                |target| target.is_prefab,
            );
            if relation.key.relation.is_some_and(|side| side.has_parts)
                && source.is_prefab != is_prefab
            {
                let cause = format!("its `{}`", without_modules(&relation.name));
                return Err(source.node.fault(mixed_parts(&cause, is_prefab)));
            }
        }
        Ok(())
    }

    fn resources(&mut self) -> Result<Vec<NewResource>, Fault> {
        let mut resources = Vec::new();
        for (name, node) in self.expansion.resources {
            let slot = self.catalogue.resources.find(name)?;
            let (stand_in, state) =
                (self.world.resources.slots[slot].stand_in, self.world.resources.slots[slot].state);
            let state = state.expect("only resources that are state are listed");
            if resources.iter().any(|(earlier, _)| *earlier == stand_in) {
                return Err(name.fault("this resource is given twice, under two names; keep one"));
            }
            let default = state.default_state.map(|default| default());
            let default = default.as_ref().and_then(|boxed| boxed.downcast_ref());
            let of = self.catalogue.schema.add_form(state.form);
            let value =
                self.with_reader(|reader, _| reader.whole(node, (name.as_name()?, of), default))?;
            let loaded = within_budget(&mut self.budget, || (state.load)(&value));
            resources.push((stand_in, loaded.map_err(|cause| node.fault(cause))?));
        }
        // Replaced values are dropped in this order, which must not follow the format's.
        resources.sort_by_key(|(stand_in, _)| self.world.store.types()[*stand_in].name_hash);
        Ok(resources)
    }
}

/// Counts the memory of the collections that `load` makes.
fn within_budget<T, E: ToString>(
    budget: &mut Budget,
    load: impl FnOnce() -> Result<T, E>,
) -> Result<T, String> {
    let most = (MOST_VALUES * BYTES_PER_VALUE) as u64;
    let (loaded, used) = metered(most, load);
    budget.spend(usize::try_from(used).unwrap_or(usize::MAX) / BYTES_PER_VALUE)?;
    loaded.map_err(|cause| cause.to_string())
}
