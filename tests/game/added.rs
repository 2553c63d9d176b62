//! The entities that gained or lost a type (G14).

use std::collections::BTreeSet;

use ashlar_ecs::*;
use ashlar_tests::{TestResult, assert_refused, with_workers};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
struct Heat(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Tag;

#[derive(Component, Clone, Copy)]
#[component(cleanup)]
struct Ash;

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
struct Stop(u8);

#[derive(ManagedComponent, Clone, Debug, PartialEq)]
struct Name(String);

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
struct Team(u8);

#[derive(SharedComponent, Clone, Debug, PartialEq)]
struct Region(String);

#[derive(ManagedComponent, Clone)]
#[component(local)]
struct Sprite(&'static str);

#[derive(Resource, Clone, Default, Debug, PartialEq)]
struct Listed {
    added: Vec<Entity>,
    removed: Vec<Entity>,
    values: Vec<String>,
}

fn list(mut added: Added<Heat>, mut removed: Removed<Heat>, mut listed: ResMut<Listed>) {
    listed.added.extend(added.read());
    listed.removed.extend(removed.read());
}

fn list_values<T>(mut removed: RemovedValues<T>, mut listed: ResMut<Listed>)
where
    T: AnyComponent<Kind: KeptAs<T, Value: std::fmt::Debug>>,
{
    listed.values.extend(removed.read().map(|(_, value)| format!("{value:?}")));
}

fn listing() -> Result<World> {
    let mut world = World::new();
    world.insert_resource(Listed::default())?;
    world.add_system(list)?;
    Ok(world)
}

/// Runs a frame, and gives what was added and what was removed.
fn next(world: &mut World) -> Result<(Vec<Entity>, Vec<Entity>)> {
    world.update()?;
    let listed = std::mem::take(world.resource_mut::<Listed>()?);
    Ok((listed.added, listed.removed))
}

#[test]
fn g14_every_route_is_listed_once_in_the_order_of_the_calls() -> TestResult {
    let mut world = listing()?;
    let (late, first) = (world.create_entity(Tag)?, world.create_entity(Heat(1))?);
    world.add_component(late, Heat(2))?;
    let clone = world.instantiate(first)?;
    assert_eq!(next(&mut world)?, (vec![first, late, clone], vec![]));

    world.set_component(first, Heat(3))?;
    world.add_component(first, Tag)?;
    assert_eq!(next(&mut world)?, (vec![], vec![]));

    let buffer = EntityCommandBuffer::new();
    buffer.record()?.remove_component::<Heat>(clone);
    buffer.playback(&mut world)?;
    world.add_component(late, Ash)?;
    world.destroy_entity(late)?;
    world.destroy_entity(first)?;
    assert_eq!(next(&mut world)?, (vec![], vec![clone, late, first]));
    assert_eq!(next(&mut world)?, (vec![], vec![]));
    Ok(())
}

#[test]
fn g14_an_entity_is_listed_for_each_gain_and_each_loss() -> TestResult {
    let mut world = listing()?;
    let entity = world.create_entity(Heat(1))?;
    world.remove_component::<Heat>(entity)?;
    world.add_component(entity, Heat(2))?;
    world.destroy_entity(entity)?;
    assert_eq!(next(&mut world)?, (vec![entity; 2], vec![entity; 2]));
    Ok(())
}

#[test]
fn g14_a_new_reader_begins_with_all_that_have_the_type_and_no_other_sees_them_again() -> TestResult
{
    let mut world = World::new();
    world.insert_resource(Listed::default())?;
    let prefab = world.create_entity((Heat(1), Prefab))?;
    let (disabled, gone) =
        (world.create_entity((Heat(1), Disabled))?, world.create_entity(Heat(1))?);
    let plain = world.create_entity(Heat(1))?;
    let second_prefab = world.create_entity((Heat(1), Prefab))?;
    world.destroy_entity(gone)?;
    world.add_system(list)?;
    let later = world.create_entity(Heat(1))?;
    assert_eq!(next(&mut world)?, (vec![prefab, disabled, plain, second_prefab, later], vec![]));
    world.add_system(list)?;
    assert_eq!(next(&mut world)?, (vec![prefab, disabled, later, plain, second_prefab], vec![]));
    assert_eq!(next(&mut world)?, (vec![], vec![]));
    Ok(())
}

#[test]
fn g14_a_reader_may_stop_half_way_also_in_a_job() -> TestResult {
    let mut world = with_workers(2);
    let mut entities = world.create_entities((0..3).map(Heat))?;
    assert_eq!(world.borrow::<Added<Heat>>()?.read().next(), Some(entities[0]));
    entities.extend(world.create_entities((0..3).map(Heat))?);
    world.update()?;
    let found = NativeList::new(Vec::new());
    let tickets = (ticket::<Added<Heat>>(), found.read_write());
    world.job(tickets).schedule(|(mut added, found)| found.extend(added.read().take(3)))?;
    assert_eq!(*found.complete_and_read()?, entities[1..4]);
    world.update()?;
    assert_eq!(Vec::from_iter(world.borrow::<Added<Heat>>()?.read()), entities[4..]);
    Ok(())
}

#[test]
fn g14_a_disabled_reader_keeps_a_backlog_and_counts_the_rest() -> TestResult {
    let mut world = World::new();
    let mut entities = world.create_entities((0..100).map(Heat))?;
    world.borrow::<Added<Heat>>()?;
    entities.extend(world.create_entities((0..65_537).map(Heat))?);
    (0..257).try_for_each(|_| world.update())?;
    let mut added = world.borrow::<Added<Heat>>()?;
    assert_eq!(added.lost(), 101);
    assert!(added.read().eq(entities[101..].iter().copied()));
    Ok(())
}

fn of_every_kind() -> Result<World> {
    let mut world = listing()?;
    world.add_system(list_values::<Heat>)?;
    world.add_system(list_values::<Tag>)?;
    world.add_system(list_values::<Stop>)?;
    world.add_system(list_values::<Name>)?;
    world.add_system(list_values::<Team>)?;
    world.add_system(list_values::<Region>)?;
    Ok(world)
}

#[test]
fn g14_removed_values_of_every_kind_are_state() -> TestResult {
    let destroy_one = |world: &mut World, heat| {
        let (name, region) = (Name("wolf".into()), Region("north".into()));
        let entity = world.create_entity((
            Heat(heat),
            Tag,
            buffer([Stop(1), Stop(2)]),
            name,
            Team(3),
            region,
        ))?;
        world.destroy_entity(entity)
    };
    let (mut world, mut other, mut loaded) = (of_every_kind()?, of_every_kind()?, of_every_kind()?);
    destroy_one(&mut world, 7)?;
    destroy_one(&mut other, 8)?;
    let (snapshot, hash) = (world.snapshot()?, world.state_hash()?);
    assert_ne!(other.state_hash()?, hash);
    loaded.load(&world.save()?)?;
    world.update()?;
    world.restore(&snapshot)?;
    for world in [&mut world, &mut loaded] {
        assert_eq!(world.state_hash()?, hash);
        world.update()?;
        let listed = world.resource::<Listed>()?;
        let values = BTreeSet::from_iter(listed.values.iter().map(String::as_str));
        let expected = [
            "Heat(7)",
            "Tag",
            "[Stop(1), Stop(2)]",
            "Name(\"wolf\")",
            "Team(3)",
            "Region(\"north\")",
        ];
        assert_eq!((values, listed.added.len(), listed.removed.len()), (expected.into(), 1, 1));
    }
    Ok(())
}

#[test]
fn g14_a_load_lists_nothing_again_but_for_a_reader_that_the_save_lacks() -> TestResult {
    let mut bare = World::new();
    bare.insert_resource(Listed::default())?;
    let old = bare.create_entity(Heat(1))?;
    let mut world = listing()?;
    world.load(&bare.save()?)?;
    let unread = world.save()?;
    assert_eq!(next(&mut world)?, (vec![old], vec![]));
    let read = world.save()?;
    for (save, expected) in [(&read, vec![]), (&unread, vec![old])] {
        let mut world = listing()?;
        world.load(save)?;
        assert_eq!(next(&mut world)?, (expected, vec![]));
    }
    bare.load(&unread)?;
    Ok(())
}

#[test]
fn g14_a_load_asks_for_a_reader_that_only_an_update_would_make() -> TestResult {
    fn borrower(state: &mut SystemState) -> Result<()> {
        state.borrow::<Added<Heat>>().map(drop)
    }
    let (mut old, mut new) = (World::new(), World::new());
    old.add_system(borrower)?;
    new.add_system(borrower)?;
    old.update()?;
    assert_refused!(new.load(&old.save()?), Error::ReaderNotDeclared { .. });

    let mut declared = World::new();
    declared.add_system(borrower.borrows::<Added<Heat>>())?;
    declared.load(&old.save()?)?;
    assert_eq!(declared.frame(), 1);
    Ok(())
}

/// A renderer's copy of which entities have `Heat`, and the sprites that it has let go.
#[derive(Resource, Default)]
#[resource(local)]
struct Screen(BTreeSet<Entity>, Vec<&'static str>);

fn draw(
    mut added: Added<Heat>,
    mut removed: Removed<Heat>,
    heat: ComponentLookup<Heat>,
    mut screen: ResMut<Screen>,
) {
    removed.read().for_each(|entity| _ = screen.0.remove(&entity));
    screen.0.extend(added.read().filter(|&entity| heat.get(entity).is_ok()));
}

fn free_sprites(mut removed: RemovedValues<Sprite>, mut screen: ResMut<Screen>) {
    screen.1.extend(removed.read().map(|(_, sprite)| sprite.0));
}

#[test]
fn g14_a_local_reader_changes_neither_the_hash_nor_the_save() -> TestResult {
    let (mut plain, mut watched) = (listing()?, listing()?);
    watched.insert_resource(Screen::default())?;
    watched.add_system(draw.local_system().with_interval(4))?;
    watched.add_system(free_sprites.local_system())?;
    watched.borrow::<Added<Tag>>()?;
    for _ in 0..6 {
        for world in [&mut plain, &mut watched] {
            world.update()?;
            let entity = world.create_entity((Heat(1), Tag, Sprite("fire")))?;
            world.destroy_entity(entity)?;
        }
        assert_eq!(plain.state_hash()?, watched.state_hash()?);
    }
    assert!(plain.save()?.as_bytes() == watched.save()?.as_bytes());
    assert_eq!(watched.resource::<Screen>()?.1, ["fire"; 5]);
    let refusal = plain.add_system(free_sprites).unwrap_err().to_string();
    assert!(refusal.contains("only a local system"), "{refusal}");
    Ok(())
}

#[test]
fn g14_a_local_reader_is_told_what_a_restore_or_a_load_changes() -> TestResult {
    let mut world = World::new();
    world.insert_resource(Screen::default())?;
    world.add_system(draw.local_system())?;
    world.add_system(free_sprites.local_system())?;
    let (stays, returns) = (world.create_entity(Heat(1))?, world.create_entity(Heat(2))?);
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    let vanishes = world.create_entity((Heat(3), Sprite("smoke")))?;
    world.destroy_entity(returns)?;
    world.update()?;
    let host_lists = |world: &mut World| -> Result<(Vec<Entity>, Vec<Entity>)> {
        let (mut added, mut removed) = world.borrow::<(Added<Heat>, Removed<Heat>)>()?;
        Ok((added.read().collect(), removed.read().collect()))
    };
    host_lists(&mut world)?;

    world.restore(&snapshot)?;
    assert_eq!(host_lists(&mut world)?, (vec![returns], vec![vanishes]));
    world.update()?;
    let Screen(shown, freed) = world.resource()?;
    assert_eq!((shown, &freed[..]), (&[stays, returns].into(), &["smoke"][..]));

    world.load(&save)?;
    assert_eq!(host_lists(&mut world)?, (vec![stays, returns], vec![stays, returns]));
    Ok(())
}

#[test]
fn g14_a_client_lists_its_replicas() -> TestResult {
    let (mut world, mut mirror) = (World::new(), listing()?);
    let mut server = ReplicationServer::new::<Heat>(&mut world)?;
    let mut client = ReplicationClient::new::<Heat>(&mut mirror)?;
    let mut sync = |world: &mut World| {
        server.capture(world)?;
        client.apply(&mut mirror, &server.delta_since(world, client.acknowledgement())?)?;
        next(&mut mirror)
    };
    let entity = world.create_entity(Heat(1))?;
    let (added, removed) = sync(&mut world)?;
    assert_eq!((added.len(), removed.len()), (1, 0));
    world.destroy_entity(entity)?;
    assert_eq!(sync(&mut world)?, (vec![], added));
    Ok(())
}
