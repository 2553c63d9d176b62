//! Two miners race for gems on a small grid. All that is in this file is state, and none of it has
//! any code for rollback.

use ashlar_ecs::barriers::BeginSimulation;
use ashlar_ecs::{
    CommandsAt, Component, Entity, ManagedComponent, NativeArray, Own, Query, Res, Resource,
    Result, Scheduler, SystemResult, SystemState, World, ticket,
};

pub const WIDTH: usize = 16;
pub const CELLS: usize = WIDTH * 8;
const FRAMES_BETWEEN_GEMS: u32 = 5;
const MOST_GEMS: usize = 24;

/// For each player: 0 to stand still, or 1 to 4 to go left, right, up or down.
#[derive(Resource, Clone, Copy, Default)]
pub struct Inputs(pub [u8; 2]);

#[derive(Component, Clone, Copy)]
pub struct Cell(pub u32);

#[derive(Component, Clone, Copy)]
pub struct Miner {
    pub player: u8,
}

#[derive(Component, Clone, Copy)]
struct Gem {
    worth: u32,
}

/// State in a managed component. Its fields are state, so it is.
#[derive(ManagedComponent, Clone, Default)]
pub struct Satchel {
    pub finds: Vec<String>,
    pub worth: u32,
}

/// State in a container, which jobs write: how often each cell has been dug.
#[derive(Resource, Clone)]
struct Ground(NativeArray<u32>);

pub fn new_world(scheduler: Scheduler) -> Result<World> {
    let mut world = World::with_scheduler(scheduler);
    world.insert_resource(Inputs::default())?;
    world.insert_resource(Ground(NativeArray::filled(CELLS, 0)))?;
    for (player, cell) in [(0, 0), (1, CELLS as u32 - 1)] {
        world.create_entity((Miner { player }, Cell(cell), Satchel::default()))?;
    }
    world.add_system(walk)?;
    world.add_system(dig)?;
    world.add_system(scatter_gems)?;
    Ok(world)
}

fn walk(state: &mut SystemState) -> SystemResult {
    let job = state.entity_job::<(&Miner, &mut Cell)>().with(ticket::<Res<Inputs>>());
    job.schedule_parallel(|(miner, cell), inputs| {
        let input = inputs.0[usize::from(miner.player)];
        let step = [0, CELLS - 1, 1, CELLS - WIDTH, WIDTH][usize::from(input)];
        cell.0 = ((cell.0 as usize + step) % CELLS) as u32;
    })?;
    Ok(())
}

/// A gem is worth more in ground that has been dug often.
fn dig(state: &mut SystemState) -> SystemResult {
    let ground = state.resource::<Ground>()?.0.read_write();
    // These wait for the next frame, so each snapshot has commands in it.
    let commands = state.create_command_buffer::<BeginSimulation>()?.writer();
    let queries = ticket::<(Query<(&Cell, &mut Satchel)>, Query<(Entity, &Gem, &Cell)>)>();
    let job = state.job((ground, commands, queries));
    job.schedule(|(ground, mut commands, (mut miners, gems))| {
        miners.iter().for_each(|(cell, _)| ground[cell.0 as usize] += 1);
        for (entity, gem, &Cell(here)) in gems {
            if let Some((_, satchel)) = miners.iter_mut().find(|(cell, _)| cell.0 == here) {
                let worth = gem.worth + ground[here as usize];
                satchel.finds.push(format!("{worth} at cell {here}"));
                satchel.worth += worth;
                commands.destroy_entity(entity);
            }
        }
    })?;
    Ok(())
}

/// State that is a system's own.
fn scatter_gems(
    gems: Query<&Gem>,
    mut seed: Own<u64>,
    mut frames_to_next: Own<u32>,
    mut commands: CommandsAt<BeginSimulation>,
) {
    *frames_to_next = frames_to_next.checked_sub(1).unwrap_or(FRAMES_BETWEEN_GEMS);
    if *frames_to_next == 0 && gems.count() < MOST_GEMS {
        let mut random = fastrand::Rng::with_seed(*seed);
        commands
            .create_entity((Gem { worth: random.u32(1..10) }, Cell(random.u32(..CELLS as u32))));
        *seed = random.get_seed();
    }
}
