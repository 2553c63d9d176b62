//! A spatial grid of ships: a resource that one system fills, and the jobs of later ones read.

use crate::flocking::{Ship, Team};
use crate::hierarchy::LocalTransform;
use crate::vector::Vector;
use ashlar_ecs::{Entity, Query, ResMut, Resource, With};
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

/// It is made anew in each frame before anything reads it, so snapshots need not copy it.
#[derive(Resource, Default)]
#[resource(local)]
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

pub fn fill_grid(
    mut grid: ResMut<Grid>,
    ships: Query<(Entity, &Team, &LocalTransform), With<Ship>>,
) {
    grid.cells.clear();
    for (entity, &team, &LocalTransform { position, heading }) in &ships {
        let sighting = Sighting { entity, team, position, heading };
        grid.cells.entry(cell_of(position)).or_default().push(sighting);
    }
}
