//! How systems reach one another, and the host's context.

use std::cell::RefCell;
use std::rc::Rc;

use ashlar_ecs::*;
use ashlar_tests::*;

/// It is not `Send`.
#[derive(Default)]
struct Renderer {
    drawn: Rc<RefCell<Vec<u32>>>,
}

fn drawing() -> impl System {
    Script::new(|state| {
        let (renderer, world) = state.context::<Renderer>()?;
        Ok(world.for_each::<&Health>(|health| renderer.drawn.borrow_mut().push(health.0))?)
    })
}

#[test]
fn the_host_can_lend_a_context_that_is_not_send() -> TestResult {
    let (mut world, mut renderer) = (World::new(), Renderer::default());
    world.create_entities([Health(1), Health(2)])?;
    world.add_system(drawing())?;

    world.update_with(&mut renderer)?;
    assert_eq!(*renderer.drawn.borrow(), [1, 2]);
    Ok(())
}

#[test]
fn a_context_is_lent_for_one_update_and_by_its_type() -> TestResult {
    let mut world = World::new();
    world.add_system(drawing())?;
    world.update_with(&mut Renderer::default())?;

    for outcome in [world.update(), world.update_with(&mut 7)] {
        assert_refused!(outcome, Error::System { cause, .. } if matches!(cause.downcast_ref(), Some(Error::MissingContext { .. })));
    }
    Ok(())
}

#[derive(Default)]
struct Climate {
    creations: u32,
    updates: u32,
}

impl System for Climate {
    fn on_create(&mut self, _: &mut SystemState) -> SystemResult {
        self.creations += 1;
        Ok(())
    }

    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        self.updates += 1;
        Ok(())
    }
}

#[derive(Default)]
struct Farm {
    climate: SystemHandle,
}

impl System for Farm {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.climate = state.get_or_create_system::<Climate>()?;
        assert_eq!(state.system::<Climate>()?.creations, 1);
        Ok(())
    }

    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        Ok(())
    }
}

#[test]
fn on_create_can_get_or_create_another_system() -> TestResult {
    let mut world = World::new();
    world.add_system(Farm::default())?;
    world.add_system(Farm::default())?;

    assert_eq!(world.get_or_create_system::<Climate>()?, world.system::<Farm>()?.climate);
    assert_eq!(world.system::<Climate>()?.creations, 1);
    Ok(())
}

#[test]
fn a_system_that_another_created_updates_only_once_it_is_in_a_group() -> TestResult {
    let mut world = World::new();
    world.add_system(Farm::default())?;
    assert_refused!(world.update(), Error::Ungrouped { system, .. } if system == "Climate");

    let climate = world.system::<Farm>()?.climate;
    world.add_to_group::<SimulationSystemGroup>(climate)?;
    world.update()?;
    assert_eq!(world.system::<Climate>()?.updates, 1);
    Ok(())
}

#[test]
fn two_systems_can_each_ask_for_the_other() -> TestResult {
    #[derive(Default)]
    struct Twin<const IS_ELDER: bool>(SystemHandle);
    impl<const IS_ELDER: bool> System for Twin<IS_ELDER> {
        fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
            self.0 = match IS_ELDER {
                true => state.get_or_create_system::<Twin<false>>()?,
                false => state.get_or_create_system::<Twin<true>>()?,
            };
            assert_refused!(state.system::<Twin<true>>(), Error::SystemBusy { .. });
            Ok(())
        }

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }
    }

    let mut world = World::new();
    let elder = world.get_or_create_system::<Twin<true>>()?;
    let younger = world.get_or_create_system::<Twin<false>>()?;
    assert_eq!(world.system::<Twin<true>>()?.0, younger);
    assert_eq!(world.system::<Twin<false>>()?.0, elder);
    Ok(())
}

#[test]
fn creating_another_system_leaves_the_callers_dependency_alone() -> TestResult {
    let mut world = World::new();
    let kept = observe(&mut world, |state| {
        let job = state.job(WriteLookup::<Health>::new()).schedule(|_| {})?;
        state.get_or_create_system::<Climate>()?;
        Ok(state.dependency() == job)
    })?;

    world.update()?;
    assert_eq!(kept.take(), [true]);
    Ok(())
}

#[test]
fn a_system_whose_creation_fails_does_not_exist_and_can_be_tried_again() -> TestResult {
    #[derive(Default)]
    struct Picky;
    impl System for Picky {
        fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
            Ok(state.get_singleton::<Health>().map(drop)?)
        }

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }
    }

    let mut world = World::new();
    assert_refused!(world.get_or_create_system::<Picky>(), Error::System { system, .. } if system == "Picky");
    assert_refused!(world.system::<Picky>(), Error::MissingSystem { .. });

    world.create_singleton(Health(1))?;
    world.get_or_create_system::<Picky>()?;
    assert!(world.system::<Picky>().is_ok());
    Ok(())
}
