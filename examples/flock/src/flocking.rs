//! Ships fly with their team, towards its rally point.

use crate::grid::Grid;
use crate::hierarchy::LocalTransform;
use crate::vector::Vector;
use ashlar_ecs::{
    Component, Entity, NativeBox, Resource, System, SystemResult, SystemState, state_fields,
};

const SPEED: f32 = 0.3;
const SEPARATION: f32 = 0.25;
const ALIGNMENT: f32 = 0.02;
const COHESION: f32 = 0.002;
const OBEDIENCE: f32 = 0.15;

#[derive(Component, Clone, Copy)]
pub struct Ship;

#[derive(Component, Clone, Copy, PartialEq)]
pub enum Team {
    Red,
    Blue,
}

/// Where each team is told to go. As a resource, it is hashed and rolled back with the world.
#[derive(Resource, Clone, Copy)]
pub struct RallyPoints(pub [Vector; 2]);

pub struct Flock(pub NativeBox<Grid>);

impl System for Flock {
    state_fields!(local: 0);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let RallyPoints(rally_points) = *state.resource::<RallyPoints>()?;
        state
            .entity_job::<(Entity, &Ship, &Team, &mut LocalTransform)>()
            .with(self.0.read_only())
            .schedule_parallel(move |(entity, _, &team, ship), grid| {
                let mut steering = (rally_points[team as usize] - ship.position).unit() * OBEDIENCE;
                for mate in grid
                    .near(ship.position)
                    .filter(|other| other.team == team && other.entity != entity)
                {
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
}
