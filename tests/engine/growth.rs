//! The indices and caches that keep costs in proportion give what a plain search gives. The `growth`
//! table of the benchmark shows the costs themselves.

use ashlar_ecs::reflect::{ComponentType, TypeDescription};
use ashlar_ecs::*;
use ashlar_tests::*;

fn group_of(world: &World, root: Entity) -> Result<Vec<Entity>> {
    Ok(world.get_buffer::<LinkedEntityGroup>(root)?.iter().map(|member| member.0).collect())
}

#[test]
fn linking_to_a_long_group_sees_every_other_write_of_it() -> TestResult {
    let mut world = World::new();
    let ids = world.create_entities(vec![(); 300])?;
    let (root, neighbour) = (ids[0], ids[299]);
    for &member in &ids[1..200] {
        world.link(root, &[member, ids[1], root])?;
        world.link(neighbour, &[member])?;
    }
    assert_eq!(group_of(&world, root)?, ids[..200]);
    assert_eq!(group_of(&world, neighbour)?[1..], ids[1..200]);

    let snapshot = world.snapshot()?;
    type Write = fn(&mut World, Entity, Entity) -> Result<()>;
    let ways_to_replace_the_last: [Write; 3] = [
        |world, root, new| {
            world.get_buffer_mut(root).map(|mut group| group[199] = LinkedEntityGroup(new))
        },
        |world, root, new| {
            let job = world.job(WriteBufferLookup::<LinkedEntityGroup>::new());
            job.schedule(move |mut groups| groups.get_mut(root).unwrap()[199].0 = new).map(drop)
        },
        |world, root, new| {
            world.add_component(root, Undead)?;
            world.get_buffer_mut(root)?[199] = LinkedEntityGroup(new);
            world.remove_component::<Undead>(root).map(drop)
        },
    ];
    for replace_the_last in ways_to_replace_the_last {
        world.link(root, &[ids[199]])?;
        replace_the_last(&mut world, root, ids[200])?;
        world.link(root, &[ids[200], ids[199], ids[201]])?;
        assert_eq!(group_of(&world, root)?[199..], [ids[200], ids[199], ids[201]]);

        world.restore(&snapshot)?;
        world.link(root, &[ids[201]])?;
        assert_eq!(group_of(&world, root)?[199..], [ids[199], ids[201]]);
        world.restore(&snapshot)?;
    }
    Ok(())
}

#[test]
fn g16_a_source_with_many_links_loses_exactly_those_whose_targets_died() -> TestResult {
    #[derive(Relation, Clone, Copy)]
    #[relation(many)]
    struct Knows(Entity);

    let mut world = World::new();
    let targets = world.create_entities(vec![(); 300])?;
    let twice = || targets.iter().chain(&targets[..10]).copied();
    let sources = world.create_entities([0; 2].map(|_| buffer(twice().map(Knows))))?;
    let dying = Vec::from_iter(targets.iter().copied().step_by(3));
    world.each(&dying[..]).destroy()?;
    for source in sources {
        let left = twice().filter(|target| !dying.contains(target));
        assert!(world.related::<Knows>()?.targets(source).eq(left));
    }
    Ok(world.check_invariants()?)
}

#[test]
fn qry_6_a_query_that_keeps_part_of_its_list_follows_every_archetype() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Seat>().build()?;
    let mut ids = world.create_entities((0..12).map(Seat))?;
    for step in 0..200 {
        let place = step * 7 % ids.len();
        match step % 5 {
            0 => drop(world.add_component(ids[place], Undead)?),
            1 => drop(world.add_component(ids[place], Health(0))?),
            2 => drop(world.remove_component::<(Undead, Health)>(ids[place])?),
            3 => drop(world.destroy_entity(ids.swap_remove(place))?),
            _ => ids.push(world.create_entity(Seat(0))?),
        }
        assert!(query.matches(&world, ids[0])? && !query.is_empty(&world)?);
        let unused = world.register_described(&TypeDescription::new(&format!("Step{step}")))?;
        let new = world.query().all::<Seat>().none_types(&[&unused]).build()?;
        assert_eq!(query.to_entity_array(&world)?, new.to_entity_array(&world)?);
    }
    world.each(&ids[..]).destroy()?;
    assert!(query.is_empty(&world)?);
    Ok(())
}

/// Builds 1,023 different queries, uses each, and drops them all.
fn build_and_drop_queries(world: &mut World) -> TestResult {
    let describe = |bit| TypeDescription::new(&format!("T{bit}"));
    let types = (0..10).map(|bit| world.register_described(&describe(bit)));
    let types: Vec<ComponentType> = types.collect::<Result<_>>()?;
    let mut queries = Vec::new();
    for bits in 1..1024 {
        let none =
            Vec::from_iter((0..10).filter(|bit| bits >> bit & 1 == 1).map(|bit| &types[bit]));
        let query = world.query().all::<Seat>().none_types(&none).build()?;
        query.for_each::<&Health>(world, |_| {})?;
        queries.push(query);
    }
    drop(queries);
    Ok(world.update()?)
}

#[test]
fn dropped_queries_give_their_memory_back() -> TestResult {
    let mut world = World::new();
    world.create_entities([(Seat(0), Health(0)); 1000])?;
    world.update()?;
    // Their lists of chunks alone take 2 MB.
    let kept = kept_by(|| build_and_drop_queries(&mut world).unwrap());
    assert!(kept < 300 << 10, "{kept}");
    Ok(())
}

#[test]
fn freeing_dropped_queries_spares_those_that_are_held_or_recorded_or_a_systems() -> TestResult {
    let mut world = World::new();
    world.create_entity((Seat(0), Health(1)))?;
    world.create_entities([(Health(2), Undead); 2])?;
    world.create_entities([Armor(0); 3])?;
    build_and_drop_queries(&mut world)?;

    let undead = world.query().all::<Undead>().build()?.clone();
    assert_eq!(undead.iter::<&Health>(&world)?.count(), 2);
    let commands = EntityCommandBuffer::new();
    commands.record()?.each(&world.query().all::<Armor>().build()?).destroy();
    drop(world.query().all::<Health>().build()?);
    world.add_system(|all: Query<&Health>| assert_eq!(all.count(), 3))?;

    build_and_drop_queries(&mut world)?;
    build_and_drop_queries(&mut world)?;
    assert_eq!((undead.count(&world)?, undead.iter::<&Health>(&world)?.count()), (2, 2));
    commands.playback(&mut world)?;
    assert_eq!(world.entity_count(), 3);
    Ok(())
}

#[test]
fn g13_a_reader_keeps_its_place_when_an_earlier_reader_goes() -> TestResult {
    #[derive(Event, Clone)]
    struct Ping;

    fn count(state: &mut SystemState) -> SystemResult {
        let pings = state.borrow::<EventReader<Ping>>()?.read().count();
        Ok(state.create_entity(Health(pings as u32)).map(drop)?)
    }

    let mut world = World::new();
    let first = world.add_system(|_: EventReader<Ping>| {})?;
    world.add_system(count)?;
    world.add_system(|_: EventReader<Ping>| {})?;
    for frame in 0..3 {
        world.write_event(Ping)?;
        world.update()?;
        if frame == 1 {
            world.destroy_system(first)?;
        }
    }
    assert!(world.iter::<&Health>()?.map(|pings| pings.0).eq([1; 3]));
    Ok(())
}

#[test]
fn a_world_finds_its_systems_after_most_were_destroyed_or_rolled_back() -> TestResult {
    #[derive(Default)]
    struct Numbered(usize);

    impl System for Numbered {
        state_fields!(0);

        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            Ok(state.create_entity(Health(self.0 as u32)).map(drop)?)
        }
    }

    let mut world = World::new();
    let handles = (0..40).map(|number| world.add_system(Numbered(number)));
    let handles = handles.collect::<Result<Vec<_>>>()?;
    for number in (0..40).filter(|number| number % 10 != 5) {
        world.destroy_system(handles[number])?;
    }
    let (snapshot, hash) = (world.snapshot()?, world.state_hash()?);
    for number in 40..80 {
        world.system_mut::<Numbered>()?.0 = number;
        assert_ne!(world.state_hash()?, hash);
        let handle = world.add_system(Numbered(number))?;
        world.restore(&snapshot)?;
        assert_refused!(world.system_name(handle), Error::MissingSystem { .. });
    }
    assert_eq!((world.state_hash()?, world.system::<Numbered>()?.0), (hash, 5));
    world.update()?;
    assert!(world.iter::<&Health>()?.map(|health| health.0).eq([5, 15, 25, 35]));
    Ok(())
}
