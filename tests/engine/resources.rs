//! Resources: values of which a world has one.

use std::sync::Arc;

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(Resource, Clone, Debug, PartialEq)]
#[resource(name = "Treasury")]
struct Treasury(u32);

#[test]
fn a_resource_can_be_inserted_replaced_and_removed() -> TestResult {
    let mut world = World::new();
    assert_eq!(world.insert_resource(Treasury(1))?, None);
    assert_eq!(world.insert_resource(Treasury(2))?, Some(Treasury(1)));
    assert_eq!(world.remove_resource(), Some(Treasury(2)));

    assert_eq!(world.remove_resource::<Treasury>(), None);
    assert_refused!(world.resource::<Treasury>(), Error::MissingResource { resource, .. } if resource == "Treasury");
    assert_refused!(world.resource_mut::<Treasury>(), Error::MissingResource { .. });
    Ok(())
}

#[test]
fn systems_and_the_host_share_a_resource() -> TestResult {
    let mut world = World::new();
    world.insert_resource(Treasury(10))?;
    world.add_system(Script::new(|state| {
        state.resource_mut::<Treasury>()?.0 += 1;
        Ok(())
    }))?;

    world.update()?;
    assert_eq!(*world.resource::<Treasury>()?, Treasury(11));
    Ok(())
}

#[test]
fn a_name_belongs_to_one_type_for_good() -> TestResult {
    #[derive(Resource, Clone)]
    #[resource(name = "Treasury")]
    struct Impostor;

    let mut world = World::new();
    world.insert_resource(Treasury(1))?;
    assert_refused!(world.insert_resource(Impostor), Error::NameTaken { .. });

    world.remove_resource::<Treasury>();
    assert_refused!(world.register_resource::<Impostor>(), Error::NameTaken { .. });
    Ok(())
}

#[test]
fn a_resource_is_dropped_with_its_world() -> TestResult {
    #[derive(Resource, Clone)]
    struct Holder(#[state(skip)] Arc<()>);

    let (mut world, holder) = (World::new(), Holder(Default::default()));
    world.insert_resource(holder.clone())?;
    assert_eq!(Arc::strong_count(&holder.0), 2);
    drop(world);
    assert_eq!(Arc::strong_count(&holder.0), 1);
    Ok(())
}
