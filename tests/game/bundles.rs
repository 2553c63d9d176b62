//! Bundles of any kinds (G3), and commands that may miss (G12).

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::*;
use ashlar_tests::{TestResult, assert_refused, with_workers};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
struct Heat(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Aim(Entity);

#[derive(Component, Clone, Copy)]
struct Burning;

#[derive(Component, Clone, Copy)]
#[component(cleanup)]
struct Ash(u8);

#[derive(Component, Clone, Copy)]
struct Huge<const N: usize>([u8; 9000]);

#[derive(ManagedComponent, Clone, Debug, PartialEq)]
struct Name(String);

#[derive(ManagedComponent, Clone, Debug, PartialEq)]
struct Friends(Vec<Entity>);

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
struct District(u32);

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
struct Leader(Entity);

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
#[component(internal_capacity = 2)]
struct Stop(Entity);

#[derive(Bundle, Clone)]
struct Walker<Extra> {
    name: Name,
    place: (District, Elements<Stop>),
    extra: Extra,
}

#[derive(Bundle, Clone, Copy)]
struct Fire(Heat, Burning);

/// Counts its drops, and panics in them if asked to.
#[derive(ManagedComponent, Clone)]
#[component(local)]
struct Counted<const N: usize>(Arc<AtomicUsize>, bool);

impl<const N: usize> Drop for Counted<N> {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::Relaxed);
        assert!(!self.1, "a destructor panics");
    }
}

fn counted(drops: &Arc<AtomicUsize>, panics: bool) -> (Counted<0>, Counted<1>) {
    (Counted(drops.clone(), panics), Counted(drops.clone(), panics))
}

fn walker(number: u32, stop: Entity) -> Walker<Fire> {
    let place = (District(number % 2), buffer((0..number % 5).map(|_| Stop(stop))));
    Walker { name: Name(number.to_string()), place, extra: Fire(Heat(number), Burning) }
}

fn assert_walker(world: &World, entity: Entity, number: u32, stop: Entity) -> TestResult {
    assert_eq!(world.get_component::<Heat>(entity)?, Heat(number));
    assert_eq!(world.get_component_ref::<Name>(entity)?.0, number.to_string());
    assert_eq!(world.get_shared_component::<District>(entity)?, District(number % 2));
    assert_eq!(world.get_buffer::<Stop>(entity)?, vec![Stop(stop); number as usize % 5]);
    assert!(world.has_component::<Burning>(entity));
    Ok(world.check_invariants()?)
}

fn play(world: &mut World, record: impl FnOnce(&mut CommandWriter)) -> Result<CreatedEntities> {
    let commands = EntityCommandBuffer::new();
    record(&mut commands.record()?);
    commands.playback(world)
}

fn barrier_buffer(world: &mut World) -> Result<EntityCommandBuffer> {
    Ok(world.system_mut::<EntityCommandBufferSystem<EndSimulation>>()?.create_command_buffer())
}

#[test]
fn g3_entities_are_created_from_every_kind_in_one_archetype() -> TestResult {
    let mut world = World::new();
    let first = world.create_entity(walker(4, Entity::NULL))?;
    let others = world.create_entities((0..300).map(|number| walker(number, first)))?;
    assert_walker(&world, first, 4, Entity::NULL)?;
    for (number, &entity) in (0..).zip(&others) {
        assert_walker(&world, entity, number, first)?;
    }
    assert_eq!(world.archetypes().count(), 1);
    Ok(())
}

#[test]
fn g3_adding_and_removing_a_bundle_each_move_once() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Aim(Entity::NULL))?;
    assert!(world.add_component(entity, walker(3, entity))?);
    assert_walker(&world, entity, 3, entity)?;
    assert!(world.remove_component::<Walker<Fire>>(entity)?);
    assert!(!world.has_component::<Stop>(entity) && world.has_component::<Aim>(entity));
    assert_eq!(world.archetypes().count(), 2);
    Ok(())
}

#[test]
fn g3_what_is_there_is_overwritten_and_keeps_its_enable_bit() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(walker(4, Entity::NULL))?;
    world.set_component_enabled::<Heat>(entity, false)?;
    for number in [2, 3] {
        assert!(!world.add_component(entity, walker(number, entity))?);
        assert_walker(&world, entity, number, entity)?;
    }
    assert!(world.add_component(entity, (Friends(vec![entity]), walker(9, entity)))?);
    assert_walker(&world, entity, 9, entity)?;
    assert_eq!(world.get_component_ref::<Friends>(entity)?.0, [entity]);
    assert!(!world.is_component_enabled::<Heat>(entity)?);
    assert!(!world.add_component(entity, ())?);
    Ok(())
}

#[test]
fn g3_a_derived_plain_bundle_gives_the_state_of_its_tuple() -> TestResult {
    let (mut derived, mut tuple) = (World::new(), World::new());
    derived.create_entities([Fire(Heat(1), Burning); 200])?;
    tuple.create_entities([(Burning, Heat(1)); 200])?;
    assert_eq!(derived.state_hash()?, tuple.state_hash()?);
    Ok(())
}

#[test]
fn g3_generic_code_adds_one_component_by_its_type() -> TestResult {
    fn add<T: ComponentData>(world: &mut World, entity: Entity, value: T) -> Result<bool> {
        world.add_component::<T>(entity, value)
    }
    let mut world = World::new();
    let entity = world.create_entity(())?;
    assert!(add(&mut world, entity, Heat(1))? && add(&mut world, entity, Name("a".into()))?);
    assert!(!add(&mut world, entity, Heat(2))? && !add(&mut world, entity, Name("b".into()))?);
    Ok(())
}

#[test]
fn g3_each_gives_every_entity_the_bundle() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Aim(Entity::NULL); 300])?;
    let (query, stop) = (world.query().all::<Aim>().build()?, entities[0]);
    world.each(&entities[..150]).add_component((Heat(1), District(7), buffer([Stop(stop); 3])))?;
    assert_eq!(world.get_buffer::<Stop>(entities[149])?, [Stop(stop); 3]);
    assert_eq!(world.get_shared_component::<District>(entities[149])?, District(7));
    assert!(!world.has_component::<Heat>(entities[150]));

    world.each(&query).add_component(walker(4, stop))?;
    entities.iter().try_for_each(|&entity| assert_walker(&world, entity, 4, stop))?;
    play(&mut world, |commands| commands.each(&query).add_component(walker(7, stop)))?;
    entities.iter().try_for_each(|&entity| assert_walker(&world, entity, 7, stop))
}

#[test]
fn g3_a_refused_bundle_changes_nothing_and_drops_each_value_once() -> TestResult {
    let (mut world, drops) = (World::new(), Arc::default());
    let (entity, dead) = (world.create_entity(Heat(1))?, world.create_entity(())?);
    world.destroy_entity(dead)?;
    let before = world.state_hash()?;
    let values = || (counted(&drops, false), Heat(2), District(3));
    let too_large = || (values(), Huge::<0>([0; 9000]), Huge::<1>([0; 9000]));

    assert_refused!(world.create_entity((values(), values())), Error::RepeatedType { .. });
    assert_refused!(world.add_component(entity, (values(), values())), Error::RepeatedType { .. });
    assert_refused!(world.create_entity(too_large()), Error::ArchetypeTooLarge { .. });
    assert_refused!(world.add_component(entity, too_large()), Error::ArchetypeTooLarge { .. });
    assert_refused!(world.add_component(dead, values()), Error::DeadEntity { .. });
    assert_refused!(world.each(&[entity, dead]).add_component(values()), Error::DeadEntity { .. });
    let recorded = play(&mut world, |commands| {
        commands.add_component(dead, values());
        commands.create_entity(values());
    });
    assert_refused!(recorded, Error::Command { not_played: 1, .. });
    assert_eq!((drops.load(Ordering::Relaxed), world.state_hash()?), (20, before));
    Ok(())
}

#[test]
fn g3_panicking_destructors_all_run_and_leave_the_world_whole() -> TestResult {
    let (mut world, drops) = (World::new(), Arc::default());
    let entity = world.create_entity(counted(&drops, true))?;
    let replace = || world.add_component(entity, (counted(&drops, false), Heat(5)));
    assert!(catch_unwind(AssertUnwindSafe(replace)).is_err());
    assert_eq!((drops.load(Ordering::Relaxed), world.get_component(entity)?), (2, Heat(5)));

    let refuse = || world.add_component(Entity::NULL, counted(&drops, true));
    assert!(catch_unwind(AssertUnwindSafe(refuse)).is_err());
    world.check_invariants()?;
    drop(world);
    assert_eq!(drops.load(Ordering::Relaxed), 6);
    Ok(())
}

#[test]
fn g3_a_bundle_that_never_reaches_the_store_drops_each_value_once() -> TestResult {
    let (mut world, drops) = (World::new(), Arc::default());
    let foreign = World::new().query().all::<Heat>().build()?;
    assert_refused!(
        world.each(&foreign).add_component(counted(&drops, false)),
        Error::WrongWorld { .. }
    );
    let refuse = || world.each(&foreign).add_component(counted(&drops, true));
    assert!(catch_unwind(AssertUnwindSafe(refuse)).is_err());
    assert_eq!(drops.load(Ordering::Relaxed), 4);
    Ok(())
}

#[test]
fn g3_a_panicking_iterator_keeps_the_entities_made_so_far() -> TestResult {
    let (mut world, drops) = (World::new(), Arc::default());
    let bundles = (0..9).inspect(|&made| assert!(made < 3)).map(|_| counted(&drops, false));
    assert!(catch_unwind(AssertUnwindSafe(|| world.create_entities(bundles))).is_err());
    assert_eq!((world.entity_count(), drops.load(Ordering::Relaxed)), (3, 0));
    drop(world);
    assert_eq!(drops.load(Ordering::Relaxed), 6);
    Ok(())
}

#[test]
fn g3_placeholders_are_resolved_in_every_kind_at_each_playback() -> TestResult {
    let (mut world, commands) = (World::new(), EntityCommandBuffer::repeatable());
    let mut writer = commands.record()?;
    let first = writer.create_entity(());
    let naming = (Aim(first), Leader(first), Friends(vec![first]), walker(4, first));
    writer.create_entity(naming.clone());
    writer.add_component(first, naming);
    drop(writer);
    for _ in 0..2 {
        let created = commands.playback(&mut world)?;
        for &entity in &created {
            assert_walker(&world, entity, 4, created[0])?;
            assert_eq!(world.get_component::<Aim>(entity)?.0, created[0]);
            assert_eq!(world.get_shared_component::<Leader>(entity)?.0, created[0]);
            assert_eq!(world.get_component_ref::<Friends>(entity)?.0, [created[0]]);
        }
    }
    Ok(())
}

/// Its barrier waits with bundles and `try_` forms, which a parallel job has recorded.
fn waiting_world(workers: usize) -> Result<World> {
    let mut world = with_workers(workers);
    let (living, doomed) = (world.create_entity(Heat(0))?, world.create_entity(())?);
    let commands = barrier_buffer(&mut world)?;
    world.job(commands.parallel_writer()).schedule_parallel(40, 3, move |commands, index| {
        let mut commands = commands.in_order();
        let new = commands.create_entity(walker(index as u32, living));
        commands.add_component(new, (Aim(new), Friends(vec![new])));
        commands.add_component(living, buffer([Stop(new)]));
        commands.add_component(living, District(3));
        commands.each(&[new]).add_component(Name("each".into()));
        commands.destroy_entity(doomed);
        commands.try_add_component(doomed, Fire(Heat(1), Burning));
        let clone = commands.try_instantiate(doomed);
        commands.set_component(clone, Heat(2));
    })?;
    world.complete_all_jobs().map(|()| world)
}

#[test]
fn g3_g12_waiting_commands_are_hashed_rolled_back_and_saved() -> TestResult {
    let mut world = waiting_world(0)?;
    let (waiting, snapshot, save) = (world.state_hash()?, world.snapshot()?, world.save()?);
    assert_eq!(waiting_world(3)?.state_hash()?, waiting);
    world.update()?;
    let played = world.state_hash()?;
    assert_eq!(world.entity_count(), 41);

    let mut loaded = World::new();
    loaded.register_components::<(Walker<Fire>, Aim, Friends)>()?;
    loaded.load(&save)?;
    world.restore(&snapshot)?;
    for world in [&mut world, &mut loaded] {
        assert_eq!(world.state_hash()?, waiting);
        world.update()?;
        assert_eq!(world.state_hash()?, played);
    }
    Ok(())
}

#[test]
fn g12_the_hash_tells_a_try_form_from_the_plain_one() -> TestResult {
    let hash = |record: fn(&mut CommandWriter, Entity)| {
        let mut world = World::new();
        let entity = world.create_entity(())?;
        record(&mut barrier_buffer(&mut world)?.record()?, entity);
        world.state_hash()
    };
    let plain = hash(|commands, entity| commands.add_component(entity, Burning))?;
    assert_ne!(hash(|commands, entity| commands.try_add_component(entity, Burning))?, plain);
    Ok(())
}

fn try_adding(commands: &mut CommandWriter, entity: Entity) {
    commands.try_add_component(entity, Heat(1));
    commands.try_add_component(entity, (Name("old".into()), Burning));
    commands.try_add_zeroed::<Aim>(entity);
    commands.try_add_shared_component(entity, District(5));
    commands.try_add_buffer(entity).push(Stop(Entity::NULL));
    commands.try_each(&[entity]).add_component(Friends(Vec::new()));
    commands.try_set_entity_enabled(entity, false);
}

fn try_setting(commands: &mut CommandWriter, entity: Entity) {
    commands.try_set_component(entity, Heat(2));
    commands.try_set_component(entity, Name("2".into()));
    commands.try_set_shared_component(entity, District(9));
    commands.try_each(&[entity]).set_shared_component(District(0));
    commands.try_set_component_enabled::<Heat>(entity, false);
    commands.try_set_buffer(entity).push(Stop(entity));
    commands.try_append_to_buffer(entity, Stop(entity));
}

#[test]
fn g12_try_forms_act_on_a_living_target() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    let created = play(&mut world, |commands| {
        try_adding(commands, entity);
        try_setting(commands, entity);
        commands.try_instantiate(entity);
    })?;
    assert_walker(&world, entity, 2, entity)?;
    assert!(!world.is_component_enabled::<Heat>(entity)?);
    assert!(world.has_component::<Disabled>(entity) && world.has_component::<Aim>(entity));
    assert!(world.has_component::<Friends>(created[0]));
    Ok(())
}

#[test]
fn g12_try_forms_pass_over_null_the_dead_residues_and_missing_types() -> TestResult {
    let mut world = World::new();
    let bare = world.create_entity(())?;
    let (dead, residue) = (world.create_entity(Heat(0))?, world.create_entity(Ash(0))?);
    world.each(&[dead, residue]).destroy()?;
    let (ashes, before) = (world.query().all::<Ash>().build()?, world.state_hash()?);
    play(&mut world, |commands| {
        for entity in [Entity::NULL, dead, residue] {
            try_adding(commands, entity);
            try_setting(commands, entity);
            commands.try_instantiate(entity);
        }
        try_setting(commands, bare);
        commands.try_set_component(residue, Ash(1));
        commands.try_each(&ashes).add_component(Burning);
    })?;
    assert_eq!(world.state_hash()?, before);
    Ok(())
}

#[test]
fn g12_a_missed_instance_takes_its_commands_along_and_is_null_in_values() -> TestResult {
    let (mut world, drops) = (World::new(), Arc::default());
    let (prefab, other) = (world.create_entity(Prefab)?, world.create_entity(())?);
    let created = play(&mut world, |commands| {
        commands.destroy_entity(prefab);
        let staged = commands.add_buffer::<Stop>(other).id();
        let missed = commands.try_instantiate(prefab);
        commands.reopen_buffer(staged).expect("it is this buffer's").push(Stop(missed));
        commands.add_component(missed, counted(&drops, false));
        let clone = commands.instantiate(missed);
        commands.set_component(clone, Heat(1));
        commands.each(&[missed, other]).add_component(Burning);
        commands.create_entity(Aim(missed));
    })?;
    assert_eq!((&created[..2], world.entity_count()), (&[Entity::NULL; 2][..], 2));
    assert_eq!(world.get_component::<Aim>(created[2])?, Aim(Entity::NULL));
    assert_eq!(world.get_buffer::<Stop>(other)?, [Stop(Entity::NULL)]);
    assert!(world.has_component::<Burning>(other));
    assert_eq!(drops.load(Ordering::Relaxed), 2);
    Ok(())
}

#[test]
fn g12_other_failures_are_still_errors() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    let foreign = EntityCommandBuffer::new().record()?.create_entity(());
    let twice = play(&mut world, |commands| commands.try_add_component(entity, (Burning, Burning)));
    assert_refused!(twice, Error::Command { cause, .. } if matches!(*cause, Error::RepeatedType { .. }));
    let stray = play(&mut world, |commands| commands.try_add_component(foreign, Burning));
    assert_refused!(stray, Error::Command { cause, .. } if matches!(*cause, Error::UnresolvedPlaceholder));
    let later = play(&mut world, |commands| {
        commands.try_add_component(Entity::NULL, Burning);
        commands.set_component(entity, Heat(1));
    });
    assert_refused!(later, Error::Command { cause, .. } if matches!(*cause, Error::MissingComponent { .. }));
    Ok(())
}
