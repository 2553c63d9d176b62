//! Walking a query one entity at a time, from a position that a system shares with its hooks (M6).

use ashlar_jobs::host::{RecycledArc, RecycledVec};

use super::state::SystemState;
use crate::addons::reflect::{ComponentType, Data, DataMut, TypedField};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::query::EntityQuery;
use crate::raw::Field;

/// The positions of one update's cursors. A clone is cheap.
#[derive(Clone, Default)]
pub(crate) struct Walks(RecycledVec<Walk>);

impl Walks {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}

#[derive(Clone)]
struct Walk {
    query: EntityQuery,
    row: usize,
    /// `None` until the walk begins.
    rows: Option<Rows>,
    /// Where the running hook found it. A pass from row 0 may list other rows, so the number alone
    /// would not lead back there.
    handed: Option<(usize, Rows)>,
}

/// Entities and not locations, since anything may move between two steps (H16).
type Rows = RecycledArc<RecycledVec<Entity>>;

impl SystemState<'_> {
    /// Where its cursors are now.
    pub(crate) fn walks(&self) -> Walks {
        self.entry().walks.clone().unwrap_or_default()
    }

    pub(crate) fn put_walks_back(&mut self, walks: Walks) {
        *self.manager_and_walks().1 = walks;
    }

    /// A hook's own code begins, or ends.
    pub(crate) fn hand_walks(&mut self, is_to_hook: bool) {
        for walk in self.entry_mut().walks.iter_mut().flat_map(|walks| walks.0.iter_mut()) {
            walk.handed = walk.rows.clone().filter(|_| is_to_hook).map(|rows| (walk.row, rows));
        }
    }

    /// The cursor over this system's first query.
    ///
    /// # Errors
    /// If the system built none in `on_create`.
    pub fn cursor(&mut self) -> Result<Cursor<'_>> {
        let first = self
            .jobs
            .with_running_system(|system| system.named_queries.first().map(EntityQuery::of_named));
        self.cursor_over(
            &first.flatten().ok_or_else(|| Error::NoQuery { system: self.name().to_owned() })?,
        )
    }

    /// The cursor over `query`. A query and its clones have one position for the whole of this
    /// update, whoever asks for it. Each update begins at row 0.
    ///
    /// # Errors
    /// If the query is another world's.
    pub fn cursor_over(&mut self, query: &EntityQuery) -> Result<Cursor<'_>> {
        query.index_in(self)?;
        let (world, Walks(walks)) = self.manager_and_walks();
        let place = walks.iter().position(|walk| walk.query.is_same(query)).unwrap_or(walks.len());
        if place == walks.len() {
            walks.push(Walk { query: query.clone(), row: 0, rows: None, handed: None });
        }
        Ok(Cursor { world, walk: &mut walks[place] })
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
    walk: &'a mut Walk,
}

impl Cursor<'_> {
    /// Moves to the next row and gives it. After the last it gives `None`, and stays there.
    #[allow(clippy::should_implement_trait, reason = "each row borrows the cursor")]
    pub fn next(&mut self) -> Result<Option<Row<'_>>> {
        self.begin()?;
        let rows = self.walk.rows.as_deref().map_or(&[][..], |rows| rows);
        for (place, &entity) in rows.iter().enumerate().skip(self.walk.row) {
            if self.walk.query.matches_ignoring_filters(self.world, entity)? {
                self.walk.row = place + 1;
                return Ok(Some(Row { world: self.world, entity }));
            }
        }
        Ok(None)
    }

    /// The current row, counted from 1. It is 0 before the first.
    pub fn row(&self) -> usize {
        self.walk.row
    }

    /// Moves the cursor, so that [`next`](Self::next) goes on after `row`. After a move to 0 it takes
    /// the query's matches anew. A hook that then moves to the row at which it found the cursor gets
    /// the earlier matches back, and so the same place.
    pub fn set_row(&mut self, row: usize) -> Result<()> {
        self.walk.row = row;
        if row == 0 {
            self.walk.rows = None;
            return Ok(());
        }
        if let Some((_, rows)) = self.walk.handed.as_ref().filter(|(handed, _)| *handed == row) {
            self.walk.rows = Some(rows.clone());
        }
        self.begin()
    }

    /// The current row's entity. `None` before the first row, or past the last.
    pub fn entity(&self) -> Option<Entity> {
        self.walk.rows.as_ref()?.get(self.walk.row.checked_sub(1)?).copied()
    }

    fn begin(&mut self) -> Result<()> {
        if self.walk.rows.is_none() {
            let mut rows = RecycledVec::new();
            for chunk in self.walk.query.matches_in(self.world)?.iter() {
                rows.extend(chunk.matching_rows().into_iter().map(|row| chunk.entities()[row]));
            }
            self.walk.rows = Some(RecycledArc::new(rows));
        }
        Ok(())
    }
}

/// One entity of a [`Cursor`], and the way to the others.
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
