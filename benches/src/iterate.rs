//! `pos += vel` for every entity.

use std::hint::black_box;

use crate::data::{Marker, Pos, Vel, body};
use crate::harness::{Contest, Entry};

/// Runs `$add` with each `Marker` whose bit is set in `$archetype`.
macro_rules! for_each_marker {
    ($archetype:expr, |$marker:ident| $add:expr) => {
        for_each_marker!($archetype, $marker, $add, 0 1 2 3 4 5 6 7 8 9)
    };
    ($archetype:expr, $marker:ident, $add:expr, $($bit:literal)*) => {$(
        if $archetype & 1 << $bit != 0 {
            let $marker = Marker::<$bit>;
            $add;
        }
    )*};
}

pub fn contestants(archetypes: usize, entities_each: usize) -> Contest {
    let count = archetypes * entities_each;
    let mut ashlar = ashlar_ecs::World::new();
    for index in 0..count {
        let entity = ashlar.create_entity(body(index)).unwrap();
        for_each_marker!(index / entities_each, |marker| ashlar
            .add_component(entity, marker)
            .unwrap());
    }
    let mut hecs = hecs::World::new();
    for index in 0..count {
        let entity = hecs.spawn(body(index));
        for_each_marker!(index / entities_each, |marker| hecs.insert_one(entity, marker).unwrap());
    }
    let hecs =
        Hecs { world: hecs, query: hecs::PreparedQuery::new(), is_fragmented: archetypes > 1 };
    let (positions, velocities) = (0..count).map(body).unzip();
    Contest::repeating(
        count,
        [Box::new(ashlar), Box::new(hecs), Box::new(Vecs { positions, velocities })],
    )
}

impl Entry for ashlar_ecs::World {
    fn pass(&mut self) {
        self.for_each::<(&mut Pos, &Vel)>(|(pos, vel)| pos.advance(vel)).unwrap();
    }

    fn checksum(&mut self) -> u64 {
        let mut sum = 0;
        self.for_each::<&Pos>(|pos| sum += pos.checksum()).unwrap();
        sum
    }
}

struct Hecs {
    world: hecs::World,
    query: hecs::PreparedQuery<(&'static mut Pos, &'static Vel)>,
    is_fragmented: bool,
}

impl Entry for Hecs {
    /// hecs is fastest on an archetype's slices, until borrowing them costs more than they gain.
    fn pass(&mut self) {
        if self.is_fragmented {
            return self.query.query_mut(&mut self.world).for_each(|(pos, vel)| pos.advance(vel));
        }
        for archetype in self.world.archetypes() {
            if let (Some(mut positions), Some(velocities)) =
                (archetype.get::<&mut Pos>(), archetype.get::<&Vel>())
            {
                advance_all(&mut positions, &velocities);
            }
        }
    }

    fn checksum(&mut self) -> u64 {
        self.world.query_mut::<&Pos>().into_iter().map(Pos::checksum).sum()
    }
}

struct Vecs {
    positions: Vec<Pos>,
    velocities: Vec<Vel>,
}

impl Entry for Vecs {
    fn pass(&mut self) {
        advance_all(black_box(&mut self.positions), &self.velocities);
    }

    fn checksum(&mut self) -> u64 {
        self.positions.iter().map(Pos::checksum).sum()
    }
}

fn advance_all(positions: &mut [Pos], velocities: &[Vel]) {
    positions.iter_mut().zip(velocities).for_each(|(pos, vel)| pos.advance(vel));
}
