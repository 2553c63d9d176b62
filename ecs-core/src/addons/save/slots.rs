//! A save's entity slots, and which row each living one has.

use std::sync::OnceLock;

use crate::addons::encoding::require;
use crate::id::Entity;
use crate::raw::MAX_CAPACITY;
use crate::schema::value::Malformed;

pub(super) struct Slots {
    /// Odd for a living entity.
    pub(super) versions: Vec<u32>,
    /// For each living slot, `MAX_CAPACITY` times its chunk's index plus its row. A load does not need them.
    locations: OnceLock<Vec<u32>>,
}

impl Slots {
    /// `chunks` gives the slot of each row, and must name each living one once.
    pub(super) fn new<'a>(
        versions: Vec<u32>,
        chunks: impl Iterator<Item = &'a [u32]>,
    ) -> Result<Self, Malformed> {
        require(versions.len() <= Entity::INDEX_LIMIT as usize, "it has too many entities")?;
        let mut lacks_row = Vec::from_iter(versions.iter().map(|version| version % 2 == 1));
        for rows in chunks {
            let mut claim =
                |&index: &u32| lacks_row.get_mut(index as usize).is_some_and(std::mem::take);
            require(rows.iter().all(&mut claim), "a row's entity is dead, or has another row")?;
        }
        require(!lacks_row.contains(&true), "a living entity has no row")?;
        Ok(Self { versions, locations: OnceLock::new() })
    }

    /// The living entity that has this index.
    pub(super) fn entity_at(&self, index: u32) -> Option<Entity> {
        let version = *self.versions.get(index as usize)?;
        (version % 2 == 1).then_some(Entity { index, version })
    }

    /// The index of a living slot's chunk, and its row. `chunks` are those that `new` was given.
    pub(super) fn locate<'a>(
        &self,
        index: u32,
        chunks: impl Iterator<Item = &'a [u32]>,
    ) -> Option<(usize, usize)> {
        self.entity_at(index)?;
        let locations = self.locations.get_or_init(|| {
            let mut locations = vec![0; self.versions.len()];
            for (chunk, rows) in chunks.enumerate() {
                for (row, &index) in rows.iter().enumerate() {
                    locations[index as usize] = (chunk * MAX_CAPACITY + row) as u32;
                }
            }
            locations
        });
        let location = locations[index as usize] as usize;
        Some((location / MAX_CAPACITY, location % MAX_CAPACITY))
    }
}
