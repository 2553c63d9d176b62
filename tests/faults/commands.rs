//! Playbacks that are empty or fail, and write groups.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ashlar_ecs::*;
use ashlar_tests::*;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn f21_playing_an_empty_buffer_counts_as_its_playback() -> TestResult {
    let mut world = World::new();
    let (once, repeatable) = (EntityCommandBuffer::new(), EntityCommandBuffer::repeatable());
    for buffer in [&once, &repeatable] {
        buffer.set_should_playback(false)?;
        buffer.playback(&mut world)?;
        drop(buffer.record()?);

        buffer.set_should_playback(true)?;
        buffer.playback(&mut world)?;
        assert_refused!(buffer.record(), Error::AlreadyPlayed);
        assert_refused!(world.job(buffer.writer()).schedule(|_| {}), Error::AlreadyPlayed);
    }
    assert_refused!(once.playback(&mut world), Error::AlreadyPlayed);
    assert!(repeatable.playback(&mut world)?.is_empty());
    Ok(())
}

#[test]
fn f21_a_failed_command_names_its_types_and_counts_the_rest() -> TestResult {
    let (health, armor) = (Health::stable_name(), Armor::stable_name());
    type Failing = fn(&mut CommandWriter, Entity);
    let cases: [(Failing, String); 5] = [
        (|commands, dead| commands.add_component(dead, Health(1)), format!(" of `{health}`")),
        (
            |commands, dead| commands.each(&[dead]).add_zeroed::<(Health, Armor)>(),
            format!(" of `{health}, {armor}`"),
        ),
        (
            |commands, dead| commands.set_buffer(dead).push(Item(1)),
            format!(" of `{}`", Item::stable_name()),
        ),
        (
            |commands, _| _ = commands.create_entity((Armor(1), Armor(2))),
            format!(" of `{armor}, {armor}`"),
        ),
        (|commands, dead| _ = commands.instantiate(dead), "`instantiate`".to_owned()),
    ];
    for (fail, names) in cases {
        let (mut world, buffer) = (with_workers(2), EntityCommandBuffer::new());
        let dead = world.create_entity(())?;
        world.destroy_entity(dead)?;
        buffer.record()?.create_entity(());
        let job = world.job(buffer.parallel_writer());
        let recording = job.schedule_parallel(10, 1, move |commands, key| {
            let mut commands = commands.with_key(key);
            if key == 3 {
                fail(&mut commands, dead);
            }
            commands.create_entity(());
        });
        recording?.complete()?;

        let message = buffer.playback(&mut world).unwrap_err().to_string();
        assert!(message.contains(&format!("{names}, recorded at {}", file!())), "{message}");
        assert!(message.contains("8 later commands were not played"), "{message}");
        assert_eq!(world.entity_count(), 3);
    }
    Ok(())
}

#[test]
fn f21_a_failed_playback_resolves_the_placeholders_of_what_it_created() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let (leader, mut commands) = (world.create_entity(())?, buffer.record()?);
    let followers = commands.add_buffer(leader).id();
    let follower = commands.create_entity(Health(7));
    commands.reopen_buffer(followers).unwrap().push(Follower(follower));
    commands.destroy_entity(Entity::NULL);
    drop(commands);

    assert_refused!(buffer.playback(&mut world), Error::Command { not_played: 0, .. });
    let Follower(follower) = world.get_buffer(leader)?[0];
    assert_eq!(world.get_component::<Health>(follower)?, Health(7));
    Ok(())
}

#[test]
fn f21_a_type_that_is_read_exempts_its_write_group_and_theirs() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(write_group(Health, Armor))]
    struct Plating;
    /// The world never meets it. Its groups form a circle.
    #[derive(Component, Clone, Copy)]
    #[component(write_group(Armor, Rivet))]
    struct Frame;
    #[derive(Component, Clone, Copy)]
    #[component(write_group(Health, Frame))]
    struct Rivet;
    #[derive(Component, Clone, Copy)]
    #[component(write_group(Health))]
    struct Poison;

    let mut world = World::new();
    let plated = world.create_entity((Health(1), Armor(1), Plating))?;
    let riveted = world.create_entity((Health(1), Armor(1), Rivet))?;
    world.create_entity((Health(1), Armor(1), Poison))?;
    let mut matches = |rest: fn(QueryBuilder) -> QueryBuilder| {
        let writer = world.query().all_mut::<Health>().options(QueryOptions::FILTER_WRITE_GROUP);
        rest(writer).build()?.to_entity_array(&world)
    };
    assert_eq!(matches(|query| query.all::<Armor>())?, [plated, riveted]);
    assert_eq!(matches(|query| query.any::<Armor>())?, [plated, riveted]);
    assert_eq!(matches(|query| query.present::<Armor>())?, [plated, riveted]);
    assert_eq!(matches(|query| query)?, []);
    assert_eq!(matches(|query| query.all_mut::<Armor>())?, []);
    assert_eq!(matches(|query| query.all::<Armor>().none::<Frame>())?, [plated]);
    Ok(())
}

/// It panics when dropped, without the hook's message.
#[derive(ManagedComponent, Clone)]
struct Hostile(String);

impl Hostile {
    fn new() -> Self {
        Self("some memory".to_owned())
    }
}

impl Drop for Hostile {
    fn drop(&mut self) {
        resume_unwind(Box::new(self.0.clone()));
    }
}

#[test]
fn f22_a_destructor_that_panics_in_a_failing_call_leaks_nothing() -> TestResult {
    fn play(world: &mut World, record: impl FnOnce(&mut CommandWriter)) {
        let buffer = EntityCommandBuffer::new();
        record(&mut buffer.record().unwrap());
        drop(buffer.playback(world));
    }
    let cases: [fn(&mut World, Entity); 5] = [
        |world, entity| drop(world.set_component(entity, Hostile::new())),
        |world, _| drop(world.add_component(Entity::NULL, Hostile::new())),
        |world, entity| play(world, |commands| commands.set_component(entity, Hostile::new())),
        |world, entity| {
            play(world, |commands| {
                commands.set_component(entity, Armor(1));
                (0..2).for_each(|_| commands.add_component(entity, Hostile::new()));
            });
        },
        |_, _| {
            let mut world = World::new();
            for entity in world.create_entities([(); 2]).unwrap() {
                world.add_component(entity, Hostile::new()).unwrap();
            }
        },
    ];
    let mut held = None;
    assert_eq!(kept_by(|| held = std::hint::black_box(Some(Box::new(0_u8)))), 1, "it counts");
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    for (number, case) in cases.into_iter().enumerate() {
        let mut growth_of_one = || {
            kept_by(|| {
                assert!(catch_unwind(AssertUnwindSafe(|| case(&mut world, entity))).is_err())
            })
        };
        // Recycled blocks come and go, but a leak would show each time.
        assert!((0..50).any(|_| growth_of_one() == 0), "case {number}");
    }
    Ok(())
}

#[test]
fn f22_a_barrier_plays_on_after_a_destructor_of_an_unplayed_value_has_panicked() -> TestResult {
    let mut world = World::new();
    world.add_system(Script::new(|state| {
        let failing = state.create_command_buffer::<barriers::EndSimulation>()?;
        failing.record()?.add_component(Entity::NULL, Hostile::new());
        state.create_command_buffer::<barriers::EndSimulation>()?.record()?.create_entity(Undead);
        Ok(())
    }))?;
    let message = world.update().unwrap_err().to_string();
    assert!(message.contains("`add_component`") && message.contains("some memory"), "{message}");
    assert_eq!(world.query().all::<Undead>().build()?.count(&world)?, 1);
    Ok(())
}
