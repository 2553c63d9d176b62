//! Ashlar.

use ashlar_ecs::{Entity, Event, EventReader, EventWriter, Relation, Res, ResMut, Resource, World};

use crate::data::{Health, Heat, Pos, Vel};
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::gameplay::{ForLoops, Gameplay, parent_of};

impl ForLoops for World {
    fn advance_by_for(self) -> Entry {
        Entry::repeating(self, |world| {
            for (pos, vel) in world.iter_mut::<(&mut Pos, &Vel)>().unwrap() {
                kernels::advance(pos, vel);
            }
        })
    }

    fn warm_by_for(self) -> Entry {
        Entry::repeating(self, |world| {
            for heat in world.iter_mut::<&mut Heat>().unwrap() {
                kernels::warm(heat);
            }
        })
    }
}

#[derive(Event, Clone)]
struct Hit {
    attacker: u32,
    damage: u32,
}

#[derive(Resource, Clone)]
struct Attackers(u32);

#[derive(Resource, Clone)]
struct Total(u64);

#[derive(Relation, Clone, Copy)]
#[relation(hierarchy, destroy_source)]
struct ChildOf(Entity);

impl Gameplay for World {
    fn exchange_events(mut self, count: u32) -> Entry {
        fn write(mut hits: EventWriter<Hit>, attackers: Res<Attackers>) {
            hits.extend((0..attackers.0).map(|attacker| Hit { attacker, damage: attacker % 8 }));
        }
        fn read(mut hits: EventReader<Hit>, mut total: ResMut<Total>) {
            total.0 = hits.read().map(|hit| u64::from(hit.attacker ^ hit.damage)).sum();
        }
        self.insert_resource(Attackers(count)).unwrap();
        self.insert_resource(Total(0)).unwrap();
        self.add_system(write).unwrap();
        self.add_system(read).unwrap();
        Entry::reading(self, |world| {
            world.update().unwrap();
            world.total()
        })
    }

    fn observe_health(&mut self) {
        self.insert_resource(Total(0)).unwrap();
        self.on_add::<Health>(|world, entity| {
            world.resource_mut::<Total>()?.0 += u64::from(world.get_component::<Health>(entity)?.0);
            Ok(())
        })
        .unwrap();
    }

    fn add_health(&mut self, id: Entity, health: u32) {
        self.add_component(id, Health(health)).unwrap();
    }

    fn total(&self) -> u64 {
        self.resource::<Total>().unwrap().0
    }

    fn link(&mut self, ids: &[Entity]) {
        for (place, &id) in ids.iter().enumerate().skip(1) {
            self.add_component(id, ChildOf(ids[parent_of(place)])).unwrap();
        }
    }

    fn walk(&mut self, root: Entity) -> u64 {
        let (family, positions) =
            (self.related::<ChildOf>().unwrap(), self.component_lookup::<Pos>().unwrap());
        family.descendants(root).map(|id| positions[id].x as u64).sum()
    }

    fn destroy_tree(&mut self, root: Entity) {
        self.destroy_entity(root).unwrap();
    }
}
