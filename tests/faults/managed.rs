//! F2: managed values are hashed, remapped, saved, replicated and shown.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use ashlar_ecs::reflect::ComponentType;
use ashlar_ecs::*;
use ashlar_tests::*;

use crate::faults::common::*;

#[derive(State, Clone, Debug, PartialEq)]
struct Stop {
    at: Entity,
    detours: Vec<Stop>,
}

/// Its `State` is written by hand.
#[derive(Clone, Debug, PartialEq)]
struct Escort(Entity);

impl State for Escort {
    fn to_state(&self) -> Value {
        self.0.to_state()
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        Entity::from_state(value).map(Self)
    }

    fn blank_state() -> Self {
        Self(Entity::NULL)
    }
}

#[derive(ManagedComponent, State, Clone, Debug, PartialEq)]
#[component(name = "Route")]
struct Route {
    label: String,
    first: Stop,
    tolls: BTreeMap<Entity, Option<Target>>,
    escort: Escort,
}

fn route(to: Entity) -> Route {
    let first = Stop { at: to, detours: vec![Stop { at: to, detours: Vec::new() }] };
    Route { label: "a".into(), first, tolls: [(to, Some(Target(to)))].into(), escort: Escort(to) }
}

/// It does not derive `State`, but its fields are.
#[derive(ManagedComponent, Clone, Debug, PartialEq)]
struct Name(String, Entity);

/// It is no state, and holds an entity all the same.
#[derive(ManagedComponent, Clone)]
#[component(name = "Sprite")]
enum Sprite {
    Following { whom: Entity, _texture: Arc<AtomicU32> },
}

/// A goal, and a walker that names it in every way.
fn walker_and_goal(world: &mut World) -> Result<[Entity; 2]> {
    let [walker, goal] = [1, 2].map(|id| world.create_entity(Health(id)));
    let (walker, goal) = (walker?, goal?);
    world.add_component(walker, route(goal))?;
    world.add_component(walker, Name("n".into(), goal))?;
    world.add_component(walker, Sprite::Following { whom: goal, _texture: Arc::default() })?;
    Ok([walker, goal])
}

fn assert_leads_to(world: &World, walker: Entity, goal: Entity) -> TestResult {
    assert_eq!(*world.get_component_ref::<Route>(walker)?, route(goal));
    assert_eq!(world.get_component_ref::<Name>(walker)?.1, goal);
    let &Sprite::Following { whom, .. } = world.get_component_ref(walker)?;
    assert_eq!(whom, goal);
    Ok(())
}

#[test]
fn f2_a_managed_value_is_hashed_saved_shown_and_replicated_with_no_registration() -> TestResult {
    let mut world = World::new();
    let [walker, goal] = walker_and_goal(&mut world)?;
    world.remove_component::<Sprite>(walker)?;
    let (save, hash) = (world.save()?, world.state_hash()?);

    world.get_component_mut::<Name>(walker)?.0.push('!');
    assert_ne!(world.state_hash()?, hash);
    world.load(&save)?;
    assert_eq!(world.state_hash()?, hash);
    world.get_component_mut::<Route>(walker)?.first.detours[0].at = walker;
    assert_ne!(world.state_hash()?, hash);
    world.load(&save)?;

    let of = ComponentType::resolve(&world, "Route")?;
    assert_eq!(
        world.component(walker, &of)?.ok_or("it has one")?.to_value(),
        route(goal).to_state()
    );

    let mut mirror = World::new();
    mirror.create_entities([(); 5])?;
    let mut server = ReplicationServer::new::<(Health, Route)>(&mut world)?;
    let mut client = ReplicationClient::new::<(Health, Route)>(&mut mirror)?;
    server.capture(&mut world)?;
    client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
    let [walker, goal] = [walker, goal].map(|own| client.replica_of(own).expect("it has arrived"));
    assert_eq!(*mirror.get_component_ref::<Route>(walker)?, route(goal));
    Ok(())
}

#[test]
fn f2_entities_in_a_managed_value_follow_an_instance_a_copy_and_a_move() -> TestResult {
    let mut level = World::new();
    let [walker, goal] = walker_and_goal(&mut level)?;
    let clones = level.instantiate_set(&[walker, goal])?;
    assert_leads_to(&level, clones[0], clones[1])?;
    assert_leads_to(&level, walker, goal)?;

    let mut game = World::new();
    game.create_entities([Health(999); 7])?;
    let copies = game.copy_entities_from(&level, &[walker, goal])?;
    assert_leads_to(&game, copies[0], copies[1])?;
    let alone = game.copy_entities_from(&level, &[walker])?;
    assert_leads_to(&game, alone[0], Entity::NULL)?;

    let all = level.universal_query();
    let moved = BTreeMap::from_iter(game.move_entities_from(&mut level, &all)?);
    assert_leads_to(&game, moved[&walker], moved[&goal])
}

#[test]
fn f2_an_archetype_in_a_managed_value_becomes_the_new_worlds() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Spawns(Vec<EntityArchetype>);

    let mut level = World::new();
    let (spawner, kind) = (level.create_entity(())?, level.create_archetype::<(Health, Armor)>()?);
    level.add_component(spawner, Spawns(vec![kind]))?;
    let (mut copying, mut moving) = (World::new(), World::new());
    let copy = copying.copy_entities_from(&level, &[spawner])?[0];
    let moved = move_all(&mut level, &mut moving)?[0];
    for (mut world, spawner) in [(copying, copy), (moving, moved)] {
        let kind = world.get_component_ref::<Spawns>(spawner)?.0[0];
        let spawned = world.create_entity_of(kind)?;
        assert!(world.has_component::<Armor>(spawned));
    }
    Ok(())
}

#[test]
fn f2_a_placeholder_in_a_recorded_managed_value_is_resolved_or_refused() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::repeatable());
    let walker = world.create_entity(())?;
    let goal = buffer.record()?.create_entity(Health(3));
    buffer.record()?.add_component(walker, route(goal));
    for _ in 0..2 {
        let created = buffer.playback(&mut world)?;
        assert_eq!(*world.get_component_ref::<Route>(walker)?, route(created[0]));
    }
    let other = EntityCommandBuffer::new();
    other.record()?.add_component(walker, Name("n".into(), goal));
    assert_says(other.playback(&mut world), &["placeholder"]);
    assert!(!world.has_component::<Name>(walker));
    Ok(())
}

#[test]
fn f2_a_managed_value_that_is_no_state_is_refused_by_name_even_in_a_waiting_command() -> TestResult
{
    let mut world = World::new();
    let [walker, goal] = walker_and_goal(&mut world)?;
    assert_no_copy(&mut world, &["`Sprite`", "implement `State`", "local"]);
    world.remove_component::<Sprite>(walker)?;
    world.snapshot()?;

    let barrier = world.system_mut::<EntityCommandBufferSystem<barriers::EndSimulation>>()?;
    let sprite = Sprite::Following { whom: goal, _texture: Arc::default() };
    barrier.create_command_buffer().record()?.add_component(walker, sprite);
    assert_no_copy(&mut world, &["`Sprite`"]);
    Ok(())
}

#[test]
fn f2_a_restore_says_so_if_a_value_with_a_codec_shares_data_with_its_clone() -> TestResult {
    #[derive(ManagedComponent, Clone, Default)]
    #[component(name = "Hits")]
    struct Hits(Arc<AtomicU32>);

    let mut world = World::new();
    world.register_codec(
        |hits: &Hits| Ok(hits.0.load(Ordering::Relaxed).to_le_bytes().into()),
        |bytes| Ok(Hits(Arc::new(u32::from_le_bytes(bytes.try_into()?).into()))),
    )?;
    let target = world.create_entity(())?;
    world.add_component(target, Hits::default())?;
    let (snapshot, hash) = (world.snapshot()?, world.state_hash()?);
    world.restore(&snapshot)?;

    world.get_component_ref::<Hits>(target)?.0.fetch_add(1, Ordering::Relaxed);
    assert_ne!(world.state_hash()?, hash);
    assert_says(world.restore(&snapshot), &["`Hits`", "NativeBox"]);
    Ok(())
}

#[test]
fn f18_all_nans_hash_alike_wherever_they_are() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Speed(u8, [f32; 2], f64);

    #[derive(BufferElement, Clone, Copy)]
    struct Sample(f32);

    #[derive(ManagedComponent, Clone)]
    struct Curve(Vec<f64>);

    #[derive(Resource, Clone)]
    struct Wind(Option<f32>, Value);

    let hash = |single: f32, double: f64| {
        let mut world = World::new();
        let entity = world.create_entity(Speed(1, [2.0, single], double))?;
        world.add_buffer(entity)?.push(Sample(single));
        world.add_component(entity, Curve(vec![double]))?;
        world.insert_resource(Wind(Some(single), Value::F64(double)))?;
        let barrier = world.system_mut::<EntityCommandBufferSystem<barriers::EndSimulation>>()?;
        barrier.create_command_buffer().record()?.create_entity(Speed(1, [single; 2], double));
        world.state_hash()
    };
    let with_payload = hash(f32::from_bits(0x7fc0_0123), f64::from_bits(0x7ff8 << 48 | 5))?;
    assert_eq!([hash(f32::NAN, f64::NAN)?, hash(-f32::NAN, -f64::NAN)?], [with_payload; 2]);
    assert_ne!(hash(f32::INFINITY, f64::NAN)?, with_payload);
    assert_ne!(hash(0.0, 0.0)?, hash(-0.0, 0.0)?);
    Ok(())
}
