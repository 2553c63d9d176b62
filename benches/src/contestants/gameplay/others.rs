//! The `for` loops of hecs and legion. flecs has none: its loops are closures.

use legion::IntoQuery;

use crate::data::{Heat, Pos, Vel};
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::gameplay::ForLoops;

impl ForLoops for hecs::World {
    fn advance_by_for(self) -> Entry {
        Entry::repeating(self, |world| {
            for (pos, vel) in world.query_mut::<(&mut Pos, &Vel)>() {
                kernels::advance(pos, vel);
            }
        })
    }

    fn warm_by_for(self) -> Entry {
        Entry::repeating(self, |world| {
            for heat in world.query_mut::<&mut Heat>() {
                kernels::warm(heat);
            }
        })
    }
}

impl ForLoops for legion::World {
    fn advance_by_for(self) -> Entry {
        let mut query = <(&mut Pos, &Vel)>::query();
        Entry::repeating(self, move |world| {
            for (pos, vel) in query.iter_mut(world) {
                kernels::advance(pos, vel);
            }
        })
    }

    fn warm_by_for(self) -> Entry {
        let mut query = <&mut Heat>::query();
        Entry::repeating(self, move |world| {
            for heat in query.iter_mut(world) {
                kernels::warm(heat);
            }
        })
    }
}
