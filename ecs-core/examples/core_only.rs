//! Systems, jobs, commands and the derives need none of the add-ons.
//!
//! Run it with `cargo run -p ashlar-ecs --example core_only --no-default-features`.

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::{
    BufferElement, Component, Entity, ManagedComponent, Resource, Scheduler, SharedComponent,
    State, System, SystemResult, SystemState, World, buffer, state_fields,
};

#[derive(Component, Clone, Copy)]
struct Fuel(u32);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
enum Team {
    Red,
}

#[derive(BufferElement, Clone, Copy)]
struct Waypoint(f32);

#[derive(ManagedComponent, Clone)]
struct Name(String);

#[derive(Resource, Clone)]
struct Launches(u32);

#[derive(State, Clone)]
struct Tank {
    capacity: u32,
}

/// Launches one rocket in each frame.
struct Launch {
    tank: Tank,
}

impl System for Launch {
    state_fields!(tank);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        state.resource_mut::<Launches>()?.0 += 1;
        let commands = state.create_command_buffer::<EndSimulation>()?;
        commands.record()?.create_entity(Fuel(self.tank.capacity));
        Ok(())
    }
}

/// Burns fuel on the workers, and destroys the rockets that run out.
fn burn(state: &mut SystemState) -> SystemResult {
    let commands = state.create_command_buffer::<EndSimulation>()?;
    let job = state.entity_job::<(Entity, &mut Fuel)>().with(commands.parallel_writer());
    job.schedule_parallel(|(rocket, fuel), commands| {
        fuel.0 -= 1;
        if fuel.0 == 0 {
            commands.with_key(0).destroy_entity(rocket);
        }
    })?;
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::with_scheduler(Scheduler::with_workers(2)?);
    world.create_entity((Name("Pad 1".into()), Team::Red, buffer([Waypoint(0.5)])))?;
    world.insert_resource(Launches(0))?;
    world.add_system(Launch { tank: Tank { capacity: 3 } })?;
    world.add_system(burn)?;
    for _ in 0..10 {
        world.update()?;
    }

    let flying = world.iter::<&Fuel>()?.count();
    let launched = world.resource::<Launches>()?.0;
    println!("{launched} rockets were launched, and {flying} are flying");
    assert_eq!((launched, flying), (10, 3));
    #[cfg(feature = "state-hash")]
    println!("the state hash is {}", world.state_hash()?);
    Ok(())
}
