//! Turrets fire shells, and shells sink ships.
//!
//! A parallel job changes only its own entity. For the rest it records commands, or writes events.

use crate::flocking::{Ship, Team};
use crate::grid::Grid;
use crate::hierarchy::{LocalTransform, WorldTransform};
use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::{
    CommandWriter, Component, Entity, Event, EventReader, EventWriter, Query, Res, SystemResult,
    SystemState, ticket,
};

const RELOAD_FRAMES: u32 = 30;
const SHELL_SPEED: f32 = 0.6;
const HIT_RADIUS: f32 = 0.4;

#[derive(Component, Clone, Copy)]
pub struct Turret {
    pub shell_prefab: Entity,
    pub frames_to_reload: u32,
}

#[derive(Component, Clone, Copy)]
pub struct Shell {
    pub frames_to_live: u32,
}

#[derive(Event, Clone)]
pub struct Hit {
    ship: Entity,
}

pub fn fire_turrets(state: &mut SystemState) -> SystemResult {
    let commands = state.create_command_buffer::<EndSimulation>()?;
    state
        .entity_job::<(&mut Turret, &Team, &WorldTransform)>()
        .with((ticket::<Res<Grid>>(), commands.parallel_writer()))
        .schedule_parallel(
            |(turret, &team, &WorldTransform { position, heading }), (grid, commands)| {
                turret.frames_to_reload = turret.frames_to_reload.saturating_sub(1);
                if turret.frames_to_reload == 0 && grid.near(position).any(|ship| ship.team != team)
                {
                    turret.frames_to_reload = RELOAD_FRAMES;
                    let mut commands = commands.in_order();
                    // Only a placeholder until the end of the frame, but later commands can name it.
                    let shell = commands.instantiate(turret.shell_prefab);
                    commands.set_component(shell, LocalTransform { position, heading });
                }
            },
        )?;
    Ok(())
}

pub fn fly_shells(state: &mut SystemState) -> SystemResult {
    let commands = state.create_command_buffer::<EndSimulation>()?;
    state
        .entity_job::<(Entity, &mut Shell, &Team, &mut LocalTransform)>()
        .with((ticket::<(Res<Grid>, EventWriter<Hit>)>(), commands.parallel_writer()))
        .schedule_parallel(|(entity, shell, &team, transform), ((grid, hits), commands)| {
            transform.position = transform.position + transform.heading * SHELL_SPEED;
            shell.frames_to_live -= 1;
            let victim = grid.near(transform.position).find(|ship| {
                ship.team != team && (ship.position - transform.position).length() < HIT_RADIUS
            });
            if let Some(ship) = victim {
                hits.write(Hit { ship: ship.entity });
            }
            if victim.is_some() || shell.frames_to_live == 0 {
                commands.in_order().destroy_entity(entity);
            }
        })?;
    Ok(())
}

pub fn sink_ships(
    mut hits: EventReader<Hit>,
    mut ships: Query<&mut Ship>,
    mut commands: CommandWriter,
) -> SystemResult {
    for hit in hits.read() {
        let ship = ships.get_mut(hit.ship)?;
        ship.hull = ship.hull.saturating_sub(1);
        if ship.hull == 0 {
            // Its turrets go with it. Two shells may sink one ship, since destroying twice is harmless.
            commands.destroy_entity(hit.ship);
        }
    }
    Ok(())
}
