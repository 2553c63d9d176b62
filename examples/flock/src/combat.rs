//! Turrets fire shells, and shells sink ships. A job cannot create or destroy, so both record commands.

use crate::flocking::Team;
use crate::grid::Grid;
use crate::hierarchy::{LocalTransform, WorldTransform};
use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::{
    Component, Entity, NativeBox, System, SystemResult, SystemState, state_fields,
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

pub struct FireTurrets(pub NativeBox<Grid>);

impl System for FireTurrets {
    state_fields!(local: 0);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let commands = state.create_command_buffer::<EndSimulation>()?;
        state
            .entity_job::<(&mut Turret, &Team, &WorldTransform)>()
            .with((self.0.read_only(), commands.parallel_writer()))
            .schedule_parallel(
                |(turret, &team, &WorldTransform { position, heading }), (grid, commands)| {
                    turret.frames_to_reload = turret.frames_to_reload.saturating_sub(1);
                    if turret.frames_to_reload == 0
                        && grid.near(position).any(|ship| ship.team != team)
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
}

pub struct FlyShells(pub NativeBox<Grid>);

impl System for FlyShells {
    state_fields!(local: 0);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let commands = state.create_command_buffer::<EndSimulation>()?;
        state
            .entity_job::<(Entity, &mut Shell, &Team, &mut LocalTransform)>()
            .with((self.0.read_only(), commands.parallel_writer()))
            .schedule_parallel(|(entity, shell, &team, transform), (grid, commands)| {
                transform.position = transform.position + transform.heading * SHELL_SPEED;
                shell.frames_to_live -= 1;
                let victim = grid.near(transform.position).find(|ship| {
                    ship.team != team && (ship.position - transform.position).length() < HIT_RADIUS
                });
                let mut commands = commands.in_order();
                if let Some(ship) = victim {
                    // Its turrets go with it. Two shells may hit one ship, since destroying twice is harmless.
                    commands.destroy_entity(ship.entity);
                }
                if victim.is_some() || shell.frames_to_live == 0 {
                    commands.destroy_entity(entity);
                }
            })?;
        Ok(())
    }
}
