//! What relations add to a scene (G16): parts of prefabs, the order of sources, and what to refuse
//! before anything is created.

use super::catalogue::{Names, without_modules};
use super::expansion::lookup;
use super::node::{Fault, Node};
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{Descriptor, FieldType, TypeIndex, TypeKey, TypeKeys};
use crate::schema::value::Value;
use crate::storage::Store;

/// The name of the first field of a link or of a list's element, which is the entity at the other end.
pub(super) fn end_field(descriptor: &Descriptor) -> &str {
    let FieldType::Struct(fields) = &descriptor.packing.table else { return "" };
    fields.first().map_or("", |first| &first.name)
}

/// The other end of a link or of a list's element, unless that is null.
pub(super) fn other_end(descriptor: &Descriptor, value: &Value) -> Option<Entity> {
    match value.field(end_field(descriptor))? {
        &Value::Entity(entity) if !entity.is_null() => Some(entity),
        _ => None,
    }
}

/// The name of the target, if this component makes its entity a part of that. A mistake in it is
/// reported when it is converted.
pub(super) fn owner_in<'s>(
    store: &Store,
    types: &Names<TypeIndex>,
    (name, link): &'s (Node, Node),
) -> Option<&'s str> {
    let descriptor = &store.types()[types.get(name.as_name().ok()?)?];
    descriptor.key.relation.filter(|side| side.has_parts && !side.is_reverse)?;
    let link = link.inside_name(|name| name == without_modules(&descriptor.name)).unwrap_or(link);
    let target = match link {
        Node::Map(fields) => lookup(fields, end_field(descriptor))?,
        Node::List(fields) => fields.first()?,
        _ => link,
    };
    target.as_name().ok()
}

pub(super) struct Link<'s> {
    pub(super) relation: TypeIndex,
    pub(super) source: Entity,
    pub(super) target: Entity,
    pub(super) node: &'s Node,
}

/// Refuses a source that a target lists, unless one of `links` leads from it to that target.
pub(super) fn refuse_unlinked(store: &Store, listed: &[Link], links: &[Link]) -> Result<(), Fault> {
    let ends = |link: &Link| (link.relation, link.source, link.target);
    let linked =
        Map::from_iter(links.iter().filter(|_| !listed.is_empty()).map(|own| (ends(own), ())));
    let Some(unlinked) = listed.iter().find(|own| !linked.contains_key(&ends(own))) else {
        return Ok(());
    };
    let relation = without_modules(&store.types()[unlinked.relation].name);
    Err(unlinked.node.fault(format!(
        "it is among an entity's sources, but has no `{relation}` that leads there; \
         give it one, or take it out of the list"
    )))
}

/// Refuses a cycle in a hierarchy. No entity of the world links to one of the scene's, so a cycle
/// would be among these links alone.
pub(super) fn refuse_cycles(store: &Store, links: &[Link]) -> Result<(), Fault> {
    let is_hierarchy = |link: &&Link| {
        store.types()[link.relation].key.relation.is_some_and(|own| own.is_hierarchy)
    };
    let links = links.iter().filter(is_hierarchy);
    let by_source = Map::from_iter(links.clone().map(|own| ((own.relation, own.source), own)));
    // Each walk towards a root ends where an earlier one has been.
    let mut walk_that_met = Map::default();
    for (walk, first) in links.enumerate() {
        let mut next = Some(first);
        while let Some(link) = next {
            next = match walk_that_met.insert((link.relation, link.source), walk) {
                Some(earlier) if earlier == walk => {
                    return Err(link.node.fault("this link makes an entity its own ancestor"));
                }
                Some(_) => None,
                None => by_source.get(&(link.relation, link.target)).copied(),
            };
        }
    }
    Ok(())
}

/// The sources of one target in one relation.
pub(super) struct SourceList<'s> {
    pub(super) target: Entity,
    /// That of the list's own type.
    pub(super) key: &'static TypeKey,
    pub(super) sources: Vec<Entity>,
    /// The first link to the target.
    pub(super) node: &'s Node,
}

/// In the order of the links.
pub(super) fn source_lists<'s>(store: &Store, links: &[Link<'s>]) -> Vec<SourceList<'s>> {
    let (mut lists, mut places) = (Vec::new(), Map::default());
    for &Link { relation, source, target, node } in links {
        let place = *places.entry((relation, target)).or_insert_with(|| {
            let side = store.types()[relation].key.relation.expect("a link is a relation's");
            lists.push(SourceList { target, key: (side.other)(), sources: Vec::new(), node });
            lists.len() - 1
        });
        if lists[place].sources.last() != Some(&source) {
            lists[place].sources.push(source);
        }
    }
    lists
}

/// The types that a living entity has.
pub(super) fn types_of(store: &Store, entity: Entity) -> TypeKeys {
    let types = store.location_of(entity).map(|row| store.archetype_of_chunk(row.chunk()).types());
    types.into_iter().flatten().map(|index| store.types()[index].key).collect()
}
