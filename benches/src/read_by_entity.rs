//! Reads one component of every entity, by id, in a shuffled order.

use crate::data::{Pos, body, shuffled};
use crate::harness::{Contest, Entry};

pub fn contestants(count: usize) -> Contest {
    let bodies = || (0..count).map(body);

    let mut world = ashlar_ecs::World::new();
    let ids = shuffled(world.create_entities(bodies()).unwrap());
    let ashlar = reader(move || {
        let positions = world.component_lookup::<Pos>().unwrap();
        sum_x(&ids, |id| positions.try_get(id))
    });

    let (mut world, mut query) = (hecs::World::new(), hecs::PreparedQuery::<&Pos>::new());
    let ids = shuffled(world.spawn_batch(bodies()).collect());
    let hecs = reader(move || {
        let positions = query.view_mut(&mut world);
        sum_x(&ids, |id| positions.get(id))
    });

    let positions: Vec<_> = bodies().map(|(pos, _)| pos).collect();
    let ids = shuffled((0..count).collect());
    let vec = reader(move || sum_x(&ids, |id| positions.get(id)));

    Contest::repeating(count, [ashlar, hecs, vec])
}

/// An integer sum, since the latency of adding floats would hide the cost of finding them.
#[inline(always)]
fn sum_x<'a, Id: Copy>(ids: &[Id], find: impl Fn(Id) -> Option<&'a Pos>) -> u64 {
    ids.iter().filter_map(|&id| find(id)).map(|pos| u64::from(pos.x.to_bits())).sum()
}

fn reader(read_all: impl FnMut() -> u64 + 'static) -> Box<dyn Entry> {
    Box::new(Reader { read_all, total: 0 })
}

struct Reader<F> {
    read_all: F,
    total: u64,
}

impl<F: FnMut() -> u64> Entry for Reader<F> {
    fn pass(&mut self) {
        self.total = self.total.wrapping_add((self.read_all)());
    }

    fn checksum(&mut self) -> u64 {
        self.total
    }
}
