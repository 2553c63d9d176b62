//! ENT-7 to ENT-10: instantiating and copying.

use ashlar_ecs::*;
use ashlar_tests::*;

fn group_of(world: &World, root: Entity) -> Result<Vec<Entity>> {
    Ok(world.get_buffer::<LinkedEntityGroup>(root)?.iter().map(|member| member.0).collect())
}

#[test]
fn ent_7_an_instance_has_the_values_buffers_shared_values_bits_and_disabled_tag() -> TestResult {
    let mut world = World::new();
    let original = world.create_entity((Shield(7), Stunned, Disabled))?;
    world.add_buffer(original)?.push(Item(1));
    world.add_shared_component(original, Team(2))?;
    world.set_component_enabled::<Shield>(original, false)?;

    let instance = world.instantiate(original)?;
    assert_ne!(instance, original);
    assert_eq!(world.get_component::<Shield>(instance)?, Shield(7));
    assert_eq!(world.get_buffer::<Item>(instance)?, [Item(1)]);
    assert_eq!(world.get_shared_component::<Team>(instance)?, Team(2));
    assert!(!world.is_component_enabled::<Shield>(instance)?);
    assert!(world.is_component_enabled::<Stunned>(instance)?);
    assert!(world.has_component::<Disabled>(instance));
    Ok(world.check_invariants()?)
}

#[test]
fn ent_7_an_instance_is_no_prefab_and_has_no_cleanup_components() -> TestResult {
    let mut world = World::new();
    let prefab = world.create_entity((Prefab, Health(1), Grave(1)))?;

    let instance = world.instantiate(prefab)?;
    let health_alone = world.create_archetype::<Health>()?;
    assert_eq!(world.chunk_of(instance)?.archetype, health_alone);
    assert!(world.has_component::<Prefab>(prefab) && world.has_component::<Grave>(prefab));
    Ok(())
}

#[test]
fn ent_7_instances_fill_the_originals_chunk_and_then_new_ones() -> TestResult {
    let mut world = World::new();
    let original = world.create_entity(Seat(7))?;

    assert_eq!(world.instantiate_many(original, 9)?.len(), 9);
    assert_eq!(chunks(&mut world)?, [vec![7; 4], vec![7; 4], vec![7; 2]]);
    Ok(world.check_invariants()?)
}

#[test]
fn ent_8_a_linked_group_is_cloned_with_its_root() -> TestResult {
    let mut world = World::new();
    let member = world.create_entity((Prefab, Armor(2)))?;
    let root = world.create_entity((Prefab, Health(1)))?;
    link(&mut world, [root, member])?;

    let instance = world.instantiate(root)?;
    let group = group_of(&world, instance)?;
    assert_eq!((world.entity_count(), group.len(), group[0]), (4, 2, instance));
    assert_eq!(world.get_component::<Health>(instance)?, Health(1));
    assert_eq!(world.get_component::<Armor>(group[1])?, Armor(2));
    assert!(!world.has_component::<Prefab>(group[1]));
    assert_eq!(group_of(&world, root)?, [root, member]);
    Ok(())
}

#[test]
fn ent_8_a_members_own_group_is_cloned_too() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([(); 3])?;
    let [root, child, grandchild] = [entities[0], entities[1], entities[2]];
    link(&mut world, [root, child])?;
    link(&mut world, [child, grandchild])?;

    let instance = world.instantiate(root)?;
    let new_child = group_of(&world, instance)?[1];
    assert_eq!(world.entity_count(), 6);
    assert!(group_of(&world, new_child)?.into_iter().map(Entity::index).eq([4, 5]));
    Ok(())
}

#[test]
fn ent_8_the_root_must_come_first_in_its_group() -> TestResult {
    let mut world = World::new();
    let [root, member] = [world.create_entity(())?, world.create_entity(())?];

    world.add_buffer::<LinkedEntityGroup>(root)?;
    assert_refused!(world.instantiate(root), Error::RootNotFirst { .. });
    world.get_buffer_mut(root)?.extend([member, root].map(LinkedEntityGroup));
    assert_refused!(world.instantiate(root), Error::RootNotFirst { .. });
    Ok(())
}

#[test]
fn ent_8_every_member_must_be_alive() -> TestResult {
    let mut world = World::new();
    let [root, member] = [world.create_entity(())?, world.create_entity(())?];
    link(&mut world, [root, member])?;
    world.destroy_entity(member)?;

    assert_refused!(world.instantiate(root), Error::DeadLink { root: owner, member: dead, .. } if (owner, dead) == (root, member));
    assert_eq!(world.entity_count(), 1);
    Ok(())
}

#[test]
fn ent_8_all_the_roots_are_created_before_the_next_members() -> TestResult {
    let mut world = World::new();
    let [root, member] = [world.create_entity(())?, world.create_entity(())?];
    link(&mut world, [root, member])?;

    let instances = world.instantiate_many(root, 2)?;
    for (instance, indices) in instances.into_iter().zip([[2, 4], [3, 5]]) {
        assert!(group_of(&world, instance)?.into_iter().map(Entity::index).eq(indices));
    }
    Ok(())
}

#[test]
fn ent_9_references_within_a_group_lead_to_that_instances_clones() -> TestResult {
    let mut world = World::new();
    let [root, outsider] = [world.create_entity(())?, world.create_entity(())?];
    let member = world.create_entity(Target(root))?;
    world.add_buffer(root)?.extend([member, outsider, Entity::NULL].map(Follower));
    link(&mut world, [root, member])?;

    for instance in world.instantiate_many(root, 200)? {
        let new_member = group_of(&world, instance)?[1];
        assert_eq!(world.get_component::<Target>(new_member)?, Target(instance));
        assert_eq!(
            world.get_buffer::<Follower>(instance)?,
            [new_member, outsider, Entity::NULL].map(Follower)
        );
    }
    assert_eq!(world.get_component::<Target>(member)?, Target(root));
    Ok(world.check_invariants()?)
}

#[test]
fn ent_9_a_lone_entitys_reference_to_itself_leads_to_the_clone() -> TestResult {
    let mut world = World::new();
    let original = world.create_entity(())?;
    world.add_component(original, Target(original))?;

    for instance in world.instantiate_many(original, 2)? {
        assert_eq!(world.get_component::<Target>(instance)?, Target(instance));
    }
    Ok(())
}

#[test]
fn ent_9_a_reference_to_an_earlier_occupant_of_the_slot_is_kept() -> TestResult {
    let mut world = World::new();
    let dead = world.create_entity(())?;
    world.destroy_entity(dead)?;
    let original = world.create_entity(Target(dead))?;

    let instance = world.instantiate(original)?;
    assert_eq!(world.get_component::<Target>(instance)?, Target(dead));
    Ok(())
}

#[test]
fn ent_9_a_reference_in_a_shared_value_is_kept_and_one_in_a_managed_value_follows() -> TestResult {
    #[derive(SharedComponent, Clone, Copy, PartialEq)]
    struct Leader(Entity);
    #[derive(ManagedComponent, Clone)]
    struct Friends(Vec<Entity>);

    let mut world = World::new();
    let original = world.create_entity(())?;
    world.add_shared_component(original, Leader(original))?;
    world.add_component(original, Friends(vec![original]))?;

    let instance = world.instantiate(original)?;
    assert_eq!(world.get_shared_component::<Leader>(instance)?.0, original);
    assert_eq!(world.get_component_ref::<Friends>(instance)?.0, [instance]);
    Ok(())
}

#[test]
fn ent_10_a_list_is_cloned_without_its_groups_and_remapped_within_itself() -> TestResult {
    for clone in [EntityManager::instantiate_set, EntityManager::copy_entities] {
        let mut world = World::new();
        let member = world.create_entity(())?;
        let root = world.create_entity(Target(member))?;
        let admirer = world.create_entity(Target(root))?;
        link(&mut world, [root, member])?;

        let clones = clone(&mut world, &[admirer, root])?;
        assert_eq!(world.entity_count(), 5);
        assert_eq!(world.get_component::<Target>(clones[0])?, Target(clones[1]));
        assert_eq!(world.get_component::<Target>(clones[1])?, Target(member));
    }
    Ok(())
}

#[test]
fn ent_10_an_entity_that_is_listed_twice_is_cloned_twice() -> TestResult {
    let mut world = World::new();
    let original = world.create_entity(Seat(7))?;

    let clones = world.instantiate_set(&[original, original])?;
    assert_eq!(world.chunk_of(original)?.entities, [original, clones[0], clones[1]]);
    Ok(world.check_invariants()?)
}

#[test]
fn ent_10_only_a_copy_keeps_the_prefab_tag() -> TestResult {
    let mut world = World::new();
    let prefab = world.create_entity((Prefab, Grave(1)))?;
    let (instance, copy) =
        (world.instantiate_set(&[prefab])?[0], world.copy_entities(&[prefab])?[0]);

    assert!(!world.has_component::<Prefab>(instance));
    assert!(world.has_component::<Prefab>(copy));
    assert!(!world.has_component::<Grave>(copy));
    Ok(())
}
