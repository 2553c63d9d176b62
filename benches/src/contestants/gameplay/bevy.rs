//! bevy_ecs, without change detection.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::system::SystemState;

use crate::data::{Health, Heat, Pos, Vel};
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::gameplay::{ForLoops, Gameplay, parent_of};

impl ForLoops for World {
    fn advance_by_for(mut self) -> Entry {
        let mut query = self.query::<(&mut Pos, &Vel)>();
        Entry::repeating(self, move |world| {
            for (mut pos, vel) in query.iter_mut(world) {
                kernels::advance(pos.bypass_change_detection(), vel);
            }
        })
    }

    fn warm_by_for(mut self) -> Entry {
        let mut query = self.query::<&mut Heat>();
        Entry::repeating(self, move |world| {
            for mut heat in query.iter_mut(world) {
                kernels::warm(heat.bypass_change_detection());
            }
        })
    }
}

#[derive(Message)]
struct Hit {
    attacker: u32,
    damage: u32,
}

#[derive(Resource)]
struct Total(u64);

impl Gameplay for World {
    fn exchange_events(mut self, count: u32) -> Entry {
        let write = move |mut hits: MessageWriter<Hit>| {
            hits.write_batch((0..count).map(|attacker| Hit { attacker, damage: attacker % 8 }));
        };
        fn read(mut hits: MessageReader<Hit>, mut total: ResMut<Total>) {
            total.0 = hits.read().map(|hit| u64::from(hit.attacker ^ hit.damage)).sum();
        }
        self.init_resource::<Messages<Hit>>();
        self.insert_resource(Total(0));
        let mut schedule = Schedule::default();
        schedule.set_executor(SingleThreadedExecutor::new());
        schedule.add_systems((write, read).chain());
        Entry::reading(self, move |world| {
            schedule.run(world);
            world.resource_mut::<Messages<Hit>>().update();
            world.total()
        })
    }

    fn observe_health(&mut self) {
        self.insert_resource(Total(0));
        self.add_observer(
            |added: On<Add<Health>>, healths: Query<&Health>, mut total: ResMut<Total>| {
                total.bypass_change_detection().0 +=
                    u64::from(healths.get(added.entity).unwrap().0);
            },
        );
    }

    fn add_health(&mut self, id: Entity, health: u32) {
        self.entity_mut(id).insert(Health(health));
    }

    fn total(&self) -> u64 {
        self.resource::<Total>().0
    }

    /// A batch takes two thirds of the time of single insertions.
    fn link(&mut self, ids: &[Entity]) {
        let links = ids.iter().enumerate().skip(1);
        self.insert_batch(links.map(|(place, &id)| (id, ChildOf(ids[parent_of(place)]))));
        self.flush();
    }

    fn walk(&mut self, root: Entity) -> u64 {
        let mut queries = SystemState::<(Query<&Children>, Query<&Pos>)>::new(self);
        let (children, positions) = queries.get(self).unwrap();
        children.iter_descendants(root).map(|id| positions.get(id).unwrap().x as u64).sum()
    }

    fn destroy_tree(&mut self, root: Entity) {
        self.despawn(root);
    }
}
