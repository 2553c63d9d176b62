//! Ships fly with their team, towards its rally point.

use crate::grid::Grid;
use crate::hierarchy::LocalTransform;
use crate::vector::Vector;
use ashlar_ecs::{Component, Entity, Res, Resource, SystemResult, SystemState, With, ticket};

const SPEED: f32 = 0.3;
const SEPARATION: f32 = 0.25;
const ALIGNMENT: f32 = 0.02;
const COHESION: f32 = 0.002;
const OBEDIENCE: f32 = 0.15;

#[derive(Component, Clone, Copy)]
pub struct Ship {
    /// How many more hits it can take.
    pub hull: u32,
}

#[derive(Component, Clone, Copy, PartialEq)]
pub enum Team {
    Red,
    Blue,
}

/// Where each team is told to go. As a resource, it is hashed and rolled back with the world.
#[derive(Resource, Clone, Copy)]
pub struct RallyPoints(pub [Vector; 2]);

pub fn flock(state: &mut SystemState) -> SystemResult {
    state
        .entity_job::<(Entity, &Team, &mut LocalTransform, With<Ship>)>()
        .with(ticket::<(Res<Grid>, Res<RallyPoints>)>())
        .schedule_parallel(|(entity, &team, ship, ()), (grid, rally_points)| {
            let mut steering = (rally_points.0[team as usize] - ship.position).unit() * OBEDIENCE;
            let in_sight = grid.near(ship.position);
            for mate in in_sight.filter(|other| other.team == team && other.entity != entity) {
                let offset = mate.position - ship.position;
                let repulsion =
                    offset.unit() * (SEPARATION / (1.0 + offset.length() * offset.length()));
                steering = steering + mate.heading * ALIGNMENT + offset * COHESION - repulsion;
            }
            ship.heading = (ship.heading + steering).unit();
            ship.position = ship.position + ship.heading * SPEED;
        })?;
    Ok(())
}
