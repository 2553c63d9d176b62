//! Update intervals and offsets.

use ashlar_ecs::*;
use ashlar_tests::*;

/// A system that logs the frames on which it updates.
struct Periodic {
    interval: u32,
    offset: Option<u32>,
    frames: Log<u64>,
}

impl System for Periodic {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.frames.push(state.frame());
        Ok(())
    }

    fn update_interval(&self, _: GroupId) -> u32 {
        self.interval
    }

    fn update_offset(&self, _: GroupId) -> Option<u32> {
        self.offset
    }
}

fn add_periodic(world: &mut World, interval: u32, offset: Option<u32>) -> Result<Log<u64>> {
    let frames = Log::default();
    world.add_system(Periodic { interval, offset, frames: frames.clone() })?;
    Ok(frames)
}

fn run_frames(world: &mut World, count: usize) -> Result<()> {
    (0..count).try_for_each(|_| world.update())
}

#[test]
fn a_system_updates_where_the_frame_modulo_its_interval_is_its_offset() -> TestResult {
    let mut world = World::new();
    let frames = add_periodic(&mut world, 4, Some(3))?;

    run_frames(&mut world, 12)?;
    assert_eq!(frames.take(), [3, 7, 11]);
    assert_eq!(world.frame(), 12);
    Ok(())
}

#[test]
fn a_bad_interval_or_offset_is_refused_before_anything_changes() -> TestResult {
    let mut world = World::new();
    let before = world.state_hash()?;

    assert_refused!(add_periodic(&mut world, 0, None), Error::BadInterval { interval: 0, .. });
    assert_refused!(add_periodic(&mut world, 12, None), Error::BadInterval { interval: 12, .. });
    assert_refused!(add_periodic(&mut world, 4, Some(4)), Error::BadOffset { offset: 4, .. });
    assert_eq!(world.state_hash()?, before);
    Ok(())
}

#[test]
fn a_group_refuses_an_existing_system_with_a_bad_interval() -> TestResult {
    let (mut world, frames) = (World::new(), Log::default());
    let system =
        world.create_system(Periodic { interval: 3, offset: None, frames: frames.clone() })?;
    assert_refused!(
        world.add_to_group::<PresentationSystemGroup>(system),
        Error::BadInterval { .. }
    );

    assert_refused!(world.update(), Error::Ungrouped { .. });
    assert_eq!(frames.take(), []);
    Ok(())
}

#[test]
fn systems_without_an_offset_are_spread_evenly() -> TestResult {
    let mut world = World::new();
    let logs = [(); 5].map(|()| add_periodic(&mut world, 4, None).unwrap());

    run_frames(&mut world, 4)?;
    assert_eq!(logs.map(|frames| frames.take()), [[0], [2], [1], [3], [0]]);
    Ok(())
}

#[test]
fn spreading_counts_only_spread_systems_of_the_same_interval_and_group() -> TestResult {
    let (mut world, elsewhere) = (World::new(), Log::default());
    add_periodic(&mut world, 8, Some(0))?;
    add_periodic(&mut world, 4, None)?;
    let first = add_periodic(&mut world, 8, None)?;
    let system =
        world.create_system(Periodic { interval: 8, offset: None, frames: elsewhere.clone() })?;
    world.add_to_group::<PresentationSystemGroup>(system)?;
    let second = add_periodic(&mut world, 8, None)?;

    run_frames(&mut world, 8)?;
    assert_eq!([first.take(), second.take(), elsewhere.take()], [[0], [4], [0]]);
    Ok(())
}

#[test]
fn a_system_has_its_own_timing_in_each_group() -> TestResult {
    #[derive(Default)]
    struct Twice(Vec<u64>);
    impl System for Twice {
        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            self.0.push(state.frame());
            Ok(())
        }

        fn update_interval(&self, group: GroupId) -> u32 {
            if group.is::<PresentationSystemGroup>() { 8 } else { 4 }
        }

        fn update_offset(&self, group: GroupId) -> Option<u32> {
            group.is::<PresentationSystemGroup>().then_some(5)
        }
    }

    let mut world = World::new();
    let system = world.create_system(Twice::default())?;
    world.add_to_group::<SimulationSystemGroup>(system)?;
    world.add_to_group::<PresentationSystemGroup>(system)?;

    run_frames(&mut world, 14)?;
    assert_eq!(world.system::<Twice>()?.0, [0, 4, 5, 8, 12, 13]);
    Ok(())
}

#[test]
fn the_frames_between_updates_are_no_pause() -> TestResult {
    #[derive(Default)]
    struct Starts(u32);
    impl System for Starts {
        fn on_start_running(&mut self, _: &mut SystemState) -> SystemResult {
            self.0 += 1;
            Ok(())
        }

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }

        fn update_interval(&self, _: GroupId) -> u32 {
            2
        }
    }

    let mut world = World::new();
    world.add_system(Starts::default())?;
    run_frames(&mut world, 6)?;
    assert_eq!(world.system::<Starts>()?.0, 1);
    Ok(())
}
