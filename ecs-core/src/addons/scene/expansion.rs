//! Which entities a scene makes: those that it lists, and each instance's copies of its prefab's parts.
//!
//! This needs no world and converts no value, so a scene that is too large is refused early.

use std::collections::HashMap;
use std::ops::Range;

use super::catalogue::key;
use super::limits::{BYTES_PER_VALUE, Budget, MOST_DEPTH, MOST_ENTITIES};
use super::node::{Fault, NONE, Node, quoted};
use crate::map::Map;

pub(super) const PREFABS: &str = "prefabs";
pub(super) const ENTITIES: &str = "entities";
pub(super) const RESOURCES: &str = "resources";

/// An entity or a prefab that the scene lists.
pub(super) struct Entry<'s> {
    pub(super) node: &'s Node,
    pub(super) is_prefab: bool,
    /// If it is written among another entry's `sources`: the relation's name, and that entry.
    pub(super) nested_in: Option<(&'s Node, usize)>,
    /// Its copies of its prefab's parts, among the [`Planned`].
    pub(super) parts: Range<usize>,
    progress: Progress,
}

#[derive(Clone, Copy)]
enum Progress {
    Waiting,
    Expanding,
    /// With the length of the longest chain of prefabs beneath it.
    Expanded(usize),
}

/// An entity that the scene makes. The entries come first, at their own places.
#[derive(Default)]
pub(super) struct Planned<'s> {
    entry: usize,
    /// What it is an instance of.
    pub(super) original: Option<usize>,
    pub(super) has_instances: bool,
    /// The other members of its linked group, if it has one.
    pub(super) group: Option<Vec<usize>>,
    /// The prefabs that a relation makes parts of it.
    sources: Vec<usize>,
    /// The components that it sets, beside the other keys of an entry.
    pub(super) keys: &'s [(Node, Node)],
    name: Option<String>,
    /// Its values as written, with those that it inherits.
    weight: usize,
}

#[derive(Default)]
pub(super) struct Expansion<'s> {
    pub(super) entries: Vec<Entry<'s>>,
    pub(super) planned: Vec<Planned<'s>>,
    /// The entries, each after all that it copies from.
    pub(super) order: Vec<usize>,
    /// Its keys come from a file, so it has the standard hasher, which they cannot be chosen to defeat.
    pub(super) by_name: HashMap<String, usize>,
    /// The nested entries, by the addresses of their nodes.
    nested: Map<*const Node, usize>,
    pub(super) resources: &'s [(Node, Node)],
    budget: Budget,
}

pub(super) fn lookup<'s>(keys: &'s [(Node, Node)], wanted: &str) -> Option<&'s Node> {
    keys.iter().find(|(key, _)| matches!(key, Node::Text(own) if own == wanted)).map(|own| &own.1)
}

/// Why a prefab and an entity cannot be parts of each other. `cause` would make them so.
pub(super) fn mixed_parts(cause: &str, is_owner_a_prefab: bool) -> String {
    match is_owner_a_prefab {
        true => format!(
            "{cause} makes an entity a part of a prefab, so each later instance would get a copy of it; \
             make it a prefab too, or a part of an instance"
        ),
        false => format!(
            "{cause} makes a prefab a part of an entity, where it would never appear; \
             give that entity an instance of it, with `prefab`"
        ),
    }
}

impl<'s> Expansion<'s> {
    /// `owner_in` gives the name of the entity that a component makes its own entity a part of.
    pub(super) fn of(
        root: &'s Node,
        owner_in: impl Fn(&'s (Node, Node)) -> Option<&'s str>,
    ) -> Result<Self, Fault> {
        let root = root.inside_name(|name| name == "Scene").unwrap_or(root);
        let (mut new, sections) = (Self::default(), root.as_map()?);
        for (section, _) in sections {
            let known = [PREFABS, ENTITIES, RESOURCES];
            if !known.contains(&section.as_name()?) {
                return Err(section.unknown("section", known));
            }
        }
        new.resources = lookup(sections, RESOURCES).map_or(Ok(&[][..]), Node::as_map)?;
        for section in [PREFABS, ENTITIES] {
            for node in lookup(sections, section).map_or(Ok(&[][..]), Node::as_list)? {
                new.add_entry(node, section == PREFABS, None)?;
            }
        }
        (0..new.entries.len()).try_for_each(|entry| new.resolve_names(entry))?;
        for prefab in 0..new.entries.partition_point(|entry| entry.is_prefab) {
            if let Some((_, owner)) = new.entries[prefab].nested_in {
                new.planned[owner].sources.push(prefab);
            }
            for name in new.planned[prefab].keys.iter().filter_map(&owner_in) {
                // What belongs to an instance's part is copied whenever that instance is.
                let instances =
                    name.match_indices('/').take(MOST_DEPTH).map(|(end, _)| &name[..end]);
                if let Some(&owner) =
                    instances.chain([name]).filter_map(|own| new.by_name.get(own)).last()
                {
                    new.planned[owner].sources.push(prefab);
                }
            }
        }
        (0..new.entries.len()).try_for_each(|entry| new.expand(entry, 0).map(drop))?;
        (0..new.order.len()).try_for_each(|place| new.complete(new.order[place]))?;
        Ok(new)
    }

    /// The entry itself, and then its parts.
    pub(super) fn made_by(&self, entry: usize) -> impl Iterator<Item = usize> + use<> {
        [entry].into_iter().chain(self.entries[entry].parts.clone())
    }

    /// The entry that is written at this node of a list of sources, unless the node is only a name.
    pub(super) fn nested_at(&self, node: &Node) -> Option<usize> {
        self.nested.get(&std::ptr::from_ref(node)).copied()
    }

    /// The entry that is, or that copies, this planned entity.
    pub(super) fn entry_of(&self, planned: usize) -> &Entry<'s> {
        &self.entries[self.planned[planned].entry]
    }

    fn plan(&mut self, new: Planned<'s>, node: &Node) -> Result<(), Fault> {
        if self.planned.len() == MOST_ENTITIES {
            let problem =
                format!("the scene makes more than {MOST_ENTITIES} entities; split it up");
            return Err(node.fault(problem));
        }
        self.planned.push(new);
        Ok(())
    }

    /// Adds an entry, and then those that are nested in it. The limit on a text's depth bounds that.
    fn add_entry(
        &mut self,
        node: &'s Node,
        is_prefab: bool,
        nested_in: Option<(&'s Node, usize)>,
    ) -> Result<(), Fault> {
        let (entry, keys) = (self.entries.len(), node.as_map()?);
        self.plan(Planned { entry, keys, ..Planned::default() }, node)?;
        let progress = Progress::Waiting;
        self.entries.push(Entry { node, is_prefab, nested_in, parts: 0..0, progress });
        match lookup(keys, key::NAME) {
            Some(name) if name.is_none() => {
                return Err(name.fault(format!("`{NONE}` means no entity; choose another name")));
            }
            Some(name) => self.give_name(entry, name.as_name()?.to_owned(), name)?,
            None => {}
        }
        for (relation, sources) in lookup(keys, key::SOURCES).map_or(Ok(&[][..]), Node::as_map)? {
            for source in sources.as_list()?.iter().filter(|own| !matches!(own, Node::Text(_))) {
                self.nested.insert(source, self.entries.len());
                self.add_entry(source, is_prefab, Some((relation, entry)))?;
            }
        }
        Ok(())
    }

    fn give_name(&mut self, planned: usize, name: String, node: &Node) -> Result<(), Fault> {
        if self.by_name.insert(name.clone(), planned).is_some() {
            return Err(
                node.fault(format!("two entities are named `{}`; rename one", quoted(&name)))
            );
        }
        self.planned[planned].name = Some(name);
        Ok(())
    }

    /// Finds the entry's prefab and its group. Only entries have names so far.
    fn resolve_names(&mut self, entry: usize) -> Result<(), Fault> {
        let keys = self.planned[entry].keys;
        let find = |name: &Node, sort, is_allowed: &dyn Fn(usize) -> bool| {
            let found = self.by_name.get(name.as_name()?).copied().filter(|&own| is_allowed(own));
            let known = self.by_name.iter().filter(|(_, own)| is_allowed(**own));
            found.ok_or_else(|| name.unknown(sort, known.map(|(name, _)| name.as_str())))
        };
        let prefab = lookup(keys, key::PREFAB);
        let original = prefab.map(|name| find(name, "prefab", &|own| self.entries[own].is_prefab));
        let group = lookup(keys, key::GROUP).map(|group| {
            let mut listed = Map::from_iter([(entry, ())]);
            let is_prefab = self.entries[entry].is_prefab;
            let member = |name| match find(name, "listed entity", &|_| true)? {
                member if self.entries[member].is_prefab != is_prefab => {
                    Err(name.fault(mixed_parts("this group", is_prefab)))
                }
                member if listed.insert(member, ()).is_none() => Ok(member),
                _ => Err(name.fault("it is in the group already")),
            };
            group.as_list()?.iter().map(member).collect()
        });
        (self.planned[entry].original, self.planned[entry].group) =
            (original.transpose()?, group.transpose()?);
        Ok(())
    }

    /// Copies the parts of the entry's prefab: its group and its sources, theirs and so on, breadth first (ENT-8).
    /// Gives the length of the longest chain of prefabs beneath it.
    fn expand(&mut self, entry: usize, depth: usize) -> Result<usize, Fault> {
        let node =
            lookup(self.planned[entry].keys, key::PREFAB).unwrap_or(self.entries[entry].node);
        let too_deep =
            || node.fault(format!("prefabs are nested more than {MOST_DEPTH} deep; flatten them"));
        match self.entries[entry].progress {
            Progress::Expanded(height) => return Ok(height),
            Progress::Expanding => {
                return Err(node.fault("this prefab contains an instance of itself"));
            }
            Progress::Waiting if depth > MOST_DEPTH => return Err(too_deep()),
            Progress::Waiting => self.entries[entry].progress = Progress::Expanding,
        }
        let mut originals = Vec::from_iter(self.planned[entry].original);
        let mut places = Map::from_iter(originals.iter().map(|&prefab| (prefab, 0)));
        let (mut next, mut height) = (0, 0);
        while let Some(&original) = originals.get(next) {
            next += 1;
            height = height.max(1 + self.expand(self.planned[original].entry, depth + 1)?);
            self.planned[original].has_instances = true;
            let Planned { group, sources, .. } = &self.planned[original];
            let group = group.as_deref().unwrap_or_default();
            self.budget
                .spend(group.len() + sources.len())
                .map_err(|problem| node.fault(problem))?;
            for &member in group.iter().chain(sources) {
                places.entry(member).or_insert_with(|| {
                    originals.push(member);
                    originals.len() - 1
                });
            }
        }
        if height > MOST_DEPTH {
            return Err(too_deep());
        }
        let first_part = self.planned.len();
        let copy_of = |original: &usize| {
            places[original].checked_sub(1).map_or(entry, |own| first_part + own)
        };
        for (place, &original) in originals.iter().enumerate() {
            let group = self.planned[original]
                .group
                .as_ref()
                .map(|own| Vec::from_iter(own.iter().map(copy_of)));
            let sources = Vec::from_iter(self.planned[original].sources.iter().map(copy_of));
            if place > 0 {
                let original = Some(original);
                self.plan(Planned { entry, original, group, sources, ..Planned::default() }, node)?;
                continue;
            }
            let root = &mut self.planned[entry];
            root.sources.splice(..0, sources);
            if let Some(inherited) = group {
                root.group.get_or_insert_default().splice(..0, inherited);
            }
        }
        self.entries[entry].parts = first_part..self.planned.len();
        self.entries[entry].progress = Progress::Expanded(height);
        self.order.push(entry);
        Ok(height)
    }

    /// Names the entry's parts, gives them their overrides, and counts all their values.
    fn complete(&mut self, entry: usize) -> Result<(), Fault> {
        let (node, parts) = (self.entries[entry].node, self.entries[entry].parts.clone());
        let overrides =
            lookup(self.planned[entry].keys, key::PARTS).map_or(Ok(&[][..]), Node::as_map)?;
        let (name, mut by_part_name) = (self.planned[entry].name.clone(), HashMap::new());
        for part in parts.filter(|_| name.is_some() || !overrides.is_empty()) {
            let Some(part_name) = self.part_name(entry, part).map(str::to_owned) else { continue };
            let bytes = part_name.len() + name.as_ref().map_or(0, String::len);
            self.budget.spend(bytes / BYTES_PER_VALUE).map_err(|problem| node.fault(problem))?;
            if let Some(name) = &name {
                self.give_name(part, format!("{name}/{part_name}"), node)?;
            }
            by_part_name.insert(part_name, part);
        }
        for (part_name, keys) in overrides {
            let unknown = || part_name.unknown("part", by_part_name.keys().map(String::as_str));
            let (&part, keys) =
                (by_part_name.get(part_name.as_name()?).ok_or_else(unknown)?, keys.as_map()?);
            let mut of_entries =
                [key::NAME, key::PREFAB, key::GROUP, key::SOURCES, key::PARTS].into_iter();
            if let Some(misplaced) = of_entries.find_map(|key| lookup(keys, key)) {
                return Err(
                    misplaced.fault("a part takes only components, `without` and `enabled`")
                );
            }
            self.planned[part].keys = keys;
        }
        for made in self.made_by(entry) {
            let Planned { original, keys, .. } = self.planned[made];
            let is_value =
                |(key, _): &&(Node, _)| !key.as_name().is_ok_and(|own| key::ALL.contains(&own));
            let own: usize = keys.iter().filter(is_value).map(|(_, value)| value.weight()).sum();
            self.planned[made].weight = own + original.map_or(0, |own| self.planned[own].weight);
            self.budget.spend(self.planned[made].weight).map_err(|problem| node.fault(problem))?;
        }
        Ok(())
    }

    /// The name of the part's original. A part that the prefab has inherited is `tail`, not `wolf/tail`.
    fn part_name(&self, entry: usize, part: usize) -> Option<&str> {
        let original = &self.planned[self.planned[part].original.expect("a part is a copy")];
        let name = original.name.as_deref()?;
        let inherited_by = self.planned[entry].original.filter(|&prefab| prefab == original.entry);
        let prefix = inherited_by.and_then(|prefab| self.planned[prefab].name.as_ref());
        Some(&name[prefix.map_or(0, |prefix| prefix.len() + 1)..])
    }
}
