//! The world of `everything.rs`, with something of each part that format 2 has added.
//! `format-2.save` is this world.

use std::num::NonZeroU16;
use std::time::Duration;

use ashlar_ecs::mods::{Loader, Mod, Off};
use ashlar_ecs::*;

use crate::everything::{self, Side};

#[derive(Component, Clone, Copy)]
#[component(name = "all::Tint", local)]
struct Tint(u8);

#[derive(ManagedComponent, Clone)]
#[component(name = "all::Map")]
struct Map {
    shared: NativeArray<u16>,
    own: NativeList<Entity>,
    disposed: NativeBox<NativeBox<u8>>,
}

#[derive(Component, Clone, Copy)]
#[component(name = "all::Errand")]
pub enum Errand {
    Idle,
    Fetch { from: Option<Entity>, what: (char, NonZeroU16), within: Duration, steps: usize },
}

impl Errand {
    pub fn to(giver: Entity) -> Self {
        let (what, within) = (('ø', NonZeroU16::MAX), Duration::from_millis(1500));
        Self::Fetch { from: Some(giver), what, within, steps: 9 }
    }
}

#[derive(SharedComponent, Clone, PartialEq)]
#[component(name = "all::Livery")]
pub enum Livery {
    Painted(String, char),
}

/// Its list is long enough to be packed.
#[derive(Resource, Clone)]
#[resource(name = "all::Route")]
struct Route(Vec<Leg>);

#[derive(State, Clone)]
enum Leg {
    Rest,
    Visit { errand: Errand, notes: Vec<(String, Option<[u8; 2]>)> },
}

struct Keeper {
    tiles: NativeArray<u16>,
    sided: EntityQuery,
    itself: SystemHandle,
}

impl System for Keeper {
    state_fields!(tiles, sided, itself);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        (self.sided, self.itself) = (state.query().all::<Side>().build()?, state.handle());
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.tiles.write()?[1] = 7;
        state.require_for_update(&self.sided)?;
        Ok(self.sided.set_shared_filter(state, Side(3))?)
    }
}

struct Tutorial;

impl System for Tutorial {
    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        Ok(())
    }
}

struct Idle;

impl Mod for Idle {
    fn name(&self) -> &str {
        "idle"
    }

    fn init(&self, _: &mut Loader) -> Result<(), Off> {
        Ok(())
    }
}

pub fn empty() -> Result<World> {
    let (mut world, (sided, itself)) = (everything::empty()?, Default::default());
    world.register_components::<(Tint, Errand, Livery, Map)>()?;
    world.register_resource::<Route>()?;
    world.add_system(Keeper { tiles: NativeArray::filled(2, 0), sided, itself })?;
    world.load_mod(&Idle).expect("it resolves nothing");
    Ok(world)
}

pub fn filled() -> Result<World> {
    let mut world = empty()?;
    everything::fill(&mut world)?;
    let &Keeper { ref tiles, itself, .. } = world.system()?;
    let (shared, disposed) = (tiles.clone(), NativeBox::new(1));
    disposed.dispose()?;
    let holder = world.create_entity(Tint(9))?;
    world.add_component(
        holder,
        Map { shared, own: NativeBox::new(vec![holder]), disposed: NativeBox::new(disposed) },
    )?;
    world.create_entity((Errand::to(holder), Livery::Painted("red".into(), 'r')))?;
    world.create_entity(Errand::Idle)?;
    let visit =
        Leg::Visit { errand: Errand::to(holder), notes: vec![("gate".into(), Some([1, 2]))] };
    world.insert_resource(Route([vec![visit], vec![Leg::Rest; 64]].concat()))?;
    world.add_to_group::<PresentationSystemGroup>(itself)?;
    let tutorial = world.add_system(Tutorial)?;
    world.destroy_system(tutorial)?;
    world.set_mod_enabled("idle", false).expect("it is loaded");
    Ok(world)
}
