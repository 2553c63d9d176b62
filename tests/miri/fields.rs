//! Fields whose layout only Rust knows, and shared values with destructors.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ashlar_ecs::*;
use ashlar_tests::*;

/// Its variants leave different bytes as padding, and zeroed bytes are not its zero value.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
enum Order {
    Wait(Option<bool>),
    Follow { pace: NonZero<u8>, leader: Option<Entity> },
}

#[derive(SharedComponent, Clone, Debug, PartialEq)]
struct Material(String);

fn follow(leader: Entity) -> Order {
    Order::Follow { pace: NonZero::<u8>::MAX, leader: Some(leader) }
}

#[test]
fn an_enum_with_data_is_blank_recorded_restored_and_loaded_whole() -> TestResult {
    let mut world = World::new();
    let archetype = world.create_archetype::<Order>()?;
    let blank = world.create_entities_of(archetype, 1)?[0];
    assert_eq!(world.get_component::<Order>(blank)?, Order::Wait(None));

    let commands = EntityCommandBuffer::new();
    let leader = commands.record()?.create_entity(Material("oak".into()));
    commands.record()?.set_component(blank, follow(leader));
    commands.record()?.create_entity((follow(leader), Material("oak".into())));
    commands.playback(&mut world)?;
    let Order::Follow { leader: Some(leader), .. } = world.get_component(blank)? else {
        return Err("it follows nobody".into());
    };

    let (snapshot, save, hash) = (world.snapshot()?, world.save()?, world.state_hash()?);
    world.set_shared_component(leader, Material("tin".into()))?;
    world.restore(&snapshot)?;
    assert_eq!(world.state_hash()?, hash);
    world.destroy_entity(leader)?;
    world.load(&save)?;
    assert_eq!(world.iter::<&Order>()?.copied().collect::<Vec<_>>(), [follow(leader); 2]);
    assert_eq!(world.get_shared_component::<Material>(leader)?.0, "oak");
    Ok(())
}

#[test]
fn a_managed_shared_value_outlives_the_world_that_it_came_from() -> TestResult {
    let (mut first, mut second) = (World::new(), World::new());
    first.create_entity((Health(1), Material("oak".into())))?;
    let snapshot = first.snapshot()?;
    let everything = first.query().all::<Health>().build()?;
    second.move_entities_from(&mut first, &everything)?;
    drop((first, snapshot));

    let plank = second.get_singleton_entity::<Health>()?;
    assert_eq!(second.get_shared_component::<Material>(plank)?.0, "oak");
    second.set_shared_component(plank, Material("tin".into()))?;
    assert_eq!(second.get_shared_component::<Material>(plank)?.0, "tin");
    Ok(())
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct ByHand<T>(T);

// SAFETY: it is a `T`, and nothing else.
#[allow(unsafe_code)]
unsafe impl<T: Field> Field for ByHand<T> {
    fn field_type() -> FieldType {
        T::field_type()
    }
}

#[test]
fn a_field_by_hand_is_not_taken_to_be_valid_when_zeroed() -> TestResult {
    #[derive(BufferElement, Clone, Copy)]
    struct Vote(ByHand<Option<bool>>);

    #[derive(BufferElement, Clone, Copy)]
    struct Share(ByHand<NonZero<u32>>);

    let mut world = World::new();
    let holder = world.create_entity(())?;
    world.add_buffer::<Vote>(holder)?.resize(1);
    assert_eq!(world.get_buffer::<Vote>(holder)?[0].0.0, None);

    let mut shares = world.add_buffer::<Share>(holder)?;
    assert!(catch_unwind(AssertUnwindSafe(|| shares.resize(1))).is_err());
    assert!(shares.is_empty());
    Ok(())
}
