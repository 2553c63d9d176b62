//! F20: a system runs once a frame, or the mistake is an error.

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::faults::common::*;

fn spawner() -> impl System {
    Script::new(|state| Ok(state.create_entity(()).map(drop)?))
}

#[derive(Default)]
struct Group<const NUMBER: u8>;

impl<const NUMBER: u8> SystemGroup for Group<NUMBER> {}

impl<const NUMBER: u8> System for Group<NUMBER> {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        state.update_members();
        Ok(())
    }
}

#[test]
fn f20_a_version_filter_on_a_query_that_no_system_built_is_refused() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Health>().build()?;
    for outcome in [
        query.set_changed_filter::<Health>(&world),
        query.add_changed_filter::<Health>(&world),
        query.set_order_filter(&world),
        query.add_order_filter(&world),
    ] {
        assert_says(outcome, &["`on_create`"]);
    }
    Ok(())
}

#[test]
fn f20_a_frame_is_refused_while_a_system_or_its_group_is_in_no_group() -> TestResult {
    let mut world = World::new();
    world.create_manual_system(spawner())?;
    let system = world.create_system(spawner())?;
    assert_says(world.update(), &["`Script", "add_to_group", "create_manual_system"]);
    world.add_to_group::<Group<0>>(system)?;
    assert_says(world.update(), &["`Group<0>`"]);
    assert_eq!(world.frame(), 0);

    let group = world.get_or_create_system::<Group<0>>()?;
    world.add_to_group::<SimulationSystemGroup>(group)?;
    world.update()?;
    assert_eq!(world.entity_count(), 1);
    Ok(())
}

#[test]
fn f20_an_added_system_that_joins_another_group_runs_once_a_frame() -> TestResult {
    let mut world = World::new();
    let system = world.add_system(spawner())?;
    world.add_to_group::<PresentationSystemGroup>(system)?;
    world.update()?;
    assert_eq!(world.entity_count(), 1);
    assert!(!world.members_of::<SimulationSystemGroup>()?.contains(&system));

    // Two groups that were both asked for both update it.
    world.add_to_group::<SimulationSystemGroup>(system)?;
    world.update()?;
    assert_eq!(world.entity_count(), 3);
    Ok(())
}

#[test]
fn f20_a_group_cannot_come_to_update_itself() -> TestResult {
    let mut world = World::new();
    let (outer, inner) = (world.add_system(Group::<0>)?, world.create_system(Group::<1>)?);
    world.add_to_group::<Group<0>>(inner)?;
    assert_says(world.add_to_group::<Group<0>>(outer), &["update itself"]);
    assert_says(world.add_to_group::<Group<1>>(outer), &["update itself"]);
    assert!(world.members_of::<SimulationSystemGroup>()?.contains(&outer));
    Ok(world.update()?)
}

#[test]
fn f20_a_system_cannot_be_both_first_and_last() {
    struct Torn;

    impl System for Torn {
        fn update_order(&self) -> UpdateOrder {
            UpdateOrder::new().first().last()
        }

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }
    }

    let mut world = World::new();
    assert_says(world.add_system(Torn), &["`Torn`", "both first and last"]);
    assert!(world.system::<Torn>().is_err());
}

#[test]
fn f20_a_restore_to_before_a_system_joined_its_group_is_noticed() -> TestResult {
    let mut world = World::new();
    let system = world.create_system(Script::new(|_| Ok(())))?;
    let snapshot = world.snapshot()?;
    world.add_to_group::<SimulationSystemGroup>(system)?;
    world.restore(&snapshot)?;
    assert_says(world.update(), &["in no group"]);
    Ok(())
}

#[test]
fn f20_a_member_is_not_starved_by_the_interval_of_its_group() -> TestResult {
    /// It is due every `N` frames.
    #[derive(Default)]
    struct Every<const N: u32>(Log<u64>);

    impl SystemGroup for Every<2> {}

    impl<const N: u32> System for Every<N> {
        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            self.0.push(state.frame());
            state.update_members();
            Ok(())
        }

        fn update_interval(&self, _: GroupId) -> u32 {
            N
        }
    }

    let (mut world, logs) = (World::new(), [(); 4].map(|()| Log::default()));
    world.add_system(Every::<2>::default())?;
    for log in &logs {
        let member = world.create_system(Every::<4>(log.clone()))?;
        world.add_to_group::<Every<2>>(member)?;
    }
    (0..8).try_for_each(|_| world.update())?;
    assert_eq!(logs.map(|log| log.take()), [[0, 4], [2, 6], [0, 4], [2, 6]]);
    Ok(())
}
