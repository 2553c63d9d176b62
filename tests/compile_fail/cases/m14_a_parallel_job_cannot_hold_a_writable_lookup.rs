use ashlar_ecs::mods::{ComponentType, WriteTicket};
use ashlar_ecs::{Entity, ParallelTicket};

fn in_parallel(_: impl ParallelTicket) {}

fn schedule(of: &ComponentType) {
    let lookup: WriteTicket<Entity> = of.write_lookup();
    in_parallel(lookup);
}

fn main() {}
