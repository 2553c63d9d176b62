//! What the names in a scene's values stand for while it is loaded.

use std::collections::BTreeMap;

use super::catalogue::Names;
use super::expansion::Expansion;
use super::node::{Fault, Node};
use super::read_value::Scope;
use super::write::row_of;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::raw::{TypeIndex, TypeKeys};
use crate::storage::Store;

pub(super) struct SceneScope<'a> {
    pub(super) store: &'a mut Store,
    pub(super) expansion: &'a Expansion<'a>,
    pub(super) outside: &'a BTreeMap<String, Entity>,
    pub(super) ids: &'a [Entity],
    pub(super) types: &'a Names<TypeIndex>,
    pub(super) archetypes: &'a mut Vec<TypeKeys>,
}

impl Scope for SceneScope<'_> {
    fn entity(&mut self, node: &Node) -> Result<Entity, Fault> {
        let (name, own) = (node.as_name()?, &self.expansion.by_name);
        match (own.get(name), self.outside.get(name)) {
            (Some(&planned), _) => Ok(self.ids[planned]),
            (_, Some(&bound)) if row_of(self.store, bound).is_some() => Ok(bound),
            (_, Some(&bound)) => Err(node.fault(Error::not_alive(bound))),
            _ => {
                Err(node
                    .unknown("entity", own.keys().chain(self.outside.keys()).map(String::as_str)))
            }
        }
    }

    fn archetype(&mut self, node: &Node) -> Result<EntityArchetype, Fault> {
        let key = |name| Ok(self.store.types()[self.types.find(name)?].key);
        let keys = node.as_list()?.iter().map(key).collect::<Result<TypeKeys, _>>()?;
        let id = self.store.intern_named(&keys).map_err(|cause| node.fault(cause))?;
        self.archetypes.push(keys);
        Ok(self.store.archetype_handle(id))
    }
}
