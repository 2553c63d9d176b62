//! F1: a system's fields are state, or local, or refused.

use ashlar_ecs::reflect::ComponentType;
use ashlar_ecs::*;
use ashlar_tests::*;

use crate::faults::common::*;

#[test]
fn f1_a_system_with_undeclared_fields_runs_but_its_world_is_not_copied() -> TestResult {
    struct Timer(u32);

    impl System for Timer {
        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            self.0 += 1;
            Ok(())
        }
    }

    let mut world = World::new();
    let timer = world.add_system(Timer(0))?;
    world.update()?;
    assert_eq!(world.system::<Timer>()?.0, 1);
    assert_no_copy(&mut world, &["`Timer`", "state_fields!"]);
    assert_says(SnapshotRing::new(2).push(&mut world), &["`Timer`"]);
    world.destroy_system(timer)?;
    world.snapshot()?;
    Ok(())
}

#[derive(State, Clone, Default)]
struct Searches {
    by_team: Vec<EntityQuery>,
    pending: JobHandle,
}

/// It has one of each thing that should need no thought.
#[derive(Default)]
struct Rota {
    turn: u32,
    built_at_start: EntityQuery,
    built_later: Option<EntityQuery>,
    searches: Searches,
    lookup: ReadLookup<Health>,
    sidekick: Option<SystemHandle>,
    updates_ever: u32,
}

impl System for Rota {
    state_fields!(turn, built_at_start, built_later, searches, lookup, sidekick; local: updates_ever);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.built_at_start = state.query().all::<(Health, Team)>().build()?;
        self.sidekick = Some(state.create_manual_system(Script::new(|_| Ok(())))?);
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        (self.turn, self.updates_ever) = (self.turn + 1, self.updates_ever + 1);
        // Each filter was set in the update before.
        let queries = [&self.built_at_start].into_iter().chain(&self.built_later);
        for query in queries.chain(&self.searches.by_team) {
            query.for_each::<&mut Health>(state, |health| health.0 += self.turn)?;
            query.set_shared_filter(state, Team(self.turn % 3))?;
        }
        match self.turn {
            2 => self.built_later = Some(state.query().all::<(Health, Team)>().build()?),
            3.. => {
                self.searches.by_team.push(state.query().all::<(Health, Team, Armor)>().build()?)
            }
            _ => {}
        }
        self.searches.pending = state.job(std::mem::take(&mut self.lookup)).schedule(|_| {})?;
        Ok(state
            .set_system_enabled(self.sidekick.ok_or("it has one")?, self.turn.is_multiple_of(2))?)
    }
}

fn rota() -> Result<World> {
    let mut world = with_workers(1);
    for team in 0..3 {
        let soldier = world.create_entity((Health(0), Armor(0)))?;
        world.add_shared_component(soldier, Team(team))?;
    }
    world.add_system(Rota::default()).map(|_| world)
}

#[test]
fn f1_queries_handles_and_tickets_are_exact_wherever_a_field_holds_them() -> TestResult {
    assert_exact(rota)
}

#[test]
fn f1_a_local_field_is_left_alone() -> TestResult {
    let mut world = rota()?;
    let (snapshot, save, hash) = (world.snapshot()?, world.save()?, world.state_hash()?);
    world.update()?;
    world.restore(&snapshot)?;
    world.update()?;
    world.load(&save)?;
    let rota = world.system::<Rota>()?;
    assert_eq!((rota.turn, rota.updates_ever, world.state_hash()?), (0, 2, hash));
    Ok(())
}

#[test]
fn f1_a_query_that_the_program_builds_stays_the_programs_after_a_load() -> TestResult {
    #[derive(Default)]
    struct Counter(EntityQuery, bool);

    impl System for Counter {
        state_fields!(0; local: 1);

        fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
            let query = state.query().all::<Health>();
            self.0 = if self.1 { query.none::<Undead>() } else { query }.build()?;
            Ok(())
        }

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }
    }

    let (mut old, mut new) = (World::new(), World::new());
    old.add_system(Counter::default())?;
    old.create_entity((Health(1), Undead))?;
    new.add_system(Counter(EntityQuery::default(), true))?;
    new.load(&old.save()?)?;
    assert_eq!(new.system::<Counter>()?.0.count(&new)?, 0);
    Ok(())
}

#[test]
fn f1_a_regrouping_while_the_game_runs_is_saved() -> TestResult {
    let build = || -> Result<_> {
        let mut world = World::new();
        let spawner =
            world.add_system(Script::new(|state| Ok(state.create_entity(()).map(drop)?)))?;
        Ok((world, spawner))
    };
    let (mut world, spawner) = build()?;
    world.update()?;
    let before = world.save()?;
    world.remove_from_group::<SimulationSystemGroup>(spawner)?;

    let (mut other, _) = build()?;
    other.load(&world.save()?)?;
    assert_eq!(play(&mut other, 2)?, play(&mut world, 2)?);
    assert_eq!(other.entity_count(), 1);
    world.load(&before)?;
    world.update()?;
    assert_eq!(world.entity_count(), 2);
    Ok(())
}

#[test]
fn f1_a_system_that_was_created_while_the_game_ran_is_not_dropped_by_a_load() -> TestResult {
    let mut world = World::new();
    world.update()?;
    world.add_system(Script::new(|_| Ok(())))?;
    assert_says(World::new().load(&world.save()?), &["the system `Script", "discard"]);
    Ok(())
}

#[test]
fn f1_a_resolved_type_that_is_set_after_on_create_is_refused() -> TestResult {
    #[derive(Default)]
    struct Lazy {
        of: Option<ComponentType>,
    }

    impl System for Lazy {
        state_fields!(of);

        fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
            self.of = Some(ComponentType::resolve(state, &Health::stable_name())?);
            Ok(())
        }

        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            let name = [Health::stable_name(), Armor::stable_name()];
            self.of = Some(ComponentType::resolve(state, &name[state.frame() as usize])?);
            Ok(())
        }
    }

    let mut world = World::new();
    world.register_components::<(Health, Armor)>()?;
    world.add_system(Lazy::default())?;
    world.update()?;
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    world.update()?;
    let words = &["`Lazy`", "`of`", "local:"];
    assert_no_copy(&mut world, words);
    assert_says(world.restore(&snapshot), words);
    assert_says(world.load(&save), words);
    Ok(())
}
