//! The world at frame 0: its systems, its prefabs and two fleets.

use crate::combat::{Shell, Turret, fire_turrets, fly_shells, sink_ships};
use crate::flocking::{RallyPoints, Ship, Team, flock};
use crate::grid::{Grid, fill_grid};
use crate::hierarchy::{ChildOf, LocalTransform, WorldTransform, propagate_transforms};
use crate::vector::Vector;
use ashlar_ecs::{Entity, Prefab, Result, Scheduler, World};

pub const SHIPS_PER_TEAM: usize = 60;

pub fn new_world(scheduler: Scheduler) -> Result<World> {
    let mut world = World::with_scheduler(scheduler);

    // Systems update in the order of adding.
    world.add_system(fill_grid)?;
    world.add_system(flock)?;
    world.add_system(fly_shells)?;
    world.add_system(sink_ships)?;
    world.add_system(propagate_transforms)?;
    world.add_system(fire_turrets)?;

    // Each team is sent to the other's corner, so they meet in the middle.
    let [west, east] = [Vector::new(4.0, 4.0), Vector::new(50.0, 20.0)];
    world.insert_resource(RallyPoints([east, west]))?;
    world.insert_resource(Grid::default())?;
    for (team, corner) in [(Team::Red, west), (Team::Blue, east)] {
        let prefab = ship_prefab(&mut world, team)?;
        for (n, ship) in world.instantiate_many(prefab, SHIPS_PER_TEAM)?.into_iter().enumerate() {
            let position = corner + Vector::new((n % 10) as f32, (n / 10) as f32) * 2.0;
            world.set_component(ship, LocalTransform { position, heading: Vector::FORWARD })?;
        }
    }
    Ok(world)
}

/// A ship with a turret on each side. Loops pass over whatever has the `Prefab` tag, and instances lose it.
fn ship_prefab(world: &mut World, team: Team) -> Result<Entity> {
    let origin = LocalTransform { position: Vector::ZERO, heading: Vector::FORWARD };
    let unplaced = WorldTransform::default();
    let shell_prefab = world.create_entity((Prefab, team, Shell { frames_to_live: 10 }, origin))?;
    let turret = Turret { shell_prefab, frames_to_reload: 0 };

    let ship = world.create_entity((Prefab, team, Ship { hull: 2 }, origin, unplaced))?;
    for side in [0.5, -0.5] {
        let mount = LocalTransform {
            position: Vector::new(0.0, side),
            heading: Vector::new(1.0, side).unit(),
        };
        world.create_entity((Prefab, team, turret, mount, unplaced, ChildOf(ship)))?;
    }
    Ok(ship)
}
