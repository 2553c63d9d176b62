//! Walking a query one entity at a time, from a position that a system shares with its hooks (M6).

use ashlar_jobs::host::{RecycledArc, RecycledVec};

use super::intercept::SystemHooks;
use crate::addons::reflect::{ComponentType, Data, DataMut, TypedField};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::{EntityManager, SystemJobs};
use crate::query::EntityQuery;
use crate::raw::Field;
use crate::systems::SystemState;

/// A sparse query's entities lie far apart, so a step prefetches the record of a later one.
const ROWS_AHEAD: usize = 16;

/// The positions of one update's cursors. A clone is cheap.
pub(super) type Positions = RecycledVec<Position>;

#[derive(Clone)]
pub(super) struct Position {
    query: EntityQuery,
    row: usize,
    /// `None` until the cursor first moves.
    rows: Option<Rows>,
    /// The row and the rows when the running hook began. A new pass may list other rows, so the
    /// number alone would not lead back there.
    at_hook_start: Option<(usize, Rows)>,
}

/// Entities and not locations, since anything may move between two steps (H16).
type Rows = RecycledArc<RecycledVec<Entity>>;

impl SystemState<'_> {
    /// The positions of this system's cursors.
    pub(super) fn positions(&mut self) -> &mut Positions {
        &mut SystemHooks::of(self.entry_and_manager().0).positions
    }

    /// Notes where each cursor is as a hook's own code begins, and forgets that as it ends.
    pub(super) fn note_positions(&mut self, hook_begins: bool) {
        for position in self.positions().iter_mut() {
            let rows = position.rows.clone().filter(|_| hook_begins);
            position.at_hook_start = rows.map(|rows| (position.row, rows));
        }
    }

    /// The cursor over this system's first query.
    ///
    /// # Errors
    /// If the system built none in `on_create`.
    pub fn cursor(&mut self) -> Result<Cursor<'_>> {
        let first =
            |system: &mut SystemJobs| system.named_queries.first().map(EntityQuery::of_named);
        let query = self.jobs.with_running_system(first).flatten();
        self.cursor_over(&query.ok_or_else(|| Error::NoQuery { system: self.name().to_owned() })?)
    }

    /// The cursor over `query`. A query and its clones have one position for the whole of this
    /// update, whoever asks for it. Each update begins at row 0.
    ///
    /// # Errors
    /// If the query is another world's.
    pub fn cursor_over(&mut self, query: &EntityQuery) -> Result<Cursor<'_>> {
        query.index_in(self)?;
        let (entry, world) = self.entry_and_manager();
        let positions = &mut SystemHooks::of(entry).positions;
        let known = positions.iter().position(|position| position.query.is_same(query));
        let index = known.unwrap_or_else(|| {
            let query = query.clone();
            positions.push(Position { query, row: 0, rows: None, at_hook_start: None });
            positions.len() - 1
        });
        Ok(Cursor { world, position: &mut positions[index] })
    }
}

/// A position among a query's entities. Between two steps, anything in the world may be changed.
///
/// Its rows are the entities that matched when it first moved from row 0. It steps over one that has
/// since been destroyed, or moved to an archetype that does not match.
///
/// ```
/// # use ashlar_ecs::{SystemResult, SystemState};
/// /// A pass that leaves the cursor where it was.
/// fn count_rows(state: &mut SystemState) -> ashlar_ecs::Result<usize> {
///     let mut cursor = state.cursor()?;
///     let (saved, mut count) = (cursor.row(), 0);
///     cursor.set_row(0)?;
///     while let Some(_row) = cursor.next()? {
///         count += 1;
///     }
///     cursor.set_row(saved)?;
///     Ok(count)
/// }
/// ```
pub struct Cursor<'a> {
    world: &'a mut EntityManager,
    position: &'a mut Position,
}

impl Cursor<'_> {
    /// Moves to the next row and gives it. After the last it gives `None`, and stays there.
    #[allow(clippy::should_implement_trait, reason = "each row borrows the cursor")]
    pub fn next(&mut self) -> Result<Option<Row<'_>>> {
        self.begin()?;
        let rows = self.position.rows.as_deref().map_or(&[][..], |rows| rows);
        for (index, &entity) in rows.iter().enumerate().skip(self.position.row) {
            rows.get(index + ROWS_AHEAD).inspect(|&&later| self.world.store.prefetch_record(later));
            if self.position.query.matches_ignoring_filters(self.world, entity)? {
                self.position.row = index + 1;
                return Ok(Some(Row { world: self.world, entity }));
            }
        }
        Ok(None)
    }

    /// The current row, counted from 1. It is 0 before the first.
    pub fn row(&self) -> usize {
        self.position.row
    }

    /// Moves the cursor, so that [`next`](Self::next) goes on after `row`. After a move to 0 it takes
    /// the query's matches anew. A hook that then moves to the row at which it found the cursor gets
    /// the earlier matches back, and so the same place.
    pub fn set_row(&mut self, row: usize) -> Result<()> {
        self.position.row = row;
        if row == 0 {
            self.position.rows = None;
            return Ok(());
        }
        let earlier = self.position.at_hook_start.as_ref().filter(|(start, _)| *start == row);
        earlier.inspect(|(_, rows)| self.position.rows = Some(rows.clone()));
        self.begin()
    }

    /// The current row's entity. `None` before the first row, or past the last.
    pub fn entity(&self) -> Option<Entity> {
        self.position.rows.as_ref()?.get(self.position.row.checked_sub(1)?).copied()
    }

    fn begin(&mut self) -> Result<()> {
        if self.position.rows.is_none() {
            let rows = self.position.query.matches_in(self.world)?.entities().collect();
            self.position.rows = Some(RecycledArc::new(rows));
        }
        Ok(())
    }
}

/// One entity of a [`Cursor`], with access to the rest of its world.
pub struct Row<'a> {
    world: &'a mut EntityManager,
    entity: Entity,
}

impl Row<'_> {
    /// Whose row it is.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The row's world.
    pub fn world(&mut self) -> &mut EntityManager {
        self.world
    }

    /// See [`EntityManager::component`].
    pub fn component<'a>(&'a self, of: &'a ComponentType) -> Result<Option<Data<'a>>> {
        self.world.component(self.entity, of)
    }

    /// See [`EntityManager::component_mut`].
    pub fn component_mut<'a>(&'a mut self, of: &'a ComponentType) -> Result<Option<DataMut<'a>>> {
        self.world.component_mut(self.entity, of)
    }

    /// See [`EntityManager::get_field`].
    pub fn get<T: Field>(&self, field: &TypedField<T>) -> Result<T> {
        self.world.get_field(self.entity, field)
    }

    /// See [`EntityManager::set_field`].
    pub fn set<T: Field>(&mut self, field: &TypedField<T>, value: T) -> Result<()> {
        self.world.set_field(self.entity, field, value)
    }
}
