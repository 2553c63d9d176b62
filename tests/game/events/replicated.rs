//! Events that a replication server sends (G13).

use ashlar_ecs::*;
use ashlar_tests::{Connection, TestResult, assert_refused};

use super::{Health, Hit, Ping, host_reads};

fn connect() -> Result<Connection> {
    let mut link = Connection::of::<Health>()?;
    link.server = link.server.with_events::<Ping>(&mut link.world)?;
    link.server = link.server.with_events::<Hit>(&mut link.world)?;
    link.mirror.register_event::<Ping>()?;
    Ok(link)
}

fn tick(link: &mut Connection, number: u32) -> Result<Vec<u8>> {
    link.world.write_event(Ping(number))?;
    link.world.update()?;
    link.next_delta()
}

fn apply(link: &mut Connection, delta: &[u8]) -> Result<Vec<u32>> {
    link.client.apply(&mut link.mirror, delta)?;
    Ok(host_reads::<Ping>(&mut link.mirror)?.iter().map(|ping| ping.0).collect())
}

#[test]
fn g13_a_client_gets_each_event_once_over_a_bad_link() -> TestResult {
    let mut link = connect()?;
    let [_, second, third] = [tick(&mut link, 1)?, tick(&mut link, 2)?, tick(&mut link, 3)?];
    assert_eq!(apply(&mut link, &second)?, [2], "it joins at this tick");
    assert_eq!(apply(&mut link, &third)?, [3]);
    let [fourth, _, sixth] = [tick(&mut link, 4)?, tick(&mut link, 5)?, tick(&mut link, 6)?];
    assert_eq!(apply(&mut link, &fourth)?, [4]);
    assert_eq!(apply(&mut link, &sixth)?, [5, 6]);
    assert_eq!((apply(&mut link, &sixth)?, apply(&mut link, &fourth)?), (vec![], vec![]));
    assert_eq!(link.client.lost_events(), 0);

    (7..306).try_for_each(|number| tick(&mut link, number).map(drop))?;
    let late = tick(&mut link, 306)?;
    assert_eq!(apply(&mut link, &late)?, Vec::from_iter(51..=306));
    assert_eq!(link.client.lost_events(), 44);
    Ok(())
}

#[test]
fn g13_a_replicated_event_names_replicas_even_one_that_it_killed() -> TestResult {
    let mut link = connect()?;
    link.mirror.register_event::<Hit>()?;
    let victim = link.world.create_entity(Health(1))?;
    let delta = tick(&mut link, 0)?;
    apply(&mut link, &delta)?;
    let old_replica = link.client.replica_of(victim).unwrap();

    let (newcomer, hidden) =
        (link.world.create_entity(Health(1))?, link.world.create_entity(Disabled)?);
    let blow = |target| Hit::Blow { target, weapon: "axe".into() };
    link.world.borrow::<EventWriter<Hit>>()?.extend([
        blow(victim),
        blow(newcomer),
        blow(hidden),
        Hit::Miss,
    ]);
    link.world.destroy_entity(victim)?;
    let delta = tick(&mut link, 1)?;
    apply(&mut link, &delta)?;
    let new_replica = link.client.replica_of(newcomer).unwrap();
    let expected = [blow(old_replica), blow(new_replica), blow(Entity::NULL), Hit::Miss];
    assert_eq!(host_reads::<Hit>(&mut link.mirror)?, expected);
    Ok(())
}

#[test]
fn g13_a_replicated_event_never_names_a_replica_that_a_restore_took_back() -> TestResult {
    let mut link = connect()?;
    link.mirror.register_event::<Hit>()?;
    let (empty, victim) = (link.mirror.snapshot()?, link.world.create_entity(Health(1))?);
    let delta = tick(&mut link, 0)?;
    apply(&mut link, &delta)?;
    link.mirror.restore(&empty)?;

    // The newcomer's replica gets the id that the victim's had.
    link.world.create_entity(Health(2))?;
    let blow = |target| Hit::Blow { target, weapon: "axe".into() };
    link.world.write_event(blow(victim))?;
    link.world.destroy_entity(victim)?;
    let delta = tick(&mut link, 1)?;
    apply(&mut link, &delta)?;
    assert_eq!(host_reads::<Hit>(&mut link.mirror)?, [blow(Entity::NULL)]);
    Ok(())
}

#[test]
fn g13_a_client_refuses_events_with_other_fields_and_changes_nothing() -> TestResult {
    #[derive(Event, Clone)]
    #[event(name = "Ping")]
    struct OtherPing(String);

    let (mut link, mut mirror) = (connect()?, World::new());
    link.world.create_entity(Health(1))?;
    mirror.register_event::<OtherPing>()?;
    let mut client = ReplicationClient::new::<Health>(&mut mirror)?;
    assert_refused!(client.apply(&mut mirror, &tick(&mut link, 0)?), Error::Conversion { .. });
    assert_eq!(mirror.entity_count(), 0);
    Ok(())
}
