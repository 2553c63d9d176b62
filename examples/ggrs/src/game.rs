//! Two miners race for gems on a small grid. All that is in this file is state, and none of it has
//! any code for rollback.

use ashlar_ecs::barriers::BeginSimulation;
use ashlar_ecs::{
    Component, EntityQuery, ManagedComponent, NativeArray, ReadLookup, Resource, Result, Scheduler,
    System, SystemResult, SystemState, World, state_fields,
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
        let miner = world.create_entity((Miner { player }, Cell(cell)))?;
        world.add_component(miner, Satchel::default())?;
    }
    world.add_system(Walk)?;
    world.add_system(Dig::default())?;
    world.add_system(ScatterGems { random: 1, frames_to_next: 0, gems: EntityQuery::default() })?;
    Ok(world)
}

/// It has no fields, so it declares nothing.
struct Walk;

impl System for Walk {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let Inputs(inputs) = *state.resource()?;
        state.entity_job::<(&Miner, &mut Cell)>().schedule_parallel(move |(miner, cell), _| {
            let step = [0, CELLS - 1, 1, CELLS - WIDTH, WIDTH]
                [usize::from(inputs[usize::from(miner.player)])];
            cell.0 = ((cell.0 as usize + step) % CELLS) as u32;
        })?;
        Ok(())
    }
}

/// A gem is worth more in ground that has been dug often.
#[derive(Default)]
struct Dig {
    gems: EntityQuery,
}

impl System for Dig {
    state_fields!(gems);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.gems = state.query().all::<(Gem, Cell)>().build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let mut gems = self.gems.to_entity_array(state)?;
        let ground = state.resource::<Ground>()?.0.read_write();
        // These wait for the next frame, so each snapshot has commands in it.
        let commands = state.create_command_buffer::<BeginSimulation>()?;
        let lookups = (ReadLookup::<Cell>::new(), ReadLookup::<Gem>::new());
        state
            .entity_job::<(&Cell, &mut Satchel)>()
            .with((ground, commands.writer(), lookups))
            .schedule(move |(&Cell(here), satchel), (ground, commands, (cells, worths))| {
                ground[here as usize] += 1;
                for gem in gems.extract_if(.., |gem| cells[*gem].0 == here) {
                    let worth = worths[gem].worth + ground[here as usize];
                    satchel.finds.push(format!("{worth} at cell {here}"));
                    satchel.worth += worth;
                    commands.destroy_entity(gem);
                }
            })?;
        Ok(())
    }
}

/// State in a system's fields.
struct ScatterGems {
    random: u64,
    frames_to_next: u32,
    gems: EntityQuery,
}

impl System for ScatterGems {
    state_fields!(random, frames_to_next, gems);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.gems = state.query().all::<Gem>().build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.frames_to_next = self.frames_to_next.checked_sub(1).unwrap_or(FRAMES_BETWEEN_GEMS);
        if self.frames_to_next == 0 && self.gems.count(state)? < MOST_GEMS {
            let mut random = fastrand::Rng::with_seed(self.random);
            let gem = (Gem { worth: random.u32(1..10) }, Cell(random.u32(..CELLS as u32)));
            self.random = random.get_seed();
            state.create_command_buffer::<BeginSimulation>()?.record()?.create_entity(gem);
        }
        Ok(())
    }
}
