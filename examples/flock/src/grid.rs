//! A spatial grid of ships: a container of our own, which one job fills and parallel jobs read.

use crate::flocking::{Ship, Team};
use crate::hierarchy::LocalTransform;
use crate::vector::Vector;
use ashlar_ecs::{Entity, NativeBox, System, SystemResult, SystemState, state_fields};
use std::collections::BTreeMap;

/// How far a ship sees. It is also the size of a cell, so nine cells hold all that is in sight.
const SIGHT: f32 = 6.0;

/// A copy of a ship, so that its neighbours can read it while it is being moved.
pub struct Sighting {
    pub entity: Entity,
    pub team: Team,
    pub position: Vector,
    pub heading: Vector,
}

#[derive(Default)]
pub struct Grid {
    cells: BTreeMap<(i32, i32), Vec<Sighting>>,
}

impl Grid {
    /// The ships in sight, in a fixed order: a sum of floats depends on it.
    pub fn near(&self, position: Vector) -> impl Iterator<Item = &Sighting> {
        let (x, y) = cell_of(position);
        (x - 1..=x + 1)
            .flat_map(move |column| self.cells.range((column, y - 1)..=(column, y + 1)))
            .flat_map(|(_, cell)| cell)
            .filter(move |ship| (ship.position - position).length() < SIGHT)
    }
}

fn cell_of(position: Vector) -> (i32, i32) {
    ((position.x / SIGHT).floor() as i32, (position.y / SIGHT).floor() as i32)
}

/// The grid is made anew in each frame before anything reads it, so its holders declare it local, and
/// snapshots need not copy it.
pub struct FillGrid(pub NativeBox<Grid>);

impl System for FillGrid {
    state_fields!(local: 0);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        state.job(self.0.read_write()).schedule(|grid| grid.cells.clear())?;
        state
            .entity_job::<(Entity, &Ship, &Team, &LocalTransform)>()
            .with(self.0.read_write())
            .schedule(|(entity, _, &team, &LocalTransform { position, heading }), grid| {
                grid.cells.entry(cell_of(position)).or_default().push(Sighting {
                    entity,
                    team,
                    position,
                    heading,
                });
            })?;
        Ok(())
    }
}
