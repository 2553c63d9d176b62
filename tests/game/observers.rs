//! Observers (G15, H16).

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use ashlar_ecs::reflect::ComponentType;
use ashlar_ecs::*;
use ashlar_tests::TestResult;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "A")]
struct A(u32);

#[derive(Component, Clone, Copy)]
#[component(name = "B")]
struct B(u32);

#[derive(Component, Clone, Copy)]
#[component(name = "Tag")]
struct Tag;

#[derive(Component, Clone, Copy)]
#[component(name = "Kept", cleanup)]
struct Kept(u32);

#[derive(BufferElement, Clone, Copy)]
#[component(internal_capacity = 1)]
struct Friend(Entity);

#[derive(ManagedComponent, Clone)]
struct Name(String);

#[derive(ManagedComponent, Clone)]
struct Title(String);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct District(u32);

#[derive(Resource, Clone, Default)]
struct Notes(Vec<String>);

fn note(world: &mut EntityManager, text: String) -> SystemResult {
    world.resource_mut::<Notes>()?.0.push(text);
    Ok(())
}

/// Those since the last call.
fn notes(world: &mut EntityManager) -> String {
    std::mem::take(&mut world.resource_mut::<Notes>().unwrap().0).join(" ")
}

fn noting() -> Result<World> {
    let mut world = World::new();
    world.insert_resource(Notes::default())?;
    Ok(world)
}

/// Notes `+A0`, `-A0` and `xA0` for the entity of index 0.
fn watch<T: AnyComponent<Kind: RemovedAs<T>>>(world: &mut World) -> Result<()> {
    let text = |sign, entity: Entity| format!("{sign}{}{}", T::stable_name(), entity.index());
    world.on_add::<T>(move |world, entity| note(world, text('+', entity)))?;
    world.on_remove::<T>(move |world, entity, _| note(world, text('-', entity)))?;
    world.on_destroy::<T>(move |world, entity, _| note(world, text('x', entity)))
}

#[test]
fn g15_every_way_of_creating_is_observed() -> TestResult {
    let mut world = noting()?;
    let archetype = world.create_archetype::<(A, B)>()?;
    let earlier = world.create_entity(A(0))?;
    watch::<A>(&mut world)?;
    world.create_entity(A(1))?;
    world.create_entity(B(2))?;
    world.create_entities([A(3), A(4)])?;
    world.create_entity_of(archetype)?;
    world.create_entities_of(archetype, 1)?;
    world.instantiate(earlier)?;
    world.instantiate_many(earlier, 2)?;
    world.copy_entities(&[earlier])?;
    assert_eq!(notes(&mut world), "+A1 +A3 +A4 +A5 +A6 +A7 +A8 +A9 +A10");
    Ok(())
}

#[test]
fn g15_every_way_of_changing_one_entity_is_observed() -> TestResult {
    let mut world = noting()?;
    watch::<A>(&mut world)?;
    let (entity, with_a) = (world.create_entity(())?, world.create_archetype::<A>()?);
    world.add_component(entity, A(1))?;
    world.add_component(entity, A(2))?;
    world.add_component(entity, B(2))?;
    assert_eq!(notes(&mut world), "+A0", "overwriting and other types run nothing");
    world.remove_component::<(A, B)>(entity)?;
    world.set_archetype(entity, with_a)?;
    let reflected = ComponentType::resolve(&world, "A")?;
    world.remove_type(entity, &reflected)?;
    world.add_type(entity, &reflected)?;
    world.destroy_entity(entity)?;
    assert_eq!(notes(&mut world), "-A0 +A0 -A0 +A0 xA0 -A0");
    Ok(())
}

#[test]
fn g15_lists_and_relabelled_chunks_are_observed_by_index() -> TestResult {
    let mut world = noting()?;
    watch::<Tag>(&mut world)?;
    let mut entities = world.create_entities((0..300).map(B))?;
    let all = |sign| Vec::from_iter((0..300).map(|index| format!("{sign}Tag{index}"))).join(" ");
    let query = world.query().all::<B>().build()?;
    world.each(&query).add_component(Tag)?;
    assert_eq!(notes(&mut world), all('+'));
    entities.reverse();
    world.each(&entities).remove_component::<Tag>()?;
    assert_eq!(notes(&mut world), all('-'));
    Ok(())
}

#[test]
fn g15_the_order_goes_by_names_and_not_by_registration() -> TestResult {
    let mut world = noting()?;
    watch::<Tag>(&mut world)?;
    watch::<B>(&mut world)?;
    watch::<A>(&mut world)?;
    world.on_add::<A>(|world, _| note(world, "second".into()))?;
    let entity = world.create_entity((Tag, B(0)))?;
    let other = world.create_archetype::<(A, B)>()?;
    world.set_archetype(entity, other)?;
    world.destroy_entity(entity)?;
    assert_eq!(notes(&mut world), "+B0 +Tag0 -Tag0 +A0 second xA0 xB0 -A0 -B0");
    Ok(())
}

#[test]
fn g15_removed_values_of_every_kind_are_shown() -> TestResult {
    let mut world = noting()?;
    world.on_remove::<A>(|world, _, a| note(world, format!("a{}", a.0)))?;
    world.on_remove::<Name>(|world, _, name| note(world, name.0.clone()))?;
    world.on_remove::<District>(|world, _, district| note(world, format!("d{}", district.0)))?;
    world.on_remove::<Friend>(|world, _, friends| {
        note(world, format!("{:?}", Vec::from_iter(friends.iter().map(|own| own.0.index()))))
    })?;
    let entities = world.create_entities((0..3).map(A))?;
    for (count, &entity) in entities.iter().enumerate() {
        world.add_component(entity, Name(format!("n{count}")))?;
        world.add_component(entity, Title("unwatched".into()))?;
        world.add_shared_component(entity, District(7))?;
        world.add_buffer(entity)?.extend(entities[..count].iter().copied().map(Friend));
    }
    world.each(&entities).destroy()?;
    assert_eq!(notes(&mut world), "a0 d7 [] n0 a1 d7 [0] n1 a2 d7 [0, 1] n2");
    Ok(())
}

#[test]
fn g15_groups_and_residues_are_destroyed_once() -> TestResult {
    let mut world = noting()?;
    let (member, root) = (world.create_entity((A(0), Kept(0)))?, world.create_entity(A(1))?);
    world.link(root, &[member])?;
    watch::<A>(&mut world)?;
    watch::<Kept>(&mut world)?;
    world.destroy_entity(root)?;
    assert_eq!(notes(&mut world), "xA0 xKept0 -A0 xA1 -A1");
    world.destroy_entity(member)?;
    world.remove_component::<Kept>(member)?;
    assert_eq!(notes(&mut world), "-Kept0");
    Ok(())
}

#[test]
fn g15_both_worlds_hear_of_a_move() -> TestResult {
    let (mut from, mut to) = (noting()?, noting()?);
    let entity = from.create_entity(A(0))?;
    from.add_component(entity, Name("Ada".into()))?;
    from.on_remove::<Name>(|world, _, name| note(world, name.0.clone()))?;
    watch::<A>(&mut from)?;
    watch::<A>(&mut to)?;
    to.copy_entities_from(&from, &[entity])?;
    let query = from.query().all::<A>().build()?;
    let moved = to.move_entities_from(&mut from, &query)?;
    assert_eq!((&*notes(&mut from), &*notes(&mut to)), ("xA0 -A0 Ada", "+A0 +A1"));
    assert_eq!(to.get_component_ref::<Name>(moved[0].1)?.0, "Ada");
    Ok(())
}

#[test]
fn g15_a_move_is_refused_if_a_removed_value_cannot_be_cloned() -> TestResult {
    #[derive(ManagedComponent)]
    #[component(no_clone)]
    struct Unique(u32);

    let (mut from, mut to) = (World::new(), World::new());
    from.create_entity(Unique(1))?;
    from.on_remove::<Unique>(|_, _, _| Ok(()))?;
    let query = from.query().all::<Unique>().build()?;
    assert!(matches!(to.move_entities_from(&mut from, &query), Err(Error::NotClone { .. })));
    assert_eq!((from.entity_count(), to.entity_count()), (1, 0));
    Ok(())
}

#[test]
fn g15_a_command_is_observed_before_the_next_and_is_not_coalesced() -> TestResult {
    let mut world = noting()?;
    world.register_components::<B>()?;
    world.on_add::<A>(|world, entity| {
        let (a, has_b) = (world.get_component::<A>(entity)?.0, world.has_component::<B>(entity));
        note(world, format!("{a}:{has_b}"))
    })?;
    let commands = EntityCommandBuffer::new();
    let mut writer = commands.record()?;
    for value in 1..3 {
        let new = writer.create_entity(Tag);
        writer.add_component(new, A(value));
        writer.add_component(new, B(0));
    }
    drop(writer);
    commands.playback(&mut world)?;
    assert_eq!(notes(&mut world), "1:false 2:false");
    Ok(())
}

#[test]
fn g15_no_observer_sees_a_placeholder() -> TestResult {
    let mut world = noting()?;
    world.on_add::<Friend>(|world, entity| {
        let exists = world.exists(world.get_buffer::<Friend>(entity)?[0].0);
        note(world, exists.to_string())
    })?;
    let (owner, commands) = (world.create_entity(())?, EntityCommandBuffer::new());
    let mut writer = commands.record()?;
    let staged = writer.add_buffer::<Friend>(owner).id();
    let later = writer.create_entity(());
    writer.reopen_buffer(staged).unwrap().push(Friend(later));
    drop(writer);
    commands.playback(&mut world)?;
    assert_eq!(notes(&mut world), "true");
    Ok(())
}

#[test]
fn g15_an_observers_changes_wait_their_turn() -> TestResult {
    let mut world = noting()?;
    world.on_add::<A>(|world, entity| {
        world.add_component(entity, B(0))?;
        note(world, format!("done{}", entity.index()))
    })?;
    watch::<B>(&mut world)?;
    world.create_entities([A(0), A(1)])?;
    assert_eq!(notes(&mut world), "done0 done1 +B0 +B1");
    Ok(())
}

#[test]
fn g15_a_failure_stops_nothing_else() -> TestResult {
    let mut world = noting()?;
    world.on_add::<A>(|world, entity| match world.get_component::<A>(entity)?.0 {
        0 => Err("no luck".into()),
        1 => panic!("worse luck"),
        _ => Ok(()),
    })?;
    watch::<A>(&mut world)?;
    let commands = EntityCommandBuffer::new();
    (0..3)
        .try_for_each(|value| commands.record().map(|mut own| _ = own.create_entity(A(value))))?;
    let Err(Error::Several(errors)) = commands.playback(&mut world) else { panic!("two fail") };
    let [first, second] = [0, 1].map(|which| errors[which].to_string());
    assert!(first.contains("`on_add::<A>` at ") && first.ends_with("no luck"), "{first}");
    assert!(second.contains("panicked: worse luck"), "{second}");
    world.create_entity(A(2))?;
    assert_eq!(notes(&mut world), "+A0 +A1 +A2 +A3");
    Ok(world.check_invariants()?)
}

#[test]
fn g15_entities_made_before_a_panic_are_observed() -> TestResult {
    let mut world = noting()?;
    watch::<A>(&mut world)?;
    let bundles = (0..3).map(|value| if value < 2 { A(value) } else { panic!("no more") });
    assert!(catch_unwind(AssertUnwindSafe(|| world.create_entities(bundles))).is_err());
    assert_eq!(notes(&mut world), "+A0 +A1");
    Ok(())
}

#[test]
fn g15_a_loop_ends_in_an_error_that_names_its_observers() -> TestResult {
    let mut world = noting()?;
    world.on_add::<Tag>(|world, entity| Ok(world.add_component(entity, A(0)).map(drop)?))?;
    world.on_add::<A>(|world, entity| Ok(world.remove_component::<A>(entity).map(drop)?))?;
    world.on_remove::<A>(|world, entity, &a| Ok(world.add_component(entity, a).map(drop)?))?;
    let Err(Error::ObserverLoop { mut observers, .. }) = world.create_entity(Tag) else {
        panic!("it is a loop")
    };
    observers.sort();
    let names = Vec::from_iter(observers.iter().filter_map(|name| name.split('`').nth(1)));
    assert_eq!(names, ["on_add::<A>", "on_remove::<A>"]);
    watch::<B>(&mut world)?;
    world.create_entity(B(0))?;
    assert_eq!(notes(&mut world), "+B1");
    Ok(world.check_invariants()?)
}

#[test]
fn g15_a_loop_over_new_entities_ends_too() -> TestResult {
    let mut world = World::new();
    world.on_add::<Tag>(|world, _| Ok(world.create_entities([Tag; 2]).map(drop)?))?;
    assert!(matches!(world.create_entity(Tag), Err(Error::ObserverLoop { .. })));
    assert_eq!(world.entity_count(), 1 + 2 * (1 + 1_000_016));
    Ok(())
}

#[test]
fn g15_a_chain_of_100_000_is_no_loop() -> TestResult {
    let mut world = World::new();
    world.on_add::<A>(|world, entity| {
        if let A(left @ 1..) = world.get_component(entity)? {
            world.create_entity(A(left - 1))?;
        }
        Ok(())
    })?;
    world.create_entity(A(100_000))?;
    assert_eq!(world.entity_count(), 100_001);
    Ok(())
}

#[test]
fn g15_a_restore_or_a_load_runs_none() -> TestResult {
    let mut world = noting()?;
    let (sender, heard) = mpsc::channel();
    let gone = world.create_entity(A(0))?;
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    world.destroy_entity(gone)?;
    world.create_entity(B(0))?;
    let also = sender.clone();
    world.on_add_local::<A>(move |_, entity| Ok(sender.send(entity)?))?;
    world.on_remove_local::<B>(move |_, entity, _| Ok(also.send(entity)?))?;
    world.load(&save)?;
    world.destroy_entity(gone)?;
    world.create_entity(B(0))?;
    world.restore(&snapshot)?;
    let new = world.create_entity(A(1))?;
    assert_eq!(Vec::from_iter(heard.try_iter()), [new]);
    Ok(())
}

#[test]
fn g15_a_restore_gives_back_the_snapshots_observers() -> TestResult {
    let mut world = noting()?;
    let without = world.snapshot()?;
    watch::<A>(&mut world)?;
    let with = world.snapshot()?;
    for (snapshot, expected) in [(&without, ""), (&with, "+A0")] {
        world.restore(snapshot)?;
        world.create_entity(A(0))?;
        assert_eq!(notes(&mut world), expected);
    }
    Ok(())
}

#[test]
fn g15_a_local_observer_changes_no_state_and_fails_no_call() -> TestResult {
    let (mut player, mut server) = (noting()?, noting()?);
    player.on_add_local::<A>(|world, entity| Ok(world.destroy_entity(entity).map(drop)?))?;
    player.on_add_local::<A>(|world, entity| Ok(world.set_component(entity, A(9))?))?;
    player.on_destroy_local::<A>(|world, _, _| note(world, "gone".into()))?;
    for world in [&mut player, &mut server] {
        let entities = world.create_entities([A(0)])?;
        world.destroy_entity(entities[0])?;
    }
    assert!(matches!(player.update(), Err(Error::Several(errors)) if errors.len() == 3));
    server.update()?;
    assert_eq!(player.state_hash()?, server.state_hash()?);
    Ok(())
}

#[test]
fn g15_an_observer_cannot_register_another() -> TestResult {
    let mut world = World::new();
    world.on_add::<A>(|world, _| Ok(world.on_add::<B>(|_, _| Ok(()))?))?;
    let message = world.create_entity(A(0)).unwrap_err().to_string();
    assert!(message.contains("cannot be registered by an observer"), "{message}");
    Ok(())
}

#[test]
fn g15_a_client_observes_whole_replicas() -> TestResult {
    let (mut original, mut replica) = (World::new(), noting()?);
    let mut server = ReplicationServer::new::<(A, B)>(&mut original)?;
    let mut client = ReplicationClient::new::<(A, B)>(&mut replica)?;
    replica.on_add::<A>(|world, entity| {
        let sum = world.get_component::<A>(entity)?.0 + world.get_component::<B>(entity)?.0;
        note(world, sum.to_string())
    })?;
    original.create_entity((A(1), B(20)))?;
    server.capture(&mut original)?;
    client.apply(&mut replica, &server.delta_since(&original, client.acknowledgement())?)?;
    assert_eq!(notes(&mut replica), "21");
    Ok(())
}

#[test]
fn h16_an_observer_may_move_the_ground_under_a_change() -> TestResult {
    let mut world = World::with_scheduler(Scheduler::with_workers(2)?);
    let entities = world.create_entities((0..300).map(B))?;
    let first = entities[0];
    world.on_add::<A>(move |world, entity| {
        world.destroy_entity(first)?;
        if entity.index() % 2 == 1 {
            world.add_component(entity, Tag)?;
        }
        world.entity_job::<&mut B>().schedule_parallel(|b, _| b.0 += 1)?;
        Ok(())
    })?;
    let commands = EntityCommandBuffer::new();
    commands.record()?.each(&entities[..150]).add_component(A(1));
    for &entity in &entities[150..] {
        commands.record()?.add_component(entity, A(1));
    }
    commands.playback(&mut world)?;
    for (value, &entity) in (0..).zip(&entities).skip(1) {
        assert_eq!(world.get_component::<B>(entity)?.0, value + 300);
        assert_eq!(world.get_component::<A>(entity)?, A(1));
    }
    Ok(world.check_invariants()?)
}

#[test]
fn g15_on_destroy_shows_the_last_values_of_an_entity_that_had_them_all() -> TestResult {
    let mut world = noting()?;
    world.on_destroy::<(Name, A, (Kept, District), Friend)>(|world, _, values| {
        let (name, a, (kept, district), friends) = values;
        note(world, format!("{}{}{}{}{}", name.0, a.0, kept.0, district.0, friends.len()))
    })?;
    world.on_remove::<Name>(|world, _, name| note(world, format!("-{}", name.0)))?;
    let mut entities = Vec::new();
    for (number, name) in (0..).zip(["a", "b", "c"]) {
        let friends = buffer(entities.iter().copied().map(Friend));
        let bundle = (Name(name.into()), A(number), Kept(number + 3), District(9), friends);
        entities.push(world.create_entity(bundle)?);
    }
    world.remove_component::<A>(entities[1])?;
    entities.reverse();
    world.each(&entities).destroy()?;
    assert_eq!(notes(&mut world), "a0390 -a -b c2592 -c");
    world.each(&entities).remove_component::<Kept>()?;
    assert_eq!(notes(&mut world), "", "the end of a residue is no second destruction");
    Ok(())
}

#[test]
fn g15_on_destroy_shows_a_long_list_of_sources_without_its_gaps() -> TestResult {
    #[derive(Relation, Clone, Copy)]
    #[relation(hierarchy)]
    struct HeldBy(Entity);

    let mut world = World::new();
    world.on_destroy::<(A, Sources<HeldBy>)>(|world, _, (place, items)| {
        items.iter().try_for_each(|item| world.add_component(item.entity(), *place).map(drop))?;
        Ok(())
    })?;
    let holder = world.create_entity(A(5))?;
    let items = world.create_entities([HeldBy(holder); 200])?;
    world.remove_component::<HeldBy>(items[7])?;
    world.destroy_entity(holder)?;
    for (place, item) in items.into_iter().enumerate() {
        assert_eq!(world.get_component::<A>(item).ok(), (place != 7).then_some(A(5)));
    }
    Ok(())
}

#[test]
fn g15_on_destroy_refuses_a_managed_value_that_stays_on_the_residue() {
    #[derive(ManagedComponent, Clone)]
    #[component(cleanup)]
    struct Will(String);

    let refusal = World::new().on_destroy::<(A, Will)>(|_, _, _| Ok(()));
    assert!(matches!(refusal, Err(Error::WrongKind { .. })));
}
