//! A game with a parallel job, commands, a rollback and a save.

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::{Component, Entity, Result, System, SystemResult, SystemState, World};

#[derive(Component, Clone, Copy)]
struct Fuel(f32);

struct Burn;

impl System for Burn {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let commands = state.create_command_buffer::<EndSimulation>()?;
        let job = state.entity_job::<(Entity, &mut Fuel)>().with(commands.parallel_writer());
        job.schedule_parallel(|(entity, fuel), commands| {
            fuel.0 = fuel.0 * 0.9 - 1.0;
            if fuel.0 < 0.0 {
                commands.in_order().destroy_entity(entity);
            }
        })?;
        Ok(())
    }
}

fn play() -> Result<u128> {
    let mut world = World::new();
    world.add_system(Burn)?;
    world.create_entities((0..1000).map(|n| Fuel(n as f32)))?;
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    let twenty_frames = |world: &mut World| {
        (0..20).try_for_each(|_| world.update()).and_then(|()| world.state_hash())
    };

    let hash = twenty_frames(&mut world)?;
    assert!((1..1000).contains(&world.entity_count()));
    world.restore(&snapshot)?;
    assert_eq!(twenty_frames(&mut world)?, hash);
    world.load(&save)?;
    assert_eq!(twenty_frames(&mut world)?, hash);
    Ok(hash.to_bits())
}

/// WebAssembly has no standard output, so its host calls this.
#[unsafe(no_mangle)]
extern "C" fn low_half_of_the_hash() -> i64 {
    play().unwrap() as i64
}

fn main() {
    println!("{}", low_half_of_the_hash());
}
