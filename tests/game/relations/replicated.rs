//! Relations in a replication client (G16).

use ashlar_ecs::*;
use ashlar_tests::{Connection, TestResult};

use super::{ChildOf, Id, entities, ship, tree};

/// Sends a delta, and gives what the client then has below one of the server's entities.
fn sent_tree(connection: &mut Connection, root: Entity) -> Result<Vec<u32>> {
    connection.send()?;
    Ok(tree(&connection.mirror, connection.replica(root)))
}

#[test]
fn g16_a_client_follows_whatever_a_delta_passes_through() -> TestResult {
    let mut connection = Connection::of::<(Id, ChildOf, Sources<ChildOf>)>()?;
    let [root, one, leaf, three] = ship(&mut connection.world)?;
    assert_eq!(sent_tree(&mut connection, root)?, [3, 2, 1]);
    connection.world.remove_component::<ChildOf>(three)?;
    connection.world.add_component(root, ChildOf(leaf))?;
    assert_eq!(sent_tree(&mut connection, three)?, [2, 0, 1], "no cycle in between");
    connection.world.set_component(one, ChildOf(three))?;
    connection.world.destroy_entity(leaf)?;
    assert_eq!(sent_tree(&mut connection, three)?, [1], "no dead parent in between");
    Ok(())
}

#[test]
fn g16_a_target_that_is_no_longer_replicated_leaves_its_sources() -> TestResult {
    let mut connection = Connection::of::<(Id, ChildOf)>()?;
    let [root, .., three] = ship(&mut connection.world)?;
    // After a quiet tick, the client has no other reason to look at the links again.
    connection.send()?;
    connection.send()?;
    let before = connection.replica(three);
    connection.world.remove_component::<Id>(root)?;
    connection.send()?;
    assert_eq!(connection.replica(three), before, "or it has lost the client's own components");
    assert_eq!(connection.mirror.get_component::<ChildOf>(before)?.0, Entity::NULL);
    assert_eq!(
        (
            connection.mirror.entity_count() - Connection::OWN_ENTITIES,
            tree(&connection.mirror, before)
        ),
        (3, vec![2])
    );
    Ok(())
}

#[test]
fn g16_a_replica_that_a_clients_own_link_destroys_is_back_at_once() -> TestResult {
    let mut connection = Connection::of::<Id>()?;
    let [horse, rider] = entities(&mut connection.world);
    connection.send()?;
    let (source, target) = (connection.replica(rider), connection.replica(horse));
    connection.mirror.add_component(source, ChildOf(target))?;
    connection.world.destroy_entity(horse)?;
    connection.send()?;
    assert!(!connection.mirror.exists(source));
    assert_eq!(connection.mirror.get_component::<Id>(connection.replica(rider))?, Id(1));
    Ok(())
}

#[test]
fn g16_a_clients_own_sources_stay_behind_the_servers() -> TestResult {
    let mut connection = Connection::of::<(Id, ChildOf, Sources<ChildOf>)>()?;
    let [hero, sword, shield] = entities(&mut connection.world);
    connection.send()?;
    let replica = connection.replica(hero);
    connection.mirror.create_entity((Id(9), ChildOf(replica)))?;
    assert_eq!(sent_tree(&mut connection, hero)?, [9]);
    connection.world.add_component(shield, ChildOf(hero))?;
    connection.world.add_component(sword, ChildOf(hero))?;
    assert_eq!(sent_tree(&mut connection, hero)?, [2, 1, 9]);
    connection.world.remove_component::<Sources<ChildOf>>(hero)?;
    assert_eq!(sent_tree(&mut connection, hero)?, [9]);
    assert_eq!(connection.replica(hero), replica);
    Ok(())
}

#[test]
fn g16_a_repeated_delta_changes_no_list() -> TestResult {
    fn check<S: ComponentSet>() -> TestResult {
        let mut connection = Connection::of::<S>()?;
        let [root] = entities(&mut connection.world);
        let children =
            connection.world.create_entities((1..200).map(|id| (Id(id), ChildOf(root))))?;
        // The server's list has a gap, and the client's has none.
        connection.world.destroy_entity(children[50])?;
        let delta = connection.next_delta()?;
        let Connection { client, mirror, .. } = &mut connection;
        client.apply(mirror, &delta)?;
        mirror.update()?;
        let before = mirror.save()?;
        client.apply(mirror, &delta)?;
        assert_eq!(mirror.save()?.diff(&before, 3)?, []);
        Ok(())
    }
    check::<(Id, ChildOf, Sources<ChildOf>)>()?;
    check::<(Id, Sources<ChildOf>)>()
}

#[test]
fn g16_a_cycle_in_a_forged_delta_is_an_error_until_the_link_changes() -> TestResult {
    let mut connection = Connection::of::<(Id, ChildOf)>()?;
    // A high index makes the link's bytes easy to find.
    connection.world.create_entities([(); 77])?;
    let [parent, child] = entities(&mut connection.world);
    connection.world.add_component(child, ChildOf(parent))?;
    let mut delta = connection.next_delta()?;
    let Connection { client, mirror, .. } = &mut connection;
    let (contents, checksum) = delta.split_last_chunk_mut().unwrap();
    let link = contents.windows(8).position(|bytes| bytes == [77, 0, 0, 0, 1, 0, 0, 0]).unwrap();
    contents[link] = 78;
    *checksum = (xxhash_rust::xxh3::xxh3_64(contents) as u32).to_le_bytes();

    for _ in 0..2 {
        assert!(matches!(client.apply(mirror, &delta), Err(Error::RelationCycle { .. })));
        assert!(tree(mirror, client.replica_of(child).unwrap()).is_empty());
    }
    let other = connection.world.create_entity(Id(2))?;
    connection.world.set_component(child, ChildOf(other))?;
    connection.send()?;
    assert_eq!(tree(&connection.mirror, connection.replica(other)), [1]);
    Ok(())
}
