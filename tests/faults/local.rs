//! F4: what is declared local stays out of the state, and cannot change it.

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::reflect::{ComponentType, TypeDescription};
use ashlar_ecs::*;
use ashlar_tests::*;

use crate::faults::common::*;

#[derive(Resource)]
#[resource(local)]
struct Camera(f32);

#[derive(Resource, Clone)]
#[resource(name = "Score")]
struct Score(NativeBox<u32>);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(local, enableable)]
struct Tint(u8);

#[derive(BufferElement, Clone, Copy)]
#[component(local)]
struct Spark(u8);

#[derive(ManagedComponent, Clone, Default)]
#[component(local)]
struct Mesh(Option<std::sync::Arc<str>>);

/// A local system whose update is a closure.
struct Local<F>(F, UpdateOrder, u32);

fn local<F: FnMut(&mut SystemState) -> SystemResult>(update: F) -> Local<F> {
    Local(update, UpdateOrder::new(), 1)
}

impl<F: FnMut(&mut SystemState) -> SystemResult + Send + 'static> System for Local<F> {
    fn is_local(&self) -> bool {
        true
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.0(state)
    }

    fn update_order(&self) -> UpdateOrder {
        self.1.clone()
    }

    fn update_interval(&self, _: GroupId) -> u32 {
        self.2
    }
}

/// Each of its kinds changes every `Health` in a way that depends on their order.
struct Scale<const BY: u32>;

impl<const BY: u32> System for Scale<BY> {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        state
            .entity_job::<&mut Health>()
            .schedule(|health, _| health.0 = health.0 % 1000 * BY + 1)?;
        Ok(())
    }

    fn update_interval(&self, _: GroupId) -> u32 {
        if BY == 5 { 2 } else { 1 }
    }
}

#[test]
fn f4_a_peer_with_local_systems_resources_and_values_has_the_hashes_and_saves_of_one_without()
-> TestResult {
    let build = |is_player: bool| -> Result<World> {
        let mut world = with_workers(is_player.into());
        let knight = world.create_entity((Health(1), Tint(is_player.into())))?;
        world.add_buffer::<Spark>(knight)?;
        world.add_component(knight, Mesh(is_player.then(|| "knight".into())))?;
        if is_player {
            world.insert_resource(Camera(0.0))?;
            world.add_system(Local(|_: &mut SystemState| Ok(()), UpdateOrder::new(), 2))?;
            let render = world.add_system(local(move |state| {
                state.resource_mut::<Camera>()?.0 += 1.0;
                state.set_component_enabled::<Tint>(knight, false)?;
                state.get_buffer_mut(knight)?.push(Spark(1));
                state
                    .entity_job::<(&Health, &mut Mesh)>()
                    .schedule(|(_, mesh), _| mesh.0 = None)?;
                Ok(())
            }))?;
            world.add_to_group::<PresentationSystemGroup>(render)?;
        }
        world.add_system(Scale::<2>)?;
        world.add_system(Scale::<5>)?;
        let barrier = world.system_mut::<EntityCommandBufferSystem<EndSimulation>>()?;
        barrier.create_command_buffer().record()?.create_entity(Tint(is_player.into()));
        Ok(world)
    };
    let (mut player, mut server) = (build(true)?, build(false)?);
    assert_eq!(player.state_hash()?, server.state_hash()?);
    assert_eq!(play(&mut player, 5)?, play(&mut server, 5)?);
    assert_eq!(player.save()?.as_bytes(), server.save()?.as_bytes());
    assert_eq!(player.resource::<Camera>()?.0, 5.0);
    assert_exact(|| build(true))
}

#[test]
fn f4_a_local_systems_constraints_never_reorder_the_others() -> TestResult {
    let build = |order: UpdateOrder| -> Result<World> {
        let mut world = World::new();
        world.create_entity(Health(1))?;
        world.add_system(Scale::<2>)?;
        world.add_system(Scale::<3>)?;
        world.add_system(Local(|_: &mut SystemState| Ok(()), order, 1)).map(|_| world)
    };
    let plain = play(&mut build(UpdateOrder::new())?, 2)?;
    assert_eq!(play(&mut build(UpdateOrder::new().before::<Scale<2>>())?, 2)?, plain);
    let mut reversing = build(UpdateOrder::new().after::<Scale<3>>().before::<Scale<2>>())?;
    assert_says(reversing.update(), &["has a cycle"]);
    Ok(())
}

#[test]
fn f4_a_restore_and_a_load_leave_a_local_resource_and_a_later_local_system_alone() -> TestResult {
    let mut world = World::new();
    let knight = world.create_entity(Tint(7))?;
    world.add_component(knight, Mesh(Some("knight".into())))?;
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    world.insert_resource(Camera(0.0))?;
    world.add_system(local(|state| Ok(state.resource_mut().map(|Camera(x)| *x += 1.0)?)))?;
    world.update()?;
    world.restore(&snapshot)?;
    world.update()?;
    world.load(&save)?;
    world.update()?;
    assert_eq!(world.remove_resource::<Camera>().map(|camera| camera.0), Some(3.0));
    assert_eq!(
        (world.get_component(knight)?, &world.get_component_ref::<Mesh>(knight)?.0),
        (Tint(0), &None)
    );
    Ok(())
}

#[test]
fn f4_a_local_systems_changed_filter_sees_each_write_once_and_what_a_restore_rewrote() -> TestResult
{
    let (mut world, seen) = (World::new(), Log::default());
    let seats = world.create_entities((0..12).map(Seat))?;
    let (log, mut query) = (seen.clone(), None);
    world.add_system(local(move |state| {
        if query.is_none() {
            query.insert(state.query().all::<Seat>().build()?).set_changed_filter::<Seat>(state)?;
        }
        Ok(query
            .iter()
            .try_for_each(|query| query.for_each::<&Seat>(state, |seat| log.push(seat.0)))?)
    }))?;
    let changed = |world: &mut World| world.update().map(|()| seen.take());
    assert_eq!(changed(&mut world)?.len(), 12);
    assert_eq!(changed(&mut world)?, [0; 0]);

    let snapshot = world.snapshot()?;
    world.set_component(seats[5], Seat(50))?;
    assert_eq!(changed(&mut world)?, [4, 50, 6, 7]);
    assert_eq!(changed(&mut world)?, [0; 0]);
    world.restore(&snapshot)?;
    assert_eq!(changed(&mut world)?, [4, 5, 6, 7]);
    world.restore(&snapshot)?;
    world.set_component(seats[0], Seat(9))?;
    assert_eq!(changed(&mut world)?, [9, 1, 2, 3]);
    Ok(())
}

#[test]
fn f4_a_local_system_is_refused_every_way_of_changing_state() -> TestResult {
    type Attempt = fn(&mut SystemState, Entity, SystemHandle) -> SystemResult;
    let attempts: [Attempt; 27] = [
        |state, _, _| Ok(state.create_entity(()).map(drop)?),
        |state, _, _| Ok(state.create_archetype::<Armor>().map(drop)?),
        |state, _, _| {
            let of = ComponentType::resolve(state, &Health::stable_name())?;
            Ok(state.create_archetype_of_types(&[&of]).map(drop)?)
        },
        |state, knight, _| Ok(state.destroy_entity(knight).map(drop)?),
        |state, knight, _| Ok(state.add_component(knight, Tint(1)).map(drop)?),
        |state, knight, _| Ok(state.set_component(knight, Health(2))?),
        |state, knight, _| Ok(state.set_component_enabled::<Shield>(knight, false)?),
        |state, _, _| Ok(state.component_lookup_mut::<Health>().map(drop)?),
        |state, _, _| Ok(state.for_each::<&mut Health>(|health| health.0 = 2)?),
        |state, _, _| Ok(state.get_singleton_mut::<Health>().map(drop)?),
        |state, _, _| {
            let query = state.query().all_mut::<Health>().build()?;
            Ok(query.copy_from_component_array(state, &[Health(2)])?)
        },
        |state, _, _| {
            let query = state.query().all::<Shield>().build()?;
            Ok(state.each(&query).destroy().map(drop)?)
        },
        |state, knight, _| {
            let of = ComponentType::resolve(state, &Health::stable_name())?;
            Ok(state.mark_changed(knight, &of).map(drop)?)
        },
        |state, _, _| {
            Ok(state.entity_job::<&mut Health>().schedule(|own, _| own.0 = 2).map(drop)?)
        },
        |state, _, _| Ok(state.entity_job::<&mut Health>().run(|own, _| own.0 = 2)?),
        |state, _, _| Ok(state.job(WriteLookup::<Health>::new()).schedule(|_| {}).map(drop)?),
        |state, knight, _| {
            let of = ComponentType::resolve(state, &Health::stable_name())?;
            Ok(state.component_unmarked(knight, &of).map(drop)?)
        },
        |state, _, _| Ok(state.create_command_buffer::<EndSimulation>().map(drop)?),
        |state, knight, _| {
            let buffer = EntityCommandBuffer::new();
            buffer.record()?.destroy_entity(knight);
            Ok(buffer.playback(state).map(drop)?)
        },
        |state, _, _| Ok(state.resource_mut::<Score>().map(drop)?),
        |state, _, _| {
            state.remove_resource::<Score>();
            Ok(())
        },
        |state, _, _| Ok(state.resource::<Score>()?.0.write().map(|mut score| *score = 2)?),
        |state, _, _| {
            let score = state.resource::<Score>()?.0.read_write();
            Ok(state.job(score).schedule(|score| *score = 2).map(drop)?)
        },
        |state, _, other| Ok(state.set_system_enabled(other, false)?),
        |state, _, other| Ok(state.add_to_group::<LateSimulationSystemGroup>(other)?),
        |state, _, _| Ok(state.create_system(Scale::<3>).map(drop)?),
        |state, _, _| Ok(state.system_mut::<FixedStepSimulationSystemGroup>().map(drop)?),
    ];
    for (number, attempt) in attempts.into_iter().enumerate() {
        let mut world = World::new();
        let knight = world.create_entity((Health(1), Shield(1)))?;
        world.insert_resource(Score(NativeBox::new(1)))?;
        let other = world.add_system(Scale::<2>)?;
        let hash = world.state_hash()?;
        let system = world.add_system(local(move |state| attempt(state, knight, other)))?;
        for _ in 0..2 {
            let outcome = world.update_system(system);
            assert!(outcome.is_err(), "attempt {number}");
            assert_says(outcome, &["a local system"]);
            assert_eq!(world.state_hash()?, hash, "attempt {number}");
        }
        world.update_system(other)?;
    }
    Ok(())
}

#[test]
fn f4_a_local_type_is_neither_replicated_nor_saved_without_a_default() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    #[component(name = "Voice", local)]
    struct Voice(std::sync::mpsc::Sender<u8>);

    let mut world = World::new();
    assert_says(ReplicationServer::new::<Tint>(&mut world), &["Tint", "local"]);
    let knight = world.create_entity(())?;
    let barrier = world.system_mut::<EntityCommandBufferSystem<EndSimulation>>()?;
    barrier
        .create_command_buffer()
        .record()?
        .add_component(knight, Voice(std::sync::mpsc::channel().0));
    // First it waits at the barrier, and then the entity has it.
    for _ in 0..2 {
        world.snapshot().and(world.state_hash())?;
        assert_says(world.save(), &["`Voice`", "`Default`"]);
        world.update()?;
    }
    Ok(())
}

#[test]
fn f4_a_described_type_can_be_local() -> TestResult {
    let mut world = World::new();
    let glow = TypeDescription::new("Glow").field("level", u8::field_type()).local();
    let (glow, knight) = (world.register_described(&glow)?, world.create_entity(())?);
    world.add_type(knight, &glow)?;
    let hash = world.state_hash()?;
    world.set_field(knight, &glow.field::<u8>("level")?, 3)?;
    assert_eq!(world.state_hash()?, hash);
    Ok(())
}

#[test]
fn f4_the_hash_covers_waiting_commands_whatever_the_workers() -> TestResult {
    let hash = |workers: usize, health: u32| {
        let mut world = with_workers(workers);
        let buffer =
            world.system_mut::<EntityCommandBufferSystem<EndSimulation>>()?.create_command_buffer();
        world.job(buffer.parallel_writer()).schedule_parallel(64, 1, move |commands, index| {
            let mut commands = commands.with_key(index);
            let created = commands.create_entity(Health(health));
            commands.add_component(created, Target(created));
        })?;
        world.state_hash()
    };
    assert_eq!(hash(0, 1)?, hash(3, 1)?);
    assert_ne!(hash(0, 1)?, hash(0, 2)?);
    Ok(())
}

#[derive(Resource, Clone, Default)]
#[resource(name = "Selection")]
struct Selection(EntityQuery, SystemHandle);

#[test]
fn f4_a_local_write_to_what_no_hash_had_seen_is_reported_by_the_next() -> TestResult {
    type Attempt = fn(&mut SystemState) -> SystemResult;
    let attempts: [(Attempt, &str); 2] = [
        (|state| Ok(state.resource::<Score>()?.0.write().map(drop)?), "`Score`"),
        (|state| Ok(state.resource::<Selection>()?.0.reset_filter(state)?), "`Selection`"),
    ];
    for (attempt, holder) in attempts {
        let mut world = World::new();
        let query = world.query().all::<Team>().build()?;
        world.insert_resource(Selection(query, SystemHandle::default()))?;
        world.insert_resource(Score(NativeBox::new(0)))?;
        world.add_system(local(attempt))?;
        world.update()?;
        assert_says(world.state_hash(), &[holder, "a local system has written"]);
        world.state_hash()?;
        assert_says(world.update(), &["a local system"]);
    }
    Ok(())
}

#[test]
fn f4_a_local_system_may_run_a_second_world_that_has_state_of_its_own() -> TestResult {
    let (mut world, mut inner, score) = (World::new(), World::new(), NativeBox::new(0));
    inner.insert_resource(Score(score.clone()))?;
    inner.add_system(Script::new(|state| {
        Ok(state.resource::<Score>()?.0.write().map(|mut score| *score += 1)?)
    }))?;
    world.add_system(local(move |_| Ok(play(&mut inner, 2).map(drop)?)))?;
    play(&mut world, 2)?;
    assert_eq!(*score.read()?, 4);
    Ok(())
}

#[test]
fn f4_state_cannot_hold_the_handles_of_a_local_system_or_of_another_world() -> TestResult {
    let (mut world, mut other) = (World::new(), World::new());
    let render = world.add_system(local(|state| {
        let query = state.query().all::<Health>().build()?;
        *state.context::<EntityQuery>()?.0 = query;
        Ok(())
    }))?;
    let mut renders = EntityQuery::default();
    world.update_with(&mut renders)?;
    for selection in [
        Selection(renders, SystemHandle::default()),
        Selection(other.query().all::<Health>().build()?, SystemHandle::default()),
        Selection(EntityQuery::default(), render),
        Selection(EntityQuery::default(), other.add_system(Scale::<2>)?),
    ] {
        world.insert_resource(selection)?;
        assert_no_copy(&mut world, &["`Selection`", "another world", "local"]);
    }
    Ok(())
}
