//! A world with something of every part of the format. `format-1.save` is this world and
//! `format-2.save` holds it, so neither these types' names and fields nor what `fill` does may change.

use std::collections::BTreeMap;

use ashlar_ecs::barriers::BeginSimulation;
use ashlar_ecs::*;

#[derive(Field, Clone, Copy, Debug, PartialEq)]
#[repr(i16)]
pub enum Mood {
    Calm = 0,
    Cross = -2,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "all::Numbers", max_chunk_capacity = 2)]
pub struct Numbers {
    pub flag: bool,
    pub unsigned: [u16; 2],
    pub wide: u128,
    pub signed: i64,
    pub single: f32,
    pub double: f64,
    pub mood: Mood,
    #[field(pod)]
    pub opaque: [u8; 3],
}

pub const NUMBERS: Numbers = Numbers {
    flag: true,
    unsigned: [1, 0x0203],
    wide: 1 << 100,
    signed: -5,
    single: 1.5,
    double: -0.25,
    mood: Mood::Cross,
    opaque: [7, 8, 9],
};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "all::Ids", enableable)]
pub struct Ids(pub Entity, pub EntityArchetype);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "all::Marked", cleanup)]
pub struct Marked;

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
#[component(name = "all::Friend", internal_capacity = 1)]
pub struct Friend(pub Entity);

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
#[component(name = "all::Side")]
pub struct Side(pub u8);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "all::Extent")]
pub struct Extent(pub i8);

#[derive(ManagedComponent, State, Clone, Debug, PartialEq)]
#[component(name = "all::Name")]
pub struct Name(pub String, pub Option<Entity>);

#[derive(ManagedComponent, Clone, Debug, PartialEq)]
#[component(name = "all::Image")]
pub struct Image(pub Vec<u8>);

#[derive(Resource, Clone, Debug, PartialEq)]
#[resource(name = "all::Ledger")]
pub struct Ledger {
    pub entries: BTreeMap<String, Vec<Mood>>,
    pub count: usize,
}

#[derive(Default)]
pub struct Ticker {
    pub ticks: u32,
}

impl System for Ticker {
    state_fields!(ticks);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        state.require_matching_queries_for_update();
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.ticks += 1;
        Ok(state.for_each::<&Numbers>(|_| {})?)
    }
}

/// It has the systems and knows the types.
pub fn empty() -> Result<World> {
    let mut world = World::new();
    world.register_components::<(Numbers, Ids, Marked, Friend, Side, Extent, ChunkComponent<Extent>)>()?;
    world.register_derived_codec::<Name>()?;
    world.register_codec(|image: &Image| Ok(image.0.clone()), |bytes| Ok(Image(bytes.into())))?;
    world.register_resource::<Ledger>()?;
    world.add_system(Ticker::default())?;
    Ok(world)
}

pub fn entity(index: u64, version: u64) -> Entity {
    Entity::from_bits(index << 32 | version)
}

pub fn filled() -> Result<World> {
    let mut world = empty()?;
    fill(&mut world).map(|()| world)
}

pub fn fill(world: &mut World) -> Result<()> {
    let plain = world.create_entities([NUMBERS; 5])?;
    world.destroy_entity(plain[0])?;
    world.destroy_entity(plain[2])?;
    let archetype = world.create_archetype::<(Extent, Friend)>()?;
    let hero = world.create_entity(Ids(plain[1], archetype))?;
    world.set_component_enabled::<Ids>(hero, false)?;
    world.add_buffer(hero)?.extend([plain[1], plain[2], hero].map(Friend));
    world.add_shared_component(hero, Side(3))?;
    world.add_component(hero, Name("Ærø".into(), Some(hero)))?;
    world.add_component(hero, Image(vec![0, 255]))?;
    world.each(&[hero]).add_chunk_component(Extent(-4))?;
    world.add_component(plain[4], Marked)?;
    world.destroy_entity(plain[4])?;
    world
        .insert_resource(Ledger { entries: [("a".into(), vec![Mood::Cross])].into(), count: 2 })?;
    world.set_time(Time { elapsed: 0.5, delta: 0.5 })?;
    world.update()?;

    let sided = world.query().all::<Side>().none::<Marked>().build()?;
    sided.set_shared_filter(world, Side(3))?;
    let buffer =
        world.system_mut::<EntityCommandBufferSystem<BeginSimulation>>()?.create_command_buffer();
    let mut commands = buffer.record()?;
    let (first, second) =
        (commands.create_entity_of(archetype), commands.create_entity((NUMBERS, Extent(1))));
    commands.set_buffer(first).push(Friend(second));
    commands.append_to_buffer(first, Friend(hero));
    commands.add_component(second, Name("new".into(), None));
    commands.each(&[first, second]).remove_component::<(Extent, Marked)>();
    commands.each(&sided).add_component(Extent(9));
    Ok(())
}
