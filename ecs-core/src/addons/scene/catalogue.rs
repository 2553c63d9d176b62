//! A world's component and resource types, as a scene names them.

use std::collections::BTreeMap;

use super::node::{Fault, Node};
use super::schema::{Schema, Type, TypeRef};
use crate::error::Result;
use crate::manager::EntityManager;
use crate::map::Map;
use crate::raw::{Descriptor, TypeIndex};
use crate::schema::value::Value;
use crate::systems::is_stand_in;

/// The keys of an entity that are not components.
pub(super) mod key {
    pub(in super::super) const NAME: &str = "name";
    pub(in super::super) const PREFAB: &str = "prefab";
    pub(in super::super) const GROUP: &str = "group";
    pub(in super::super) const SOURCES: &str = "sources";
    pub(in super::super) const PARTS: &str = "parts";
    pub(in super::super) const WITHOUT: &str = "without";
    pub(in super::super) const ENABLED: &str = "enabled";
    pub(in super::super) const ALL: [&str; 7] =
        [NAME, PREFAB, GROUP, SOURCES, PARTS, WITHOUT, ENABLED];
}

/// Finds things by their stable names or, where that is unambiguous, by those without modules.
pub(super) struct Names<T> {
    sort: &'static str,
    /// The call that makes one known.
    register: &'static str,
    full: BTreeMap<String, T>,
    /// The full names that each stands for.
    short: BTreeMap<String, Vec<String>>,
}

/// `game::Slot<game::Sword>` gives `Slot<Sword>`.
pub(super) fn without_modules(name: &str) -> String {
    let (modules, last) = name.rsplit_once("::").unwrap_or(("", name));
    let in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    modules.split("::").map(|piece| piece.trim_end_matches(in_word)).chain([last]).collect()
}

impl<T: Copy> Names<T> {
    fn new(
        sort: &'static str,
        register: &'static str,
        all: impl Iterator<Item = (String, T)>,
    ) -> Self {
        let (full, mut short) = (BTreeMap::from_iter(all), BTreeMap::<_, Vec<_>>::new());
        full.keys()
            .for_each(|name| short.entry(without_modules(name)).or_default().push(name.clone()));
        Self { sort, register, full, short }
    }

    /// A name that begins with `::` is a full one.
    pub(super) fn get(&self, name: &str) -> Option<T> {
        let of_short = || match &**self.short.get(name)? {
            [only] => self.full.get(only),
            _ => None,
        };
        let explicit = || self.full.get(name.strip_prefix("::")?);
        self.full.get(name).or_else(explicit).or_else(of_short).copied()
    }

    pub(super) fn find(&self, node: &Node) -> Result<T, Fault> {
        let name = node.as_name()?;
        if let Some(found) = self.get(name) {
            return Ok(found);
        }
        match self.short.get(name) {
            Some(several) => Err(node.fault(format!(
                "`{name}` may be `{}`; write one of those",
                several.join("` or `")
            ))),
            None => {
                let full = self.full.keys().filter(|_| name.contains("::"));
                let known = self.short.keys().chain(full).map(String::as_str);
                let mut fault = node.unknown(
                    self.sort,
                    known.chain(key::ALL.into_iter().filter(|_| self.sort == "component")),
                );
                fault.problem +=
                    &format!("; if it is a type of yours, call `{}` first", self.register);
                Err(fault)
            }
        }
    }

    /// The shortest name that [`find`](Self::find) takes for it.
    pub(super) fn shortest(&self, full: &str) -> Node {
        let short = without_modules(full);
        let is_unique = self.short.get(&short).is_some_and(|all| all.len() == 1);
        let name = if is_unique { &short } else { full };
        Node::text(if key::ALL.contains(&name) { format!("::{full}") } else { name.to_owned() })
    }
}

/// How the values of a component, or the elements of a buffer, are written.
pub(super) struct Described {
    pub(super) name: String,
    pub(super) of: TypeRef,
    /// The type's `Default`, if it has one.
    pub(super) default: Option<Value>,
}

pub(super) struct Catalogue {
    pub(super) components: Names<TypeIndex>,
    /// By their slots.
    pub(super) resources: Names<usize>,
    pub(super) schema: Schema,
    pub(super) described: Map<TypeIndex, Described>,
}

impl Catalogue {
    pub(super) fn of(world: &EntityManager) -> Self {
        let (types, resources) = (world.store.types(), &world.resources);
        let components = types.indices().filter(|&index| !is_stand_in(&types[index].name));
        let state =
            resources.by_name.iter().filter(|(_, slot)| resources.slots[**slot].state.is_some());
        Self {
            components: Names::new(
                "component",
                "register_components",
                components.map(|own| (types[own].name.clone(), own)),
            ),
            resources: Names::new(
                "resource",
                "register_resource",
                state.map(|(name, &slot)| (name.clone(), slot)),
            ),
            schema: Schema::default(),
            described: Map::default(),
        }
    }

    /// Adds the type to `described`. This runs its `Default`.
    pub(super) fn describe(&mut self, world: &EntityManager, index: TypeIndex) -> Result<()> {
        if !self.described.contains_key(&index) {
            let described = self.describe_new(world, &world.store.types()[index])?;
            self.described.insert(index, described);
        }
        Ok(())
    }

    fn describe_new(
        &mut self,
        world: &EntityManager,
        descriptor: &Descriptor,
    ) -> Result<Described> {
        let name = descriptor.name.clone();
        if !descriptor.key.is_managed {
            let default = descriptor.key.default_state.map(|default| default());
            let default = default.and_then(|boxed| boxed.downcast().ok()).map(|value| *value);
            return Ok(Described {
                name,
                of: self.schema.add_table(&descriptor.packing.table),
                default,
            });
        }
        let default = descriptor.blank_managed().ok();
        let codec = match world.codecs.of(descriptor.key) {
            // A type that is not state can only be its `Default`, so it is written like a tag.
            Err(_) if default.is_some() => {
                return Ok(Described {
                    name,
                    of: self.schema.add(Type::Struct(Vec::new())),
                    default: None,
                });
            }
            codec => codec?,
        };
        let of = match codec.form() {
            Some(form) => self.schema.add_form(form),
            None => self.schema.add(Type::Bytes(None)),
        };
        Ok(Described {
            name,
            of,
            default: default.map(|default| codec.encode(&*default())).transpose()?,
        })
    }
}
