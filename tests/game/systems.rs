//! Functions as systems (G9), and the short forms, conditions and game states (G10).

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::mods::{Link, Loader, Mod, Off};
use ashlar_ecs::*;
use ashlar_tests::{
    Armor, Health, Item, Log, Shield, TestResult, Undead, schedule_reader, schedule_writer,
    with_workers,
};

/// What the systems have done, in order. It is local, so a restore leaves it alone.
#[derive(Resource, Default)]
#[resource(local)]
struct Trace(String);

#[derive(Resource, Clone)]
#[resource(name = "Score")]
struct Score(u32);

#[derive(Field, Clone, Copy, Debug, PartialEq)]
enum Turn {
    Player,
    Monsters,
}

fn new_world() -> Result<World> {
    let mut world = World::new();
    world.insert_resource(Trace::default())?;
    world.insert_resource(Score(0))?;
    Ok(world)
}

/// Runs some frames, and gives their traces with a bar between them.
fn trace(world: &mut World, frames: usize) -> Result<String> {
    let frame = |_| {
        world.update()?;
        Ok(std::mem::take(&mut world.resource_mut::<Trace>()?.0))
    };
    Ok((0..frames).map(frame).collect::<Result<Vec<_>>>()?.join("|"))
}

fn say<const LETTER: char>(mut trace: ResMut<Trace>) {
    trace.0.push(LETTER);
}

fn count(mut own: Own<u32>, mut score: ResMut<Score>) {
    *own += 1;
    score.0 += *own;
}

fn heal(mut patients: Query<&mut Health>, score: Res<Score>) {
    patients.iter_mut().for_each(|health| health.0 += score.0);
}

fn spawn(mut commands: CommandWriter, frame: FrameNumber) {
    commands.create_entity(Health(frame.0 as u32));
}

#[derive(Default)]
struct Classic {
    updates: u32,
}

impl System for Classic {
    state_fields!(updates);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.updates += 1;
        state.resource_mut::<Trace>()?.0.push('C');
        Ok(())
    }

    fn on_stop_running(&mut self, state: &mut SystemState) -> SystemResult {
        state.resource_mut::<Trace>()?.0.push('.');
        Ok(())
    }

    fn update_order(&self) -> UpdateOrder {
        UpdateOrder::new().after_fn(say::<'a'>).before_fn(say::<'z'>)
    }
}

fn refusal<T>(outcome: Result<T>) -> String {
    outcome.err().expect("it is refused").to_string()
}

#[test]
fn g9_a_function_gets_queries_resources_lookups_and_the_clock() -> TestResult {
    let mut world = new_world()?;
    let knight = world.create_entity((Health(1), Armor(20)))?;
    world.add_system(
        |mut all: Query<(Entity, &mut Health)>,
         armor: ComponentLookup<Armor>,
         (score, absent): (Res<Score>, Option<Res<GameState<Turn>>>),
         time: Time,
         frame: FrameNumber| {
            assert!(absent.is_none());
            for (entity, health) in &mut all {
                health.0 += armor[entity].0 + score.0 + time.elapsed as u32 + frame.0 as u32;
            }
        },
    )?;
    world.insert_resource(Score(300))?;
    world.set_time(Time { elapsed: 4000.0, delta: 0.0 })?;
    world.set_frame(50_000);
    world.update()?;
    assert_eq!(world.get_component::<Health>(knight)?.0, 54_321);
    Ok(())
}

#[test]
fn g9_a_function_waits_only_for_the_jobs_that_conflict() -> TestResult {
    let mut world = new_world()?;
    world.create_entity((Health(1), Armor(1), Shield(1)))?;
    world.add_system(|_: Query<(&mut Health, &Armor)>, _: CommandWriter| {})?;
    let health = schedule_reader::<Health>(&mut world)?;
    let others = [schedule_reader::<Armor>(&mut world)?, schedule_writer::<Shield>(&mut world)?];
    world.update()?;
    assert!(!health.is_pending() && others.iter().all(|job| job.is_pending()));
    Ok(())
}

#[test]
fn g9_conflicting_parameters_are_refused_when_the_system_is_added() -> TestResult {
    fn both(_: Res<Score>, _: ResMut<Score>) {}
    fn overlapping(_: Option<Res<Trace>>, _: Query<&mut Health>, _: Query<&Health>) {}
    fn after_a_missing_one(_: Res<Trace>, _: Query<&mut Health>, _: ComponentLookup<Health>) {}
    let mut world = World::new();
    let message = refusal(world.add_system(both));
    assert!(message.contains("`both`") && message.contains("Score"), "{message}");
    assert!(refusal(world.add_system(overlapping)).contains("Health"));
    assert!(refusal(world.add_system(after_a_missing_one)).contains("Health"));
    world.add_system(
        |_: Query<(&mut Health, With<Undead>)>, _: Query<(&Health, Without<Undead>)>| {},
    )?;
    world.update()?;
    Ok(())
}

#[test]
fn g9_a_missing_resource_fails_the_system_by_name_and_the_others_run() -> TestResult {
    let mut world = new_world()?;
    world.remove_resource::<Score>();
    world.add_system(heal)?;
    world.add_system(say::<'a'>)?;
    assert_eq!(
        refusal(world.update()),
        "system `heal` failed: the world has no resource `Score`; call `insert_resource` first"
    );
    assert_eq!(world.resource::<Trace>()?.0, "a");
    Ok(())
}

#[test]
fn g9_commands_play_when_the_function_returns_or_at_their_barrier() -> TestResult {
    let mut world = new_world()?;
    world.add_system(|mut later: CommandsAt<EndSimulation>| _ = later.create_entity(Health(9)))?;
    world.add_system(spawn)?;
    world.add_system(|all: Query<&Health>, mut trace: ResMut<Trace>| {
        trace.0.extend(all.iter().map(|health| health.0.to_string()));
    })?;
    assert_eq!(trace(&mut world, 2)?, "0|091");

    world.add_system(|_: CommandsAt<Turn>| {})?;
    assert!(refusal(world.update()).contains("the world has no system"));
    Ok(())
}

#[test]
fn g9_a_function_that_fails_loses_its_commands() -> TestResult {
    fn flaky(
        mut now: CommandWriter,
        mut later: CommandsAt<EndSimulation>,
        frame: FrameNumber,
    ) -> SystemResult {
        now.create_entity(());
        later.create_entity(());
        assert!(frame.0 != 0, "at first it panics");
        if frame.0 == 1 { Err("then it fails".into()) } else { Ok(()) }
    }
    let mut world = World::new();
    world.add_system(flaky)?;
    assert_eq!(refusal(world.update()), "system `flaky` failed: it panicked: at first it panics");
    assert_eq!(refusal(world.update()), "system `flaky` failed: then it fails");
    assert_eq!(world.entity_count(), 0);
    world.update()?;
    assert_eq!(world.entity_count(), 2);
    Ok(())
}

#[test]
fn g9_a_failed_command_fails_its_system_once() -> TestResult {
    let mut world = World::new();
    world.add_system(|mut commands: CommandWriter, frame: FrameNumber| {
        let entity = commands.create_entity(());
        if frame.0 == 0 {
            commands.set_component(entity, Health(1));
        }
    })?;
    assert!(refusal(world.update()).contains("`set_component`"));
    world.update()?;
    assert_eq!(world.entity_count(), 2);
    Ok(())
}

fn game(mut world: World) -> Result<World> {
    fn double(
        state: &mut SystemState,
        mut last: Own<Option<Entity>>,
        mut commands: CommandsAt<EndSimulation>,
    ) -> Result<()> {
        state.entity_job::<&mut Health>().schedule_parallel(|health, _| health.0 *= 2)?;
        if let Some(old) = last.replace(state.create_entity(Armor(1))?) {
            commands.destroy_entity(old);
        }
        Ok(())
    }
    fn every_third(mut asked: Own<u8>) -> bool {
        *asked = (*asked + 1) % 3;
        *asked == 0
    }
    world.insert_resource(Score(0))?;
    world.register_components::<(Health, Armor)>()?;
    world.add_system(count)?;
    world.add_system(spawn.run_if(every_third))?;
    world.add_system(heal)?;
    world.add_system(double)?;
    let recruit =
        |mut commands: CommandsAt<barriers::BeginSimulation>| _ = commands.create_entity(Health(1));
    world.add_system(recruit)?;
    Ok(world)
}

fn hashes(world: &mut World, frames: usize) -> Result<Vec<StateHash>> {
    (0..frames).map(|_| world.update().and_then(|()| world.state_hash())).collect()
}

#[test]
fn g9_functions_are_state_at_any_worker_count_and_beside_local_systems() -> TestResult {
    let mut world = game(World::new())?;
    let first = hashes(&mut world, 4)?;
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    let rest = hashes(&mut world, 5)?;
    world.restore(&snapshot)?;
    assert_eq!(hashes(&mut world, 5)?, rest);

    let (mut peer, log) = (game(with_workers(3))?, Log::default());
    let seen = log.clone();
    let draw = move |all: Query<&Health>, mut frames: Own<u32>| {
        *frames += 1;
        seen.push((*frames, all.iter().count()));
    };
    peer.add_system(draw.local_system().run_if(|score: Res<Score>| score.0 > 1))?;
    assert_eq!(hashes(&mut peer, 4)?, first);
    assert_eq!(log.take(), [(1, 1), (2, 3), (3, 4)]);

    let mut loaded = game(World::new())?;
    loaded.load(&save)?;
    assert_eq!(hashes(&mut loaded, 5)?, rest);
    Ok(())
}

#[test]
fn g9_own_state_alone_changes_the_hash() -> TestResult {
    fn remember<const VALUE: u32>(mut own: Own<u32>) {
        *own = VALUE;
    }
    let hash = |system: SystemConfig| {
        let mut world = World::new();
        world.add_system(system.with_name("remember"))?;
        hashes(&mut world, 1)
    };
    assert_eq!(
        hash(remember::<1>.into_config())?,
        hash((|mut own: Own<u32>| *own = 1).into_config())?
    );
    assert_ne!(hash(remember::<1>.into_config())?, hash(remember::<2>.into_config())?);
    Ok(())
}

#[test]
fn g9_own_state_outlasts_a_change_of_the_parameters() -> TestResult {
    let mut old = new_world()?;
    let first = |mut a: Own<u32>, mut name: Own<String>, mut b: Own<u32>| {
        (*a, *name, *b) = (1, "x".to_owned(), 2);
    };
    old.add_system(first.with_name("waves"))?;
    old.update()?;
    let save = old.save()?;

    let mut new = new_world()?;
    let second = |name: Own<String>,
                  added: Own<bool>,
                  mut trace: ResMut<Trace>,
                  a: Own<u32>,
                  b: Own<u32>| {
        trace.0 = format!("{} {} {} {}", *name, *added, *a, *b);
    };
    new.add_system(second.with_name("waves"))?;
    new.load(&save)?;
    assert_eq!(trace(&mut new, 1)?, "x false 1 2");

    let mut fewer = new_world()?;
    fewer.add_system((|_: Own<u32>, _: Own<String>| {}).with_name("waves"))?;
    assert!(refusal(fewer.load(&save)).contains("u32 #2"));
    fewer.load_with(&save, &LoadOptions::new().discard_field("waves", "u32 #2"))?;
    Ok(())
}

#[test]
fn g9_a_function_is_named_by_its_own_name() -> TestResult {
    fn tick<T>() {}
    let mut world = new_world()?;
    let systems = [
        world.add_system(heal)?,
        world.add_system(tick::<Vec<Health>>)?,
        world.add_system(|| {})?,
        world.add_system(tick::<()> as fn())?,
        world.add_system(count as fn(Own<u32>, ResMut<Score>))?,
    ];
    let closure = "closure in g9_a_function_is_named_by_its_own_name";
    let names = ["heal", "tick<Vec<Health>>", closure, "function pointer", "function pointer"];
    for (system, name) in systems.into_iter().zip(names) {
        assert_eq!(world.system_name(system)?, name);
    }
    let recorder = world.scheduler().record()?;
    world.update()?;
    assert!(recorder.stop().system_updates.iter().any(|update| &*update.system == "heal"));
    world.state_hash()?;
    Ok(())
}

#[test]
fn g9_a_function_that_is_added_twice_has_two_states() -> TestResult {
    let build = || {
        let mut world = new_world()?;
        world.add_system(count)?;
        world.add_system(count.with_interval(2))?;
        Ok::<_, Error>(world)
    };
    let (mut world, mut loaded) = (build()?, build()?);
    trace(&mut world, 4)?;
    loaded.load(&world.save()?)?;
    loaded.update()?;
    assert_eq!(loaded.resource::<Score>()?.0, (1 + 2 + 3 + 4 + 5) + (1 + 2 + 3));
    Ok(())
}

#[test]
fn g9_a_closures_captures_are_undeclared_state() -> TestResult {
    let step = 2;
    let add = move |mut score: ResMut<Score>| score.0 += step;
    let is_low = move |score: Res<Score>| score.0 < step;
    let hash = |system: SystemConfig| {
        let mut world = new_world()?;
        world.add_system(system)?;
        hashes(&mut world, 1)
    };
    assert!(refusal(hash(add.into_config())).contains("`local_captures`"));
    assert!(matches!(hash(count.run_if(is_low)), Err(Error::UndeclaredFields { .. })));
    hash(add.local_captures().run_if(is_low))?;
    Ok(())
}

#[test]
fn g9_functions_and_systems_order_one_another() -> TestResult {
    let mut world = new_world()?;
    world.add_system(say::<'L'>.with_order(UpdateOrder::new().last()))?;
    world.add_system(say::<'z'>)?;
    world.add_system(say::<'y'>.after(Classic::default()).before(say::<'z'>))?;
    world.add_system(Classic::default().after(say::<'b'>))?;
    world.add_system(say::<'b'>.after(say::<'a'>))?;
    world.add_system(say::<'a'>)?;
    world.add_system(
        say::<'i'>.in_group::<InitializationSystemGroup>().with_interval(2).with_offset(1),
    )?;
    assert_eq!(trace(&mut world, 2)?, "abCyzL|iabCyzL");
    assert_eq!(world.take_order_warnings(), []);
    world.system_mut::<Classic>()?.updates += 1;
    assert_eq!(world.system::<Classic>()?.updates, 3);
    Ok(())
}

#[test]
fn g9_a_local_function_cannot_take_what_writes_state() -> TestResult {
    let mut world = new_world()?;
    assert!(refusal(world.add_system(heal.local_system())).contains("a local system cannot"));
    assert!(refusal(world.add_system(spawn.local_system())).contains("a local system cannot"));
    world.add_system(say::<'a'>.local_system())?;
    assert_eq!(trace(&mut world, 1)?, "a");
    Ok(())
}

#[test]
fn g9_a_load_creates_a_registered_function_in_its_saved_group() -> TestResult {
    let mut world = new_world()?;
    world.update()?;
    let late = || count.in_group::<PresentationSystemGroup>();
    world.add_system(late())?;
    world.update()?;
    let mut loaded = new_world()?;
    loaded.register_system(late);
    loaded.load(&world.save()?)?;
    assert_eq!(hashes(&mut loaded, 2)?, hashes(&mut world, 2)?);
    Ok(())
}

#[test]
fn g9_a_mod_hooks_a_function_and_walks_its_first_query() -> TestResult {
    struct Census;

    impl Mod for Census {
        fn name(&self) -> &str {
            "census"
        }

        fn init(&self, loader: &mut Loader) -> Result<(), Off> {
            loader.hook(&loader.system("patrol")?, Link::default(), |context, next| {
                let (mut cursor, mut rows) = (context.cursor()?, 0);
                while cursor.next()?.is_some() {
                    rows += 1;
                }
                context.resource_mut::<Trace>()?.0 += &rows.to_string();
                next.run(context);
                Ok(())
            })
        }
    }

    fn patrol(mut trace: ResMut<Trace>, _: Query<(&Health, Without<Undead>)>, _: Query<&Armor>) {
        trace.0.push('p');
    }
    let mut world = new_world()?;
    world.create_entities([Health(1); 2])?;
    world.create_entity((Health(1), Armor(1), Undead))?;
    let at_first = |_: Query<&Armor>, frame: FrameNumber| frame.0 == 0;
    world.add_system(patrol.requires::<Armor>().run_if(at_first))?;
    world.load_mod(&Census)?;
    assert_eq!(trace(&mut world, 2)?, "2p|");

    // A function that takes the state has only the queries that it is given.
    let idle = (|_: &mut SystemState| {}).with_name("patrol");
    let idle = idle.with_query("living", |query| query.all::<Health>().none::<Undead>());
    let mut world = new_world()?;
    world.create_entities([Health(1); 3])?;
    world.create_entity((Health(1), Undead))?;
    world.add_system(idle.with_query("armored", |query| query.all::<Armor>()).run_if(at_first))?;
    world.load_mod(&Census)?;
    assert_eq!(trace(&mut world, 1)?, "3");
    Ok(())
}

#[test]
fn g9_a_function_refuses_another_worlds_manager() -> TestResult {
    let (mut world, mut other) = (new_world()?, new_world()?);
    world.add_system(heal)?;
    std::mem::swap(&mut *world, &mut *other);
    assert!(refusal(world.update()).contains("does not belong to this world"));
    Ok(())
}

#[test]
fn g10_a_system_requires_a_type_or_all_of_several() -> TestResult {
    let mut world = new_world()?;
    world.add_system(say::<'a'>.requires::<Health>())?;
    world.add_system(Classic::default().requires::<(Health, Undead)>())?;
    assert_eq!(trace(&mut world, 1)?, "");
    let entity = world.create_entity(Health(1))?;
    assert_eq!(trace(&mut world, 1)?, "a");
    world.add_component(entity, Undead)?;
    assert_eq!(trace(&mut world, 1)?, "aC");
    world.destroy_entity(entity)?;
    assert_eq!(trace(&mut world, 1)?, ".");
    Ok(())
}

#[test]
fn g10_a_bad_setting_is_refused_and_leaves_no_system() -> TestResult {
    let mut world = new_world()?;
    let before = world.state_hash()?;
    assert!(matches!(world.add_system(count.with_interval(3)), Err(Error::BadInterval { .. })));
    assert!(refusal(world.add_system(count.on_enter(Turn::Player))).contains("`add_game_state`"));
    let torn = count.with_order(UpdateOrder::new().first()).with_order(UpdateOrder::new().last());
    assert!(refusal(world.add_system(torn)).contains("both first and last"));
    assert_eq!(world.state_hash()?, before);

    world.add_game_state(Turn::Player)?;
    let entering = || count.on_enter(Turn::Player);
    assert!(refusal(world.add_system(entering().with_interval(2))).contains("miss transitions"));
    let grouped = entering().in_group::<PresentationSystemGroup>();
    assert!(refusal(world.add_system(grouped)).contains("add it twice"));
    world.update()?;
    assert_eq!(world.resource::<Score>()?.0, 0);
    Ok(())
}

#[test]
fn g10_every_singleton_call_goes_by_type() -> TestResult {
    let mut world = World::new();
    assert!(world.try_get_singleton::<Health>()?.is_none() && !world.has_singleton::<Undead>()?);
    assert!(matches!(world.get_singleton_entity::<Undead>(), Err(Error::NotSingleton { .. })));
    assert!(matches!(world.has_singleton::<Shield>(), Err(Error::EnableableSingleton { .. })));
    let only = world.create_entity((Health(1), Undead))?;
    world.add_buffer::<Item>(only)?;
    world.set_singleton(Health(2))?;
    world.get_singleton_buffer_mut::<Item>()?.push(Item(3));
    assert_eq!(world.try_get_singleton::<Health>()?, Some(Health(2)));
    assert_eq!(world.get_singleton_buffer::<Item>()?, [Item(3)]);
    assert!(world.has_singleton::<Undead>()? && world.get_singleton_entity::<Undead>()? == only);
    world.create_entity(Health(1))?;
    assert!(matches!(
        world.try_get_singleton::<Health>(),
        Err(Error::NotSingleton { count: 2, .. })
    ));
    Ok(())
}

#[test]
fn g10_conditions_go_in_order_and_a_skipped_system_stops() -> TestResult {
    let mut world = new_world()?;
    let alternately = |mut last: Own<bool>| {
        *last = !*last;
        *last
    };
    world.add_system(
        Classic::default().run_if(|frame: FrameNumber| frame.0 != 1).run_if(alternately),
    )?;
    assert_eq!(trace(&mut world, 5)?, "C|.||C|.");
    Ok(())
}

#[test]
fn g10_a_condition_that_fails_skips_the_update() -> TestResult {
    let mut world = new_world()?;
    world.add_system(count.run_if(in_state(Turn::Player)))?;
    assert_eq!(
        refusal(world.update()),
        "system `count` failed: the world has no resource `ashlar::GameState<Turn>`; call `add_game_state` first"
    );
    assert_eq!(world.resource::<Score>()?.0, 0);
    Ok(())
}

#[test]
fn g10_a_skipped_system_misses_no_change() -> TestResult {
    fn changed(all: Query<(Entity, Changed<Health>)>) -> bool {
        all.iter().next().is_some()
    }
    let mut world = new_world()?;
    let entity = world.create_entity(Health(1))?;
    world.add_system(say::<'a'>.run_if(changed).run_if(|frame: FrameNumber| frame.0 != 2))?;
    assert_eq!(trace(&mut world, 2)?, "a|");
    world.set_component(entity, Health(2))?;
    assert_eq!(trace(&mut world, 3)?, "|a|");
    Ok(())
}

#[test]
fn g10_a_condition_does_not_make_a_job_system_wait() -> TestResult {
    let mut world = new_world()?;
    world.create_entity(Health(1))?;
    let later = |state: &mut SystemState| schedule_writer::<Health>(state).map(drop);
    world.add_system(later.run_if(|score: Res<Score>| score.0 == 0))?;
    world.update()?;
    world.complete_all_jobs()?;
    let earlier = schedule_writer::<Health>(&mut world)?;
    world.update()?;
    assert!(earlier.is_pending());
    Ok(())
}

/// It changes state in every frame.
fn turns() -> Result<World> {
    fn pass(mut turn: ResMut<GameState<Turn>>) {
        let next = if *turn.get() == Turn::Player { Turn::Monsters } else { Turn::Player };
        turn.set(next);
    }
    let mut world = new_world()?;
    world.add_system(say::<'p'>.run_if(in_state(Turn::Player)).after(pass))?;
    world.add_system(say::<'m'>.run_if(in_state(Turn::Monsters)).after(pass))?;
    world.add_system(pass)?;
    world.add_game_state(Turn::Player)?;
    world.add_system(say::<'('>.on_enter(Turn::Player))?;
    world.add_system(say::<'['>.on_enter(Turn::Monsters))?;
    world.add_system(say::<')'>.on_exit(Turn::Player))?;
    world.add_system(say::<']'>.on_exit(Turn::Monsters))?;
    Ok(world)
}

#[test]
fn g10_a_transition_leaves_and_then_enters_at_the_start_of_the_next_frame() -> TestResult {
    let mut world = turns()?;
    assert_eq!(trace(&mut world, 3)?, "(p|)[m|](p");
    world.resource_mut::<GameState<Turn>>()?.set(Turn::Player);
    world.add_system(say::<'!'>.on_enter(Turn::Player).on_exit(Turn::Player).before(say::<'('>))?;
    assert_eq!(trace(&mut world, 1)?, "!)!(p");
    Ok(())
}

#[test]
fn g10_a_request_before_or_during_a_transition_waits_a_frame() -> TestResult {
    let mut world = new_world()?;
    world.add_game_state(0_u8)?;
    let advance = |mut level: ResMut<GameState<u8>>, mut trace: ResMut<Trace>| {
        trace.0 += &level.get().to_string();
        if level.requested().is_none() {
            let next = level.get() + 1;
            level.set(next);
        }
    };
    world.add_system(advance.on_enter(0_u8).on_enter(5_u8).on_enter(6_u8))?;
    world.resource_mut::<GameState<u8>>()?.set(5);
    assert_eq!(trace(&mut world, 5)?, "0|5|6||");
    Ok(())
}

#[test]
fn g10_a_restore_or_a_load_runs_no_transition_and_the_replay_is_exact() -> TestResult {
    for frames in 0..3 {
        let (mut world, mut loaded) = (turns()?, turns()?);
        loaded.add_system(say::<'~'>.local_system().on_exit(Turn::Monsters))?;
        trace(&mut world, frames)?;
        let (snapshot, save) = (world.snapshot()?, world.save()?);
        let (expected, hash) = (trace(&mut world, 3)?, world.state_hash()?);
        world.restore(&snapshot)?;
        assert_eq!((trace(&mut world, 3)?, world.state_hash()?), (expected.clone(), hash));
        loaded.load(&save)?;
        assert_eq!(loaded.resource::<Trace>()?.0, "");
        assert_eq!(
            (trace(&mut loaded, 3)?, loaded.state_hash()?),
            (expected.replace(']', "]~"), hash)
        );
    }
    Ok(())
}
