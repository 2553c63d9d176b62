//! F1, F3 and F10: a load gives the saved game, whatever the world has done since it started.

use std::collections::{BTreeMap, BTreeSet};

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::faults::common::*;

/// It has no fields, so only its being there shapes the game.
#[derive(Default)]
struct Heal;

impl System for Heal {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        Ok(state.for_each::<&mut Health>(|health| health.0 += 1)?)
    }

    fn on_destroy(&mut self, state: &mut SystemState) -> SystemResult {
        Ok(state.create_entity(Armor(1)).map(drop)?)
    }
}

#[test]
fn f1_a_system_that_the_saved_game_had_destroyed_does_not_come_back() -> TestResult {
    // The second is created between frames, and shares its type with one that stays.
    let build = || -> Result<_> {
        let mut world = World::new();
        world.create_entity(Health(0))?;
        world.register_components::<Armor>()?;
        let first = world.add_system(Heal)?;
        world.update()?;
        let second = world.add_system(Heal)?;
        world.add_to_group::<PresentationSystemGroup>(second)?;
        Ok((world, [first, second]))
    };
    for destroyed in [&[0][..], &[1], &[0, 1]] {
        let (mut world, systems) = build()?;
        let before = world.save()?;
        destroyed.iter().try_for_each(|&place| world.destroy_system(systems[place]))?;
        let mut save = world.save()?;
        assert_says(world.load(&before), &["the system `", "Heal`", "create it"]);

        let first_run = play(&mut world, 3)?;
        // It holds for a save of the loaded world too.
        for _ in 0..2 {
            let (mut other, _) = build()?;
            other.load(&save)?;
            save = other.save()?;
            assert_eq!(play(&mut other, 3)?, first_run);
        }
    }
    Ok(())
}

/// Creates a `Heal` on one frame.
fn directed(frame: u64) -> Result<World> {
    let mut world = World::new();
    world.create_entity(Health(0))?;
    world.add_system(Script::new(move |state| {
        if state.frame() == frame {
            let heal = state.create_system(Heal)?;
            state.add_to_group::<LateSimulationSystemGroup>(heal)?;
        }
        Ok(())
    }))?;
    Ok(world)
}

#[test]
fn f1_a_system_that_an_update_created_after_the_save_is_not_there_twice() -> TestResult {
    assert_exact(|| directed(5))
}

#[test]
fn f1_a_system_that_the_host_adds_between_frames_outlasts_a_load() -> TestResult {
    let mut world = directed(9)?;
    let save = world.save()?;
    world.update()?;
    world.add_system(Heal)?;
    world.load(&save)?;
    world.update()?;
    assert_eq!(world.get_singleton::<Health>()?, Health(1));
    Ok(())
}

#[test]
fn f1_a_system_that_is_created_for_a_load_takes_the_saved_ones_place() -> TestResult {
    let (mut world, mut other) = (directed(1)?, directed(1)?);
    play(&mut world, 3)?;
    let save = world.save()?;
    other.create_system(Heal)?;
    other.load(&save)?;
    assert_eq!(other.save()?.diff(&save, 3)?, []);
    assert_eq!(play(&mut other, 2)?, play(&mut world, 2)?);
    Ok(())
}

#[test]
fn f1_a_registered_system_is_there_exactly_if_the_save_has_it() -> TestResult {
    let build = || -> Result<World> {
        let mut world = directed(2)?;
        world.register_system(|| Heal);
        Ok(world)
    };
    let (mut world, mut saves) = (build()?, Vec::new());
    for _ in 0..2 {
        play(&mut world, 2)?;
        saves.push((world.save()?, play(&mut world, 3)?));
    }
    for mut world in [world, build()?] {
        for (save, first_run) in saves.iter().rev().chain(&saves) {
            world.load(save)?;
            assert_eq!(&play(&mut world, 3)?, first_run);
        }
    }

    let mut world = build()?;
    let (hash, refusal) =
        (world.state_hash()?, LoadOptions::new().migrate("Heal", |_| Err("no".into())));
    assert_says(world.load_with(&saves[1].0, &refusal), &["no"]);
    assert_eq!(world.state_hash()?, hash);
    Ok(())
}

#[test]
fn f1_a_system_that_was_destroyed_before_the_first_frame_does_not_come_back() -> TestResult {
    let (mut world, mut other) = (World::new(), World::new());
    let tutorial = world.add_system(Heal)?;
    world.destroy_system(tutorial)?;
    other.add_system(Heal)?;
    other.register_components::<Armor>()?;
    other.load(&world.save()?)?;
    assert_eq!(other.state_hash()?, world.state_hash()?);
    Ok(())
}

#[test]
fn f1_a_later_program_may_move_a_system_and_change_its_interval() -> TestResult {
    struct Rare(u32);

    impl System for Rare {
        state_fields!(local: 0);

        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            Ok(state.create_entity(()).map(drop)?)
        }

        fn update_interval(&self, _: GroupId) -> u32 {
            self.0
        }
    }

    let build = |frames_before: usize, (interval, is_moved): (u32, bool)| -> Result<World> {
        let mut world = World::new();
        play(&mut world, frames_before)?;
        let rare = world.add_system(Rare(interval))?;
        if is_moved {
            world.add_to_group::<PresentationSystemGroup>(rare)?;
        }
        // This changes the simulation group while the game runs.
        world.update().and_then(|()| world.add_system(Heal)).map(|_| world)
    };
    let versions = [(1, false), (1, true), (4, false)];
    for frames_before in [0, 1] {
        for (old, new) in versions.into_iter().flat_map(|old| versions.map(|new| (old, new))) {
            let mut world = build(frames_before, new)?;
            world.load(&build(frames_before, old)?.save()?)?;
            let before = world.entity_count();
            play(&mut world, 8)?;
            assert_eq!(world.entity_count() - before, 8 / new.0 as usize, "{old:?} to {new:?}");
        }
    }
    Ok(())
}

#[test]
fn f1_a_shared_filter_is_state_even_if_on_create_set_it() -> TestResult {
    struct Squad(u32, EntityQuery);

    impl System for Squad {
        state_fields!(0, 1);

        fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
            self.1 = state.query().all::<Team>().build()?;
            Ok(self.1.set_shared_filter(state, Team(self.0))?)
        }

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }
    }

    let (mut world, mut other) = (World::new(), World::new());
    world.add_system(Squad(2, EntityQuery::default()))?;
    other.add_system(Squad(0, EntityQuery::default()))?;
    other.load(&world.save()?)?;
    assert_eq!(other.state_hash()?, world.state_hash()?);
    Ok(())
}

#[test]
fn f1_a_requirement_that_an_update_adds_is_state() -> TestResult {
    let build = |frame: u64, is_any_query: bool| -> Result<World> {
        let mut world = World::new();
        world.register_components::<Armor>()?;
        world.add_system(Script::new(move |state| {
            let armored = state.query().all::<Armor>().build()?;
            match is_any_query {
                _ if state.frame() != frame => {}
                true => state.require_matching_queries_for_update(),
                false => state.require_for_update(&armored)?,
            }
            Ok(state.create_entity(()).map(drop)?)
        }))?;
        Ok(world)
    };
    for is_any_query in [false, true] {
        assert_exact(|| build(1, is_any_query))?;
        assert_exact(|| build(5, is_any_query))?;
        let [with, without] = [0, 9].map(|frame| play(&mut build(frame, is_any_query)?, 1));
        assert_ne!(with?, without?);
    }
    Ok(())
}

#[test]
fn f1_queries_that_change_places_are_loaded_where_they_were_saved() -> TestResult {
    #[derive(Resource, Clone, Default)]
    struct Selection(EntityQuery, SystemHandle);

    #[derive(Default)]
    struct Turns(EntityQuery, EntityQuery);

    impl System for Turns {
        state_fields!(0, 1);

        fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
            self.0 = state.query().all::<Health>().none::<Armor>().build()?;
            self.1 = state.query().all::<(Health, Armor)>().build()?;
            Ok(())
        }

        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            self.0.for_each::<&mut Health>(state, |health| health.0 += 1)?;
            if state.frame() == 6 {
                let query = state.query().all::<Armor>().build()?;
                *state.resource_mut()? = Selection(query, state.handle());
            }
            if state.frame() < 4 {
                std::mem::swap(&mut self.0, &mut self.1);
            }
            Ok(())
        }
    }

    assert_exact(|| {
        let mut world = World::new();
        world.create_entity(Health(0))?;
        world.create_entity((Health(0), Armor(0)))?;
        let selected = world.query().all::<Health>().build()?;
        world.insert_resource(Selection(selected, SystemHandle::default()))?;
        world.add_system(Turns::default()).map(|_| world)
    })
}

#[test]
fn f1_a_query_and_its_first_filter_stay_the_programs_even_in_a_new_field() -> TestResult {
    #[derive(State, Clone, Default)]
    struct Before {
        team: EntityQuery,
    }

    #[derive(State, Clone, Default)]
    struct After {
        armored: EntityQuery,
        team: EntityQuery,
    }

    struct Watch<Queries>(Queries);

    impl<Queries: State + Clone + Send + 'static> System for Watch<Queries> {
        state_fields!(0);

        fn name(&self) -> String {
            "Watch".into()
        }

        fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
            let team = state.query().all::<Team>().build()?;
            let queries: &mut dyn std::any::Any = &mut self.0;
            if let Some(after) = queries.downcast_mut::<After>() {
                team.set_shared_filter(state, Team(2))?;
                *after = After { armored: state.query().all::<Armor>().build()?, team };
            } else {
                queries.downcast_mut::<Before>().ok_or("there are two")?.team = team;
            }
            Ok(())
        }

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }
    }

    let (mut old, mut new) = (World::new(), World::new());
    let soldier = old.create_entity(Armor(1))?;
    old.add_shared_component(soldier, Team(1))?;
    old.add_system(Watch(Before::default()))?;
    new.add_system(Watch(After::default()))?;
    new.load(&old.save()?)?;
    let After { armored, team } = &new.system::<Watch<After>>()?.0;
    assert_eq!((armored.count(&new)?, team.count(&new)?), (1, 0));
    Ok(())
}

#[test]
fn f1_the_handles_of_destroyed_systems_stay_apart() -> TestResult {
    #[derive(Resource, Clone)]
    struct Fallen(Vec<SystemHandle>);

    assert_exact(|| {
        let mut world = World::new();
        let [first, second] = [world.add_system(Heal)?, world.add_system(Heal)?];
        world.destroy_system(first).and_then(|()| world.destroy_system(second))?;
        world.insert_resource(Fallen(vec![first, second, SystemHandle::default()])).map(|_| world)
    })
}

#[test]
fn f3_a_load_refills_the_container_of_the_same_field_key_or_entity() -> TestResult {
    #[derive(Resource, Clone)]
    struct Boxes {
        bonus: Option<NativeBox<u32>>,
        score: NativeBox<u32>,
        by_team: BTreeMap<u8, NativeBox<u32>>,
        nested: NativeBox<NativeBox<u32>>,
        timed: Vec<(u8, NativeBox<u32>)>,
    }

    #[derive(ManagedComponent, Clone)]
    struct Purse(NativeBox<u32>);

    let mut world = World::new();
    let hosts @ [score, of_team, inner, coins, first, second] =
        &[1, 2, 3, 4, 5, 6].map(NativeBox::new);
    let timed = vec![(0, first.clone()), (0, second.clone())];
    let (by_team, nested) = ([(5, of_team.clone())].into(), NativeBox::new(inner.clone()));
    world.insert_resource(Boxes { bonus: None, score: score.clone(), by_team, nested, timed })?;
    let knight = world.create_entity(())?;
    world.add_component(knight, Purse(coins.clone()))?;
    let save = world.save()?;

    let later @ [bonus, of_new_team] = &[7, 8].map(NativeBox::new);
    world.resource_mut::<Boxes>()?.bonus = Some(bonus.clone());
    world.resource_mut::<Boxes>()?.by_team.insert(0, of_new_team.clone());
    world.resource_mut::<Boxes>()?.timed[1].0 = 9;
    hosts.iter().try_for_each(|own| own.write().map(|mut own| *own = 0))?;
    world.load(&save)?;
    let values = hosts.iter().chain(later).map(|own| own.read().map(|own| *own));
    assert_eq!(values.collect::<Result<Vec<_>, _>>()?, [1, 2, 3, 4, 5, 6, 7, 8]);
    *coins.write()? = 9;
    assert_eq!(*world.get_component_ref::<Purse>(knight)?.0.read()?, 9);
    Ok(())
}

#[test]
fn f10_a_box_that_holds_a_handle_is_loaded() -> TestResult {
    #[derive(Resource, Clone)]
    struct Boxes {
        query: NativeBox<NativeBox<EntityQuery>>,
        front: NativeBox<NativeArray<u32>>,
        all: Vec<NativeArray<u32>>,
        spent: NativeBox<NativeBox<u8>>,
    }

    assert_exact(|| {
        let (mut world, array, spent) =
            (World::new(), NativeArray::filled(1, 1), NativeBox::new(0));
        spent.dispose()?;
        let query = NativeBox::new(NativeBox::new(world.query().all::<Health>().build()?));
        let (front, spent) = (NativeBox::new(array.clone()), NativeBox::new(spent));
        world.insert_resource(Boxes { query, front, all: vec![array], spent }).map(|_| world)
    })
}

#[test]
fn f10_a_set_of_stray_placeholders_is_loaded() -> TestResult {
    #[derive(Resource, Clone)]
    struct Pending(BTreeSet<Entity>);

    assert_exact(|| {
        let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
        let mut commands = buffer.record()?;
        world.insert_resource(Pending([(); 3].map(|()| commands.create_entity(())).into()))?;
        Ok(world)
    })
}
