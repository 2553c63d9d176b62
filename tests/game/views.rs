//! Several views at once (G6), and writing a type while reading another entity's (G8).

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Awake;

type Living<Data> = (Data, Without<Undead>);
type Risen<Data> = (Data, With<Undead>);

#[test]
fn g6_a_loop_holds_queries_and_lookups_beside_its_own() -> TestResult {
    let mut world = World::new();
    let sheep = world.create_entity((Health(10), buffer([Item(1)])))?;
    let wolf = world.create_entity((Armor(3), Target(sheep)))?;

    let (hunters, mut health, mut items, armor) = world.borrow::<(
        Query<(Entity, &Target)>,
        Query<&mut Health>,
        BufferLookupMut<Item>,
        ComponentLookup<Armor>,
    )>()?;
    for (hunter, target) in &hunters {
        health.get_mut(target.0)?.0 -= armor[hunter].0;
        items.get_mut(target.0)?.clear();
    }
    assert_eq!(hunters.single()?.0, wolf);
    assert_eq!(world.get::<(&Health, &[Item])>(sheep)?, (&Health(7), &[][..]));
    Ok(())
}

#[test]
fn g6_views_that_could_reach_one_value_are_refused() -> TestResult {
    fn is_refused<P: Param>(world: &mut World) -> bool {
        match world.borrow::<P>().map(drop) {
            Err(Error::BorrowedTwice { component, .. }) => component.ends_with("Health"),
            other => other.map(|()| false).unwrap(),
        }
    }
    type Write = Query<'static, Living<&'static mut Health>>;
    let world = &mut World::new();
    assert!(is_refused::<(Write, Write)>(world));
    assert!(is_refused::<(Write, Query<&Health>)>(world));
    assert!(is_refused::<(Query<Option<&Health>>, Write)>(world));
    assert!(is_refused::<(Write, ComponentLookup<Health>)>(world));
    assert!(is_refused::<(ComponentLookupMut<Health>, Query<Risen<&Health>>)>(world));
    assert!(is_refused::<(ComponentLookupMut<Health>, ComponentLookupMut<Health>)>(world));
    // These only look as if they kept the two apart.
    assert!(is_refused::<(Write, Query<(&Health, Option<&Undead>)>)>(world));
    assert!(is_refused::<(Write, Query<(&Health, Has<Undead>)>)>(world));
    assert!(is_refused::<(Write, Query<Risen<Others<Health>>>)>(world));
    assert!(is_refused::<(Query<(&mut Health, With<Awake>)>, Query<(&Health, Without<Awake>)>)>(
        world
    ));
    assert!(is_refused::<(Write, Query<Risen<&Health>>, Query<&Health>)>(world));

    assert!(!is_refused::<(Write, Query<Risen<&mut Health>>)>(world));
    assert!(!is_refused::<(Write, Query<(&Armor, With<Health>)>)>(world));
    assert!(!is_refused::<(Query<&Health>, ComponentLookup<Health>)>(world));
    Ok(())
}

#[test]
fn g6_a_query_reaches_by_id_exactly_what_it_iterates_over() -> TestResult {
    let mut world = World::new();
    let [awake, asleep] =
        [1, 2].map(|health| world.create_entity((Health(health), Awake)).unwrap());
    world.set_component_enabled::<Awake>(asleep, false)?;
    let others = [
        asleep,
        world.create_entity((Health(3), Awake, Undead))?,
        world.create_entity((Health(4), Awake, Prefab))?,
        world.create_entity((Health(5), Awake, Disabled))?,
        world.create_entity(Awake)?,
    ];

    let mut query = world.borrow::<Query<(&mut Health, With<Awake>, Without<Undead>)>>()?;
    assert_eq!((query.count(), query.is_empty(), query.single_mut()?.0.0), (1, false, 1));
    assert_eq!(query.get(awake)?.0, &Health(1));
    for other in others {
        assert_refused!(query.get(other), Error::NotMatched { .. });
        assert_refused!(query.get_mut(other), Error::NotMatched { .. });
    }
    assert_refused!(query.get(Entity::NULL), Error::DeadEntity { .. });
    assert!(world.borrow::<Query<With<Prefab>>>()?.contains(others[2]));
    assert_refused!(
        world.borrow::<Query<&Health>>()?.single(),
        Error::NotSingleton { count: 3, .. }
    );
    Ok(())
}

#[test]
fn g5_filters_in_a_querys_second_argument_leave_its_items_alone() -> TestResult {
    fn feed(
        mut ghouls: Query<&mut Health, (With<Undead>, Without<Awake>)>,
        living: Query<&mut Health, Without<Undead>>,
    ) {
        let drained: u32 = living.into_iter().map(|health| std::mem::take(&mut health.0)).sum();
        ghouls.iter_mut().for_each(|health| health.0 += drained);
    }

    let mut world = World::new();
    let ghoul = world.create_entity((Health(1), Undead))?;
    let others =
        [world.create_entity((Health(2), Undead, Awake))?, world.create_entity(Health(4))?];
    world.add_system(feed)?;
    world.update()?;
    let health_of = |entity| world.get::<&Health>(entity).unwrap().0;
    assert_eq!((health_of(ghoul), others.map(health_of)), (5, [2, 0]));

    let refusal =
        world.borrow::<Query<&Health, With<Armor>>>()?.get(ghoul).unwrap_err().to_string();
    assert!(refusal.contains("&Health, With<Armor>>`"), "{refusal}");
    assert_refused!(
        world.borrow::<(Query<&mut Health, With<Undead>>, Query<&Health, With<Armor>>)>(),
        Error::BorrowedTwice { .. }
    );
    Ok(())
}

#[test]
fn g6_borrowing_waits_for_the_jobs_that_it_would_race_with() -> TestResult {
    let mut world = with_workers(1);
    let health = schedule_reader::<Health>(&mut world)?;
    let (armor, bits) =
        (schedule_writer::<Armor>(&mut world)?, schedule_writer::<Awake>(&mut world)?);
    world.borrow::<(Query<&Health>, ComponentLookup<Armor>)>()?;
    assert!(health.is_pending() && !armor.is_pending() && bits.is_pending());
    world.borrow::<Query<(&mut Health, Without<Awake>)>>()?;
    assert!(!health.is_pending() && !bits.is_pending());
    Ok(())
}

#[test]
fn g6_a_job_takes_the_same_views_as_tickets_also_in_a_struct() -> TestResult {
    #[derive(JobData)]
    struct Bite {
        views: ParamTicket<(Query<'static, &'static Target>, ComponentLookupMut<'static, Health>)>,
    }

    let mut world = with_workers(1);
    let sheep = world.create_entity(Health(10))?;
    // A ticket belongs to no moment until it is scheduled.
    let job = Bite { views: ticket() };
    world.create_entities([Target(sheep); 3])?;
    world.job(job).schedule(|job| {
        let (hunters, mut health) = job.views;
        hunters.iter().for_each(|target| health[target.0].0 -= 1);
    })?;
    assert_eq!(world.get_component::<Health>(sheep)?.0, 7);
    Ok(())
}

#[test]
fn g6_a_local_system_cannot_borrow_state_for_writing() -> TestResult {
    struct Viewer;

    impl System for Viewer {
        fn is_local(&self) -> bool {
            true
        }

        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            let knight = state.borrow::<Query<(Entity, &Health)>>()?.single()?.0;
            assert_refused!(state.borrow::<Query<&mut Health>>(), Error::NotLocal { .. });
            assert_refused!(state.borrow::<ComponentLookupMut<Health>>(), Error::NotLocal { .. });
            assert_refused!(state.iter_mut::<&mut Health>(), Error::NotLocal { .. });
            assert_refused!(state.get_mut::<&mut Health>(knight), Error::NotLocal { .. });
            let job = state.job(ticket::<Query<&mut Health>>());
            assert_refused!(job.schedule(|_| {}), Error::NotLocal { .. });
            Ok(())
        }
    }

    let mut world = World::new();
    world.create_entity(Health(1))?;
    world.add_system(Viewer)?;
    world.update()?;
    Ok(world.update()?)
}

#[test]
fn g8_others_lends_every_row_but_the_visited_one() -> TestResult {
    type Follow = (Entity, &'static mut Health, &'static Target, Others<'static, Health>);
    fn follow((entity, own, leader, others): <Follow as QueryData>::Item<'_>) {
        own.0 = others[leader.0].0 + 1;
        assert_refused!(others.get(entity), Error::OwnRow { .. });
        assert_refused!(others.get(Entity::NULL), Error::DeadEntity { .. });
    }

    let mut world = with_workers(2);
    let head = world.create_entity(Health(0))?;
    let tail =
        (0..300).try_fold(head, |leader, _| world.create_entity((Health(0), Target(leader))))?;
    world.for_each::<Follow>(follow)?;
    assert_eq!(world.get_component::<Health>(tail)?.0, 300);

    world.set_component(head, Health(50))?;
    world.entity_job::<Follow>().schedule(|item, _| follow(item))?;
    assert_eq!(world.get_component::<Health>(tail)?.0, 350);

    let racing = world.entity_job::<Follow>().schedule_parallel(|item, _| follow(item));
    assert_refused!(racing, Error::OthersInParallel { .. });
    world.entity_job::<(&mut Target, Others<Health>)>().schedule_parallel(|_, _| {})?;
    Ok(())
}

#[test]
fn g8_a_query_lends_several_entities_if_they_differ() -> TestResult {
    let mut world = World::new();
    let [a, b] = [1, 2].map(|health| world.create_entity(Health(health)).unwrap());
    let mut query = world.borrow::<Query<&mut Health>>()?;
    let [first, second] = query.get_disjoint_mut([a, b])?;
    std::mem::swap(first, second);
    assert_eq!((query.get(a)?.0, query.get(b)?.0), (2, 1));
    assert_refused!(query.get_disjoint_mut([a, b, a]), Error::RepeatedEntity { .. });
    Ok(())
}

#[test]
fn g8_a_parallel_job_reads_the_type_that_it_writes_where_the_queries_cannot_meet() -> TestResult {
    for workers in [0, 3] {
        let mut world = with_workers(workers);
        let ghouls = world.create_entities((0..300).map(|number| (Health(number), Undead)))?;
        world.create_entities(ghouls.iter().map(|&ghoul| (Health(1), Target(ghoul))))?;
        world
            .entity_job::<Living<(Entity, &mut Health, &Target)>>()
            .with(ticket::<Query<Risen<&Health>>>())
            .schedule_parallel(|((entity, health, target), ()), ghouls| {
                health.0 += ghouls.get(target.0).unwrap().0.0;
                assert!(ghouls.get(entity).is_err());
            })?;
        assert!(world.iter::<Living<&Health>>()?.map(|(health, ())| health.0).eq(1..=300));
    }
    Ok(())
}

#[test]
fn h1_a_job_whose_queries_only_look_disjoint_is_refused() -> TestResult {
    fn is_refused<Q: QueryData, P: JobParam>(world: &mut World) -> bool
    where
        ParamTicket<P>: for<'w> Bind<WorldHost<'w>>,
    {
        let outcome = world.job((ticket::<Query<Q>>(), ticket::<P>())).run(|_| {});
        matches!(outcome, Err(Error::Job(JobError::Aliased { .. })))
    }
    type Write = Living<&'static mut Health>;
    let world = &mut World::new();
    assert!(is_refused::<Write, Query<Write>>(world));
    assert!(is_refused::<Write, Query<(&Health, Option<&Undead>)>>(world));
    assert!(is_refused::<Write, Query<Risen<Others<Health>>>>(world));
    assert!(is_refused::<Write, ComponentLookup<Health>>(world));
    assert!(is_refused::<Write, (Query<Risen<&Health>>, ComponentLookup<Health>)>(world));
    assert!(is_refused::<(&mut Health, With<Awake>), Query<(&Health, Without<Awake>)>>(world));
    assert!(!is_refused::<Write, Query<Risen<&mut Health>>>(world));

    // Other batches would be setting the bits that pick the second query's rows.
    let job = world.entity_job::<EnabledMut<Awake>>().with(ticket::<Query<With<Awake>>>());
    assert_refused!(job.schedule_parallel(|_, _| {}), Error::Job(JobError::Aliased { .. }));
    Ok(())
}

#[test]
fn g8_a_lookup_that_reads_is_copy_and_its_references_outlive_it() -> TestResult {
    fn health_of<'w>(lookup: ComponentLookup<'w, Health>, entity: Entity) -> Result<&'w Health> {
        lookup.get(entity)
    }

    let mut world = World::new();
    let knight = world.create_entity((Health(3), buffer([Item(1)])))?;
    let (health, items) = (world.component_lookup::<Health>()?, world.buffer_lookup::<Item>()?);
    assert_eq!(health_of(health, knight)?, health_of(health, knight)?);
    assert_eq!([items, items].map(|items| items.get(knight).unwrap()), [[Item(1)]; 2]);
    assert_eq!(health_of(world.component_lookup_mut()?.as_read_only(), knight)?.0, 3);
    Ok(())
}
