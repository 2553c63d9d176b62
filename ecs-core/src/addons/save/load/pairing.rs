//! Which of the world's systems and mods each saved one is.

use std::collections::VecDeque;

use super::loader::Loader;
use crate::addons::restore::ModSwitch;
use crate::addons::save::world_record::SystemRecord;
use crate::error::{Error, Result};
use crate::map::Map;
use crate::schema::value::Value;
use crate::systems::{Body, Creator, Entry, Systems, World};

/// For the index of each of the world's systems that is paired, the saved one's number.
pub(super) fn numbers_by_index(indices: &[Option<usize>]) -> Map<usize, usize> {
    indices.iter().zip(0..).filter_map(|(&index, number)| Some((index?, number))).collect()
}

impl Loader<'_> {
    /// What the options call a saved system: the path of its type if they mention that.
    pub(super) fn name_in_options<'r>(&self, saved: &'r SystemRecord) -> &'r str {
        if self.options.mentions(&saved.path) { &saved.path } else { &saved.name }
    }

    /// `None` if it is discarded.
    fn wanted_name(&self, saved: &SystemRecord) -> Option<String> {
        self.options.name_now(self.name_in_options(saved))
    }

    /// For each saved system, the index of the world's.
    ///
    /// Systems go by name, so one may move to another module. Namesakes go by the paths of their
    /// types (F8), and those of one type pair up in the order of their creation.
    pub(super) fn pair_systems(&self, systems: &Systems) -> Vec<Option<usize>> {
        let records = &self.contents.state.systems;
        let wanted = Vec::from_iter(records.iter().map(|saved| self.wanted_name(saved)));
        let mut indices = self.pair_survivors(systems, &wanted);
        let paired = numbers_by_index(&indices);
        let mut unpaired = VecDeque::from_iter(
            systems.stateful().filter(|(index, ..)| !paired.contains_key(index)),
        );

        type Test = fn(&SystemRecord, &Body) -> bool;
        let by_path: Test = |saved, own| saved.path == own.system.type_path();
        // Format 1 has no paths, so there the names of the fields must do.
        let by_fields: Test = |saved, own| {
            let Value::Struct(fields) = &saved.fields else { return false };
            let has = |name: &str| own.state().any(|(own, _)| own == name);
            saved.path.is_empty() && !fields.is_empty() && fields.iter().all(|(name, _)| has(name))
        };
        let by_order: Test = |saved, _| saved.path.is_empty();
        for test in [Some(by_path), Some(by_fields), Some(by_order), None] {
            for (number, saved) in records.iter().enumerate() {
                let (None, Some(name)) = (indices[number], &wanted[number]) else { continue };
                let is_named = |entry: &Entry, body: &Body| {
                    *entry.name == **name || body.system.type_path() == name
                };
                let mut named =
                    (0..unpaired.len()).filter(|&at| is_named(unpaired[at].1, unpaired[at].2));
                let found = match test {
                    Some(test) => named.find(|&at| test(saved, unpaired[at].2)),
                    // Its type has moved. That is clear only if no other type could be meant.
                    None => named.next().filter(|&first| {
                        let path = unpaired[first].2.system.type_path();
                        let is_rival = |other: usize| {
                            indices[other].is_none()
                                && wanted[other].as_ref() == Some(name)
                                && records[other].path != saved.path
                        };
                        named.all(|at| unpaired[at].2.system.type_path() == path)
                            && !(0..records.len()).any(is_rival)
                    }),
                };
                indices[number] = found.and_then(|at| unpaired.remove(at)).map(|(index, ..)| index);
            }
        }
        indices
    }

    /// Pairs what is left of the namesakes of which the saved game had destroyed some. Closures, and
    /// one function with different settings, share a path, so their order alone would keep the wrong ones.
    fn pair_survivors(&self, systems: &Systems, wanted: &[Option<String>]) -> Vec<Option<usize>> {
        let records = &self.contents.state.systems;
        let mut indices = vec![None; records.len()];
        for (name, path) in self.destroyed() {
            let is_survivor = |&number: &usize| {
                wanted[number].as_ref() == Some(&name) && records[number].path == path
            };
            let pair = |number: usize| {
                let saved = &records[number];
                let found = systems.stateful().find(|&(_, entry, body)| {
                    (&*entry.name, body.system.type_path()) == (&name, &path)
                        && [saved.origin, entry.status.creator] == [Creator::SetUp; 2]
                        && saved.ordinal == entry.status.ordinal
                });
                Some((number, found?.0))
            };
            let pairs =
                (0..records.len()).filter(is_survivor).map(pair).collect::<Option<Vec<_>>>();
            let keeps_order = |pairs: &Vec<(_, usize)>| pairs.is_sorted_by(|a, b| a.1 < b.1);
            for (number, index) in pairs.filter(keeps_order).into_iter().flatten() {
                indices[number] = Some(index);
            }
        }
        indices
    }

    /// The saved systems that the world lacks and that are not discarded, with their present names.
    pub(super) fn missing_systems(
        &self,
        indices: &[Option<usize>],
    ) -> impl Iterator<Item = (&SystemRecord, String)> {
        let unpaired =
            self.contents.state.systems.iter().zip(indices).filter(|(_, at)| at.is_none());
        unpaired.filter_map(|(saved, _)| Some((saved, self.wanted_name(saved)?)))
    }

    /// Refuses a missing system whose loss would change the game. One that has become local is not
    /// missing.
    pub(super) fn refuse_missing_systems(
        &self,
        systems: &Systems,
        indices: &[Option<usize>],
    ) -> Result<()> {
        for (saved, ref name) in self.missing_systems(indices) {
            let is_it = |(_, entry, body): (_, &Entry, &Body)| {
                let is_same_type = saved.path.is_empty() || saved.path == body.system.type_path();
                entry.is_local && *entry.name == **name && is_same_type
            };
            if systems.existing().any(is_it) {
                continue;
            }
            let is_destroyed_here = systems.destroyed.iter().any(|(own, _)| own == name);
            let has_state = !saved.waiting.is_empty() || !self.holds_nothing(&saved.fields);
            if has_state || is_destroyed_here || saved.origin != Creator::SetUp {
                let has_namesake = systems.stateful().any(|(_, entry, _)| *entry.name == **name);
                let is_by_path = has_namesake && !saved.path.is_empty();
                return Err(Error::unknown("system", if is_by_path { &saved.path } else { name }));
            }
        }
        Ok(())
    }

    /// The systems that the saved game had destroyed, by their present names.
    pub(super) fn destroyed(&self) -> Vec<(String, String)> {
        let renamed =
            |(name, path): &(String, String)| Some((self.options.name_now(name)?, path.clone()));
        self.contents.state.destroyed.iter().filter_map(renamed).collect()
    }

    /// The indices of the systems that the saved game had destroyed, or had not created yet.
    pub(super) fn surplus_systems(&self, world: &World) -> Vec<usize> {
        let systems = &world.systems;
        let (indices, destroyed) = (self.pair_systems(systems), self.destroyed());
        let is_destroyed = |entry: &Entry, body: &Body| {
            let namesakes = || systems.stateful().filter(|(_, other, _)| other.name == entry.name);
            destroyed.iter().filter(|(name, _)| **name == *entry.name).any(|(_, path)| {
                let has_moved = namesakes().all(|(.., other)| other.system.type_path() != path);
                has_moved || body.system.type_path() == path
            })
        };
        let paired = numbers_by_index(&indices);
        let unpaired = systems.stateful().filter(|(index, ..)| !paired.contains_key(index));
        let surplus = unpaired.filter(|(_, entry, body)| {
            entry.status.creator == Creator::Game
                || is_destroyed(entry, body)
                || world.is_registered_system(&entry.name, body.system.type_path())
        });
        surplus.map(|(index, ..)| index).collect()
    }

    /// Whether it has only job handles and queries without filters, so that dropping it loses nothing.
    pub(super) fn holds_nothing(&self, saved: &Value) -> bool {
        match saved {
            Value::Struct(fields) => fields.iter().all(|(_, field)| self.holds_nothing(field)),
            Value::Optional(Some(inner)) => self.holds_nothing(inner),
            &Value::Reference(number) => {
                let referent = self.contents.state.referents.get(number as usize);
                referent.and_then(|referent| referent.query.as_ref()).is_some_and(|query| {
                    query.changed_filter.is_empty()
                        && query.shared_filter.is_empty()
                        && !query.order_filter
                })
            }
            _ => false,
        }
    }

    /// The saved mods, all of which the world must have unless they are discarded (F6).
    pub(super) fn mods(&self, world: &World) -> Result<Vec<ModSwitch>> {
        let (present, mut switches) = (ModSwitch::all_of(world), Vec::new());
        for saved in &self.contents.state.mods {
            let Some(name) = self.options.name_now(&saved.name) else { continue };
            if present.iter().all(|own| own.name != name) {
                return Err(Error::SavedWithMod { name });
            }
            switches.push(ModSwitch { name, is_on: saved.is_on });
        }
        Ok(switches)
    }
}
