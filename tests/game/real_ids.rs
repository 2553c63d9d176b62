//! A function's `CommandWriter` gives real ids (G9).

use ashlar_ecs::*;
use ashlar_tests::{Armor, Health, TestResult, schedule_reader, with_workers};

/// The ids that a function was given.
#[derive(Resource, Clone, Default)]
struct Given(Vec<Entity>);

#[derive(Component, Clone, Copy)]
struct Chases(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(many)]
struct Likes(Entity);

/// Its free slots are 1 and 3, of five.
fn with_gaps(mut world: World) -> Result<(World, Vec<Entity>)> {
    world.insert_resource(Given::default())?;
    let old = world.create_entities([Armor(0); 5])?;
    world.destroy_entity(old[1])?;
    world.destroy_entity(old[3])?;
    Ok((world, old))
}

fn given(world: &World) -> Result<Vec<Entity>> {
    Ok(world.resource::<Given>()?.0.clone())
}

fn assert_dead_for_good(world: &mut World, ids: &[Entity]) -> TestResult {
    world.check_invariants()?;
    let slots = world.create_entities([Armor(0); 20])?;
    for id in ids {
        assert!(!id.is_placeholder() && !world.exists(*id), "{id}");
        assert!(slots.iter().any(|new| new.index() == id.index()), "{id} has lost its slot");
    }
    Ok(())
}

#[test]
fn g9_a_new_id_can_be_kept_in_a_component_an_event_and_own_state() -> TestResult {
    #[derive(Event, Clone)]
    struct Summoned(Entity);

    fn summon(
        mut commands: CommandWriter,
        all: Query<&mut Chases>,
        mut told: EventWriter<Summoned>,
        mut last: Own<Option<Entity>>,
    ) {
        last.take().into_iter().for_each(|old| commands.destroy_entity(old));
        for chases in all {
            chases.0 = commands.create_entity(Health(7));
            told.write(Summoned(chases.0));
            *last = Some(chases.0);
        }
    }
    fn greet(mut told: EventReader<Summoned>, all: Query<&Health>) -> SystemResult {
        assert_eq!(all.get(told.read().next().ok_or("none was sent")?.0)?.0, 7);
        Ok(())
    }
    let mut world = World::new();
    let wolf = world.create_entity(Chases(Entity::NULL))?;
    world.add_system((summon, greet))?;
    for _ in 0..3 {
        world.update()?;
        assert_eq!(world.get_component::<Health>(world.get_component::<Chases>(wolf)?.0)?.0, 7);
        assert_eq!(world.entity_count(), 2);
    }
    Ok(())
}

#[test]
fn g9_no_destruction_linked_group_or_observer_disturbs_a_given_id() -> TestResult {
    let (mut world, old) = with_gaps(World::new())?;
    let (first, root, part) = (old[0], old[2], old[4]);
    world.add_component(root, Health(1))?;
    world.link(root, &[part])?;
    let archetype = world.create_archetype::<Health>()?;
    world.on_add::<Health>(|world, _| {
        world.check_invariants()?;
        world.create_entity(Chases(Entity::NULL))?;
        schedule_reader::<Armor>(world)?;
        Ok(())
    })?;
    world.add_system(move |mut commands: CommandWriter, mut given: ResMut<Given>| {
        commands.destroy_entity(first);
        given.0 = vec![commands.create_entity(Health(0)), commands.instantiate(root)];
        let brief = commands.create_entity(());
        commands.destroy_entity(brief);
        for health in 2..200 {
            let new = commands.create_entity_of(archetype);
            commands.add_component(new, Armor(1));
            commands.set_component(new, Health(health));
            given.0.push(new);
        }
    })?;
    world.update()?;
    let ids = given(&world)?;
    for (health, &id) in (0..200).zip(&ids) {
        assert_eq!(world.get_component::<Health>(id)?.0, health);
    }
    assert_eq!((ids.len(), ids[0].index(), ids[1].index()), (200, 1, 3));
    assert_eq!(world.iter::<&Chases>()?.count(), 200);
    assert_eq!(world.create_entity(())?.index(), first.index(), "the freed slot is free again");
    Ok(world.check_invariants()?)
}

#[test]
fn g9_the_ids_of_a_function_that_fails_are_dead_for_good() -> TestResult {
    for panics in [false, true] {
        let (mut world, _) = with_gaps(with_workers(2))?;
        world.add_system(move |mut commands: CommandWriter, mut given: ResMut<Given>| {
            given.0 = Vec::from_iter((0..4).map(|_| commands.create_entity(Health(1))));
            assert!(!panics);
            Err::<(), _>("it fails")
        })?;
        schedule_reader::<Armor>(&mut world)?;
        assert!(world.update().is_err());
        let ids = given(&world)?;
        assert_dead_for_good(&mut world, &ids)?;
    }
    Ok(())
}

#[test]
fn g9_the_ids_that_a_failed_playback_leaves_are_dead_for_good() -> TestResult {
    #[derive(ManagedComponent)]
    struct Fragile;

    impl Clone for Fragile {
        fn clone(&self) -> Self {
            panic!("it cannot be cloned")
        }
    }
    for panics in [false, true] {
        let (mut world, old) = with_gaps(World::new())?;
        world.add_component(old[0], Fragile)?;
        let original = old[usize::from(!panics)];
        world.add_system(move |mut commands: CommandWriter, mut given: ResMut<Given>| {
            given.0 = vec![
                commands.create_entity(()),
                commands.instantiate(original),
                commands.create_entity(()),
            ];
        })?;
        let message = world.update().unwrap_err().to_string();
        assert!(
            message.contains(if panics { "cannot be cloned" } else { "`try_instantiate`" }),
            "{message}"
        );
        let ids = given(&world)?;
        assert!(world.exists(ids[0]));
        assert_dead_for_good(&mut world, &ids[1..])?;
    }
    Ok(())
}

#[test]
fn g12_the_id_of_an_instance_that_missed_is_dead_for_good() -> TestResult {
    let (mut world, old) = with_gaps(World::new())?;
    world.add_system(move |mut commands: CommandWriter, mut given: ResMut<Given>| {
        let missed = commands.try_instantiate(old[1]);
        commands.add_component(missed, Health(1));
        let copy = commands.instantiate(missed);
        let hunter = commands.create_entity(Chases(missed));
        commands.each(&[missed, hunter]).add_component(Health(2));
        given.0 = vec![missed, copy, hunter];
    })?;
    world.update()?;
    let ids = given(&world)?;
    assert_eq!(world.get_component::<Chases>(ids[2])?.0, ids[0]);
    assert_eq!(world.get_component::<Health>(ids[2])?.0, 2);
    assert_dead_for_good(&mut world, &ids[..2])
}

#[test]
fn g9_a_staged_link_waits_for_a_later_creation() -> TestResult {
    let (mut world, _) = with_gaps(World::new())?;
    world.add_system(|mut commands: CommandWriter, mut given: ResMut<Given>| {
        let fan = commands.create_entity(());
        let likes = commands.add_buffer::<Likes>(fan).id();
        let idol = commands.create_entity(());
        commands.reopen_buffer(likes).expect("it is this writer's").push(Likes(idol));
        given.0 = vec![fan, idol];
    })?;
    world.update()?;
    let ids = given(&world)?;
    assert_eq!(
        Vec::from_iter(world.get_buffer::<Likes>(ids[0])?.iter().map(|own| own.0)),
        [ids[1]]
    );
    assert_eq!(Vec::from_iter(world.related::<Likes>()?.sources(ids[1])), [ids[0]]);
    Ok(())
}

#[test]
fn g9_given_ids_are_the_same_after_a_restore_or_a_load_and_at_any_worker_count() -> TestResult {
    fn churn(
        mut commands: CommandWriter,
        mut given: ResMut<Given>,
        frame: FrameNumber,
    ) -> SystemResult {
        given.0.drain(..).step_by(2).for_each(|old| commands.destroy_entity(old));
        given.0.extend((0..300).map(|_| commands.create_entity(Health(1))));
        if frame.0 % 3 == 2 { Err("it fails".into()) } else { Ok(()) }
    }
    let game = |world| {
        let (mut world, _) = with_gaps(world)?;
        world.register_components::<Health>()?;
        world.add_system(churn).map(|_| world)
    };
    let hashes = |world: &mut World, frames| {
        let frame = |_| Ok((world.update().is_ok(), world.state_hash()?));
        (0..frames).map(frame).collect::<Result<Vec<_>>>()
    };
    for frames in 1..4 {
        let (mut world, mut peer) = (game(World::new())?, game(with_workers(3))?);
        peer.add_system((|_: Query<&Health>| {}).local_system())?;
        assert_eq!(hashes(&mut world, frames)?, hashes(&mut peer, frames)?);
        let (snapshot, save, hash) = (world.snapshot()?, world.save()?, world.state_hash()?);
        let rest = hashes(&mut world, 4)?;
        world.restore(&snapshot)?;
        world.check_invariants()?;
        assert_eq!((world.state_hash()?, &hashes(&mut world, 4)?), (hash, &rest));
        peer.load(&save)?;
        assert_eq!(hashes(&mut peer, 4)?, rest);
    }
    Ok(())
}

#[test]
fn g9_a_second_writer_is_refused_and_a_barriers_gives_placeholders() -> TestResult {
    let mut world = World::new();
    let refusal = world.add_system(|_: CommandWriter, _: (Time, CommandWriter)| {}).unwrap_err();
    assert!(refusal.to_string().contains("only one `CommandWriter`"));
    world.add_system(
        |mut now: CommandWriter, mut later: CommandsAt<barriers::EndSimulation>| {
            assert!(later.create_entity(Chases(now.create_entity(Health(4)))).is_placeholder());
        },
    )?;
    world.update()?;
    assert_eq!(world.get_component::<Health>(world.get_singleton::<Chases>()?.0)?.0, 4);
    Ok(())
}
