//! A view leaves its job neither by a channel, as a result, nor in a panic.

use ashlar_ecs::*;
use ashlar_tests::*;

fn by_channel(world: &mut World) -> Result<JobHandle> {
    let (sender, _receiver) = std::sync::mpsc::channel();
    world.job(ReadLookup::<Health>::new()).schedule(move |health| sender.send(health).unwrap())
}

fn as_result(world: &mut World) {
    let _ = world.job(ReadLookup::<Health>::new()).run(|health| health);
}

fn in_panic(world: &mut World) -> Result<JobHandle> {
    world.entity_job::<&mut Health>().schedule(|health, _| std::panic::panic_any(health))
}

fn main() {}
