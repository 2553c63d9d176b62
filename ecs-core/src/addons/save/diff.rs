//! Where two saves differ.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use super::Save;
use super::budget::Budget;
use super::contents::{ArchetypeEntry, ChunkEntry};
use super::difference::{Difference, DifferenceSubject as Subject};
use super::world_record::WorldRecord;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::schema::state::State;
use crate::schema::value::{Malformed, Value};

impl Save {
    /// The first `most` differences from another save: of entities by index, then of resources and
    /// systems (first those that only one has), and last of order and versions. There are none only if the bytes are equal.
    ///
    /// To find where two worlds have parted, save both at the first frame whose hashes differ.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// #[derive(Component, Clone, Copy)]
    /// #[component(name = "game::Health")]
    /// struct Health { now: u32, most: u32 }
    ///
    /// let (mut ours, mut theirs) = (World::new(), World::new());
    /// ours.create_entity(Health { now: 9, most: 10 })?;
    /// theirs.create_entity(Health { now: 8, most: 10 })?;
    /// let differences = ours.save()?.diff(&theirs.save()?, 5)?;
    /// assert_eq!(differences[0].to_string(), "Entity(0:1) game::Health, now: 9 | 8");
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a value that it has to look at is not valid.
    pub fn diff(&self, other: &Self, most: usize) -> Result<Vec<Difference>> {
        let saves = [self, other];
        let mut search = Search {
            saves,
            budgets: saves.map(Self::budget),
            most,
            found: Vec::new(),
            failure: None,
        };
        if self.bytes != other.bytes {
            search.entities()?;
            search.state()?;
            search.layout();
            search.versions();
            if search.found.is_empty() {
                // The same values, under types that are declared differently.
                let checksum =
                    |save: &Save| Value::Bytes(save.bytes[save.bytes.len() - 8..].to_vec());
                search.compare_both(&Subject::Types, "checksum", saves.map(checksum).map(Some));
            }
        }
        search.failure.map_or(Ok(search.found), Err)
    }
}

/// What each of the two saves has under each key.
type Paired<K, V> = BTreeMap<K, [Option<V>; 2]>;

fn pair_up<K: Ord, V>(sides: [impl IntoIterator<Item = (K, V)>; 2]) -> Paired<K, V> {
    let mut paired = Paired::new();
    for (side, entries) in sides.into_iter().enumerate() {
        for (key, value) in entries {
            paired.entry(key).or_insert([None, None])[side] = Some(value);
        }
    }
    paired
}

fn structure<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Struct(fields.map(|(name, value)| (name.to_owned(), value)).into())
}

fn without_field(mut value: Value, name: &str) -> Value {
    if let Value::Struct(fields) = &mut value {
        fields.retain(|(own, _)| own != name);
    }
    value
}

fn is_a_few_bytes(list: &Value) -> bool {
    matches!(list, Value::List(all) if all.len() <= 64 && matches!(all[..], [Value::U8(_), ..]))
}

/// The elements of a list of either kind, one at a time.
fn elements(list: &Value) -> Box<dyn Iterator<Item = Result<Cow<'_, Value>, Malformed>> + '_> {
    match list {
        Value::Packed(list) => Box::new(list.elements().map(|element| element.map(Cow::Owned))),
        Value::List(all) => Box::new(all.iter().map(|element| Ok(Cow::Borrowed(element)))),
        _ => Box::new(std::iter::empty()),
    }
}

struct Search<'a> {
    saves: [&'a Save; 2],
    budgets: [Budget; 2],
    most: usize,
    found: Vec<Difference>,
    /// Of unpacking a list. It ends the search.
    failure: Option<Error>,
}

impl Search<'_> {
    fn is_done(&self) -> bool {
        self.found.len() >= self.most || self.failure.is_some()
    }

    fn entities(&mut self) -> Result<()> {
        let [left, _] = self.saves;
        let is_alike = self.identical_chunks();
        for index in self.slot_indices() {
            let entities = self.saves.map(|save| save.entity_at(index));
            let chunk = left.contents().locate(index);
            match entities {
                _ if self.is_done() => break,
                [Some(entity), _] if entities[0] == entities[1] => {
                    if !chunk.is_some_and(|(chunk, _)| is_alike[chunk]) {
                        self.components(entity)?;
                    }
                }
                _ => {
                    for (side, entity) in (0..2).filter_map(|side| Some((side, entities[side]?))) {
                        let (save, mut types) = (self.saves[side], [None, None]);
                        let (chunk, _) = save.row_of(entity).expect("it is alive");
                        let archetype = &save.contents().archetypes[chunk.archetype];
                        types[side] = Some(save.names_as_value(archetype, &self.budgets[side])?);
                        self.compare_both(&Subject::Entity(entity), "", types);
                    }
                }
            }
        }
        Ok(())
    }

    /// For each of the first save's chunks, whether the second has one with the same rows, so that
    /// its values need not be unpacked.
    fn identical_chunks(&self) -> Vec<bool> {
        let [left, right] = self.saves.map(|save| save.contents());
        let [ours, theirs] = self
            .saves
            .map(|save| save.contents().archetypes.iter().map(|own| save.type_names(own)));
        // An archetype in a value is a place in these lists.
        let are_listed_alike = ours.zip(theirs).all(|(left, right)| left == right);
        let is_identical = |chunk: &ChunkEntry| {
            let (place, _) = right.locate(chunk.entities[0])?;
            let other = &right.chunks[place];
            let mut columns = left.columns_of(chunk).zip(right.columns_of(other));
            let are_equal = columns.all(|((own_type, own), (other_type, other))| {
                own_type == other_type
                    && own.enabled == other.enabled
                    && (are_listed_alike || !own_type.may_name_archetypes())
                    && self.saves[0].bytes[own.data.clone()]
                        == self.saves[1].bytes[other.data.clone()]
            });
            let has_same_columns = are_equal && chunk.columns.len() == other.columns.len();
            Some(has_same_columns && chunk.entities == other.entities)
        };
        left.chunks.iter().map(|chunk| is_identical(chunk) == Some(true)).collect()
    }

    fn components(&mut self, entity: Entity) -> Result<()> {
        let of = |side: usize| self.saves[side].components_within(entity, &self.budgets[side]);
        let by_name = [of(0)?, of(1)?].map(|all| all.into_iter().map(|one| (one.name, one)));
        for (name, both) in pair_up(by_name) {
            let subject = &Subject::Component(entity, name.to_owned());
            self.compare(subject, "", both.each_ref().map(|one| Some(&one.as_ref()?.value)));
            if let bits @ [Some(_), Some(_)] = both.map(|one| Some(Value::Bool(one?.enabled))) {
                self.compare_both(subject, "(enabled)", bits);
            }
        }
        Ok(())
    }

    fn state(&mut self) -> Result<()> {
        let parts_of = |side: usize| {
            let (save, budget) = (self.saves[side], &self.budgets[side]);
            let WorldRecord { resources, systems, .. } = &save.contents().state;
            let resources =
                resources.iter().cloned().map(|(name, value)| (Subject::Resource(name), value));
            let systems = systems.iter().map(|own| {
                (Subject::System(own.name.clone()), without_field(own.to_state(), "last_version"))
            });
            let mut earlier = BTreeMap::<Subject, usize>::new();
            let numbered = |(subject, value): (Subject, Value)| {
                let namesakes =
                    *earlier.entry(subject.clone()).and_modify(|count| *count += 1).or_default();
                Ok(((subject, namesakes), save.with_archetype_names(value, budget)?))
            };
            resources.chain(systems).map(numbered).collect::<Result<Vec<_>>>()
        };
        let parts = [parts_of(0)?, parts_of(1)?];
        let worlds = self.saves.map(|save| {
            let state = &save.contents().state;
            structure([
                ("frame", state.frame.to_state()),
                ("elapsed", state.elapsed.to_state()),
                ("delta", state.delta.to_state()),
                ("maximum_delta_time", state.maximum_delta_time.to_state()),
                ("destroyed", state.destroyed.to_state()),
                ("mods", state.mods.to_state()),
                ("referents", state.referents.to_state()),
            ])
        });
        self.compare_both(&Subject::World, "", worlds.map(Some));
        let (shared, unpaired): (Vec<_>, Vec<_>) =
            pair_up(parts).into_iter().partition(|(_, values)| values.iter().all(Option::is_some));
        for ((subject, _), values) in unpaired.into_iter().chain(shared) {
            self.compare_both(&subject, "", values);
        }
        let orders = self.saves.map(|save| {
            Value::List(
                save.contents().state.systems.iter().map(|own| own.name.to_state()).collect(),
            )
        });
        self.compare_both(&Subject::World, "order_of_systems", orders.map(Some));
        Ok(())
    }

    /// Almost any other difference causes some of these.
    fn versions(&mut self) {
        let global = self.saves.map(|save| Some(save.contents().change_version.get().to_state()));
        self.compare_both(&Subject::World, "global_system_version", global);
        let by_name = self.saves.map(|save| {
            let mut earlier = BTreeMap::<&str, usize>::new();
            save.contents().state.systems.iter().map(move |own| {
                let namesakes =
                    earlier.entry(&own.name).and_modify(|count| *count += 1).or_default();
                ((&own.name, *namesakes), own.last_version.to_state())
            })
        });
        for ((name, _), versions) in pair_up(by_name) {
            if versions.iter().all(Option::is_some) {
                self.compare_both(&Subject::System(name.clone()), "last_version", versions);
            }
        }
    }

    fn slot_indices(&self) -> Range<u32> {
        let [left, right] = self.saves.map(|save| save.contents().slots.versions.len());
        0..left.max(right) as u32
    }

    fn layout(&mut self) {
        let [left, right] = self.saves.map(|save| save.contents());
        for index in self.slot_indices() {
            if self.saves.iter().all(|save| save.entity_at(index).is_none()) {
                let versions =
                    [left, right].map(|own| own.slots.versions.get(index as usize).copied());
                self.compare_both(
                    &Subject::FreeSlot(index),
                    "version",
                    versions.map(|own| own.map(Value::U32)),
                );
            }
        }
        let placed = self.saves.map(|save| {
            let archetypes =
                save.contents().archetypes.iter().filter(|own| own.has_place).enumerate();
            archetypes.map(|(place, own)| (save.type_names(own), (place, own)))
        });
        for (names, both) in pair_up(placed) {
            if self.is_done() {
                break;
            }
            let layout = |side: usize| {
                both[side].map(|(place, own)| layout_of(self.saves[side], place, own))
            };
            let subject = &Subject::Archetype(names.into_iter().map(str::to_owned).collect());
            match [0, 1].map(layout) {
                layouts @ [Some(_), Some(_)] => self.compare_both(subject, "", layouts),
                // For an archetype that only one save has, only its place is reported.
                _ => self.compare_both(subject, "place", both.map(|own| Some(own?.0.to_state()))),
            }
        }
    }

    fn compare_both(&mut self, subject: &Subject, field: &str, values: [Option<Value>; 2]) {
        self.compare(subject, field, values.each_ref().map(Option::as_ref));
    }

    fn compare(&mut self, subject: &Subject, field: &str, [left, right]: [Option<&Value>; 2]) {
        let within = |part: &dyn fmt::Display| {
            if field.is_empty() { part.to_string() } else { format!("{field}.{part}") }
        };
        match (left, right) {
            _ if self.is_done() || left == right => {}
            (Some(Value::Optional(Some(left))), Some(Value::Optional(Some(right)))) => {
                self.compare(subject, field, [Some(left), Some(right)]);
            }
            (Some(Value::DataVariant(name, left)), Some(Value::DataVariant(other, right)))
                if name == other =>
            {
                self.compare(subject, &within(name), [Some(left), Some(right)]);
            }
            // A short list of bytes is usually one value, such as a random generator's state.
            (Some(left), Some(right))
                if left.list_len().and(right.list_len()).is_some() && !is_a_few_bytes(left) =>
            {
                let mut lists = [left, right].map(elements);
                for place in 0..left.list_len().max(right.list_len()).unwrap_or(0) {
                    let both =
                        [0, 1].map(|side| self.unpacking(side, || lists[side].next().transpose()));
                    let both = both.each_ref().map(|element| element.as_deref());
                    if self.is_done() {
                        break;
                    } else if both[0] != both[1] {
                        self.compare(subject, &within(&place), both);
                    }
                }
            }
            (Some(Value::Struct(left)), Some(Value::Struct(right))) => {
                let by_name =
                    [left, right].map(|all| all.iter().map(|(name, value)| (name, value)));
                let mut paired = pair_up(by_name);
                for (name, _) in left.iter().chain(right) {
                    if let Some(values) = paired.remove(name) {
                        self.compare(subject, &within(name), values);
                    }
                }
            }
            _ => {
                let [left, right] = [(0, left), (1, right)].map(|(side, value)| {
                    let mut value = value?.clone();
                    self.unpacking(side, || value.unpack_lists(|_| true).map(|()| Some(value)))
                });
                let (subject, field) = (subject.clone(), field.to_owned());
                self.found.push(Difference { subject, field, left, right });
            }
        }
    }

    /// Runs `unpack` within one save's budget, and notes its failure.
    fn unpacking<T>(
        &mut self,
        side: usize,
        unpack: impl FnOnce() -> Result<Option<T>, Malformed>,
    ) -> Option<T> {
        let outcome = self.budgets[side].meter(unpack).and_then(|unpacked| Ok(unpacked?));
        outcome.map_err(|cause| self.failure.get_or_insert(cause)).ok()?
    }
}

/// All of an archetype but its entities' values.
fn layout_of(save: &Save, place: usize, archetype: &ArchetypeEntry) -> Value {
    let chunk = |chunk: &ChunkEntry| {
        let versions = chunk.columns.iter().map(|column| column.change_version.get().to_state());
        let capacities = save.buffers_of(chunk).map(|(_, cells)| {
            Value::List(cells.iter().map(|cell| Value::U32(cell.heap_capacity)).collect())
        });
        structure([
            ("entities", chunk.entities.to_state()),
            ("place_with_room", chunk.place_with_room.to_state()),
            ("order_version", chunk.order_version.get().to_state()),
            ("change_versions", Value::List(versions.collect())),
            ("buffer_capacities", Value::List(capacities.collect())),
        ])
    };
    let chunks = save.contents().chunks[archetype.chunks.clone()].iter().map(chunk);
    structure([
        ("place", place.to_state()),
        ("chunks", Value::List(chunks.collect())),
        ("capacity", archetype.capacity.to_state()),
        ("order_version", archetype.order_changes.to_state()),
    ])
}
