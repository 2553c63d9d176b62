//! Safe programs that try to confuse the engine.

use std::sync::atomic::{AtomicUsize, Ordering};

use ashlar_ecs::*;
use ashlar_tests::*;

/// Its name is different each time that it is asked.
#[derive(Clone)]
struct Fickle(String);

impl AnyComponent for Fickle {
    type Kind = kind::Managed;
    const CLONE: Option<fn(&Self) -> Self> = Some(Self::clone);

    fn stable_name() -> String {
        static ASKED: AtomicUsize = AtomicUsize::new(0);
        format!("Fickle{}", ASKED.fetch_add(1, Ordering::Relaxed))
    }
}

impl ComponentData for Fickle {}

#[test]
fn a_type_whose_name_changes_cannot_cross_between_worlds() -> TestResult {
    let (mut source, mut destination) = (World::new(), World::new());
    let entity = source.create_entity(Health(1))?;
    source.add_component(entity, Fickle("text".into()))?;

    assert_refused!(
        destination.copy_entities_from(&source, &[entity]),
        Error::UnsupportedType { .. }
    );
    assert_refused!(move_all(&mut source, &mut destination), Error::UnsupportedType { .. });
    assert_eq!(source.get_component_ref::<Fickle>(entity)?.0, "text");
    assert_eq!(destination.entity_count(), 0);
    Ok(())
}

#[test]
fn a_system_that_swaps_its_manager_for_another_worlds_still_updates() -> TestResult {
    struct Swapper(World, u32);

    impl System for Swapper {
        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            std::mem::swap(&mut **state, &mut *self.0);
            self.1 += 1;
            Ok(())
        }
    }

    let mut world = World::new();
    world.add_system(Swapper(World::new(), 0))?;
    world.update()?;
    world.update()?;
    assert_eq!(world.system::<Swapper>()?.1, 2);
    Ok(world.check_invariants()?)
}

#[test]
fn qry_14_a_disabled_entity_counts_as_a_use_of_a_singletons_type() -> TestResult {
    let mut world = World::new();
    world.create_entity((Health(1), Disabled))?;
    assert_refused!(world.create_singleton(Health(2)), Error::SingletonExists { .. });
    Ok(())
}
