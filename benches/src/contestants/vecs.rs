//! No ECS at all: a `Vec` for each component, and row numbers for ids. This is the limit for code
//! that is built for the default target.

use super::{Contestant, Create, Named};
use crate::checksum::Checksum;
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::iterate::Iterate;
use crate::workloads::lookup::{CITIZENS_A_HOUSEHOLD, HOUSEHOLDS_A_BUILDING, Lookup};
use crate::workloads::schedule::{Parallel, THREADS};

/// It holds one kind of entity at a time, so the columns in use are equally long.
#[derive(Default)]
pub struct Vecs {
    pos: Vec<Pos>,
    vel: Vec<Vel>,
    rotation: Vec<Rotation>,
    health: Vec<Health>,
    force: Vec<Force>,
    mass: Vec<Mass>,
    heat: Vec<Heat>,
    armour: Vec<Armour>,
    matrix: Vec<Matrix>,
    households: Vec<[u32; CITIZENS_A_HOUSEHOLD]>,
    buildings: Vec<[u32; HOUSEHOLDS_A_BUILDING]>,
}

impl Named for Vecs {
    const NAME: &str = "Vec";
}

impl Contestant for Vecs {
    type Id = u32;

    fn new() -> Self {
        Self::default()
    }

    fn create_bodies(&mut self, count: usize) -> Vec<u32> {
        self.pos.extend((0..count).map(|index| body(index).0));
        self.vel.extend((0..count).map(|index| body(index).1));
        (0..count as u32).collect()
    }

    fn create_units(&mut self, count: usize) -> Vec<u32> {
        self.create_units_without_ids(count);
        (0..count as u32).collect()
    }

    fn create_units_without_ids(&mut self, count: usize) {
        self.pos.extend((0..count).map(|index| unit(index).0));
        self.vel.extend((0..count).map(|index| unit(index).1));
        self.rotation.extend((0..count).map(|index| unit(index).2));
        self.health.extend((0..count).map(|index| unit(index).3));
    }

    fn checksum(&mut self) -> u64 {
        macro_rules! sum {
            ($($column:ident)*) => {
                0 $(+ self.$column.iter().map(Checksum::checksum).sum::<u64>())*
            };
        }
        sum!(pos vel rotation health force mass heat armour matrix)
    }
}

macro_rules! create_by_pushing {
    ($bundle:ty: $first:ident $($rest:ident)*) => {
        impl Create<$bundle> for Vecs {
            #[inline]
            fn create(&mut self, ($first, $($rest),*): $bundle) -> u32 {
                $(self.$rest.push($rest);)*
                push(&mut self.$first, $first)
            }
        }
    };
}

create_by_pushing!(Body: pos vel);
create_by_pushing!(Unit: pos vel rotation health);
create_by_pushing!(Vehicle: pos vel rotation health force mass heat armour);
create_by_pushing!(Bone: matrix rotation);

#[inline]
fn push<T>(column: &mut Vec<T>, value: T) -> u32 {
    column.push(value);
    column.len() as u32 - 1
}

impl Iterate for Vecs {
    /// There are no archetypes to split into.
    fn mark<const BIT: usize>(&mut self, _: u32) {}

    fn advance(self) -> Entry {
        Entry::repeating(self, |all| kernels::advance_all(&mut all.pos, &all.vel))
    }

    fn advance_some(self, chosen: &[u32], _others: &[u32]) -> Entry {
        let mut mask = vec![0_u64; self.pos.len().div_ceil(64)];
        chosen.iter().for_each(|&row| mask[row as usize / 64] |= 1 << (row % 64));
        Entry::repeating(self, move |all| {
            for ((pos, vel), &word) in all.pos.chunks_mut(64).zip(all.vel.chunks(64)).zip(&mask) {
                let mut bits = word;
                while bits != 0 {
                    let row = bits.trailing_zeros() as usize;
                    kernels::advance(&mut pos[row], &vel[row]);
                    bits &= bits - 1;
                }
            }
        })
    }

    fn accelerate(self) -> Entry {
        Entry::repeating(self, |Self { pos, vel, force, mass, .. }| {
            kernels::accelerate_all(pos, vel, force, mass);
        })
    }

    fn drive(self) -> Entry {
        Entry::repeating(self, |Self { pos, vel, heat, mass, health, armour, .. }| {
            kernels::drive_all(pos, vel, heat, mass, health, armour);
        })
    }

    fn warm(self) -> Entry {
        Entry::repeating(self, |all| kernels::warm_all(&mut all.heat))
    }

    fn bend(self) -> Entry {
        Entry::repeating(self, |all| kernels::bend_all(&mut all.matrix, &all.rotation))
    }
}

impl Lookup for Vecs {
    fn read(self, ids: Vec<u32>) -> Entry {
        Entry::reading(self, move |all| {
            ids.iter().filter_map(|&id| all.pos.get(id as usize)).map(kernels::read).sum()
        })
    }

    fn write(self, ids: Vec<u32>) -> Entry {
        Entry::repeating(self, move |all| {
            ids.iter().for_each(|&id| kernels::nudge(&mut all.pos[id as usize]));
        })
    }

    #[inline]
    fn position(&mut self, id: u32) -> Pos {
        self.pos[id as usize]
    }

    fn create_citizen(&mut self, health: Health) -> u32 {
        push(&mut self.health, health)
    }

    fn create_household(&mut self, citizens: &[u32]) -> u32 {
        push(&mut self.households, citizens.try_into().unwrap())
    }

    fn create_building(&mut self, households: &[u32]) {
        self.buildings.push(households.try_into().unwrap());
    }

    fn walk_renters(self) -> Entry {
        Entry::reading(self, |all| {
            let households = all.buildings.iter().flatten();
            let citizens = households.flat_map(|&id| &all.households[id as usize]);
            citizens.map(|&id| u64::from(all.health[id as usize].0)).sum()
        })
    }
}

impl Parallel for Vecs {
    fn ponder(self) -> Entry {
        Entry::repeating(self, |all| {
            let share = all.health.len().div_ceil(THREADS);
            std::thread::scope(|scope| {
                for part in all.health.chunks_mut(share) {
                    scope.spawn(|| part.iter_mut().for_each(kernels::ponder));
                }
            });
        })
    }
}
