//! A replication client. An input is a series of events, each a byte that says what it is and then
//! its bytes, with [`SEPARATOR`] between them.

#![no_main]

use ashlar_ecs::{
    Acknowledgement, DeltaOutcome, Entity, Error, ReplicationClient, ReplicationServer, Save,
    Value, World,
};
use ashlar_fuzz::additions::{Errand, Livery};
use ashlar_fuzz::choices::Choices;
use ashlar_fuzz::everything::{Ids, NUMBERS, Name, Numbers};
use ashlar_fuzz::model::engine;
use ashlar_fuzz::model::lockstep::Pair;
use ashlar_fuzz::program::{assert_saves_as, attempt, entities, validated_save};
use ashlar_fuzz::{Checked, mutate, seeds};
use xxhash_rust::xxh3::xxh3_64;

type Replicated = (engine::Replicated, Numbers, Ids, Name, Errand, Livery);

const SEPARATOR: &[u8] = b"<<>>";
const MOST_EVENTS: usize = 8;

const WHOLE_DELTA: u8 = 0;
/// What comes between the format and the checksum.
const CONTENTS: u8 = 1;
/// An operation of the client's own, on any of its entities.
const OWN_OPERATION: u8 = 2;

const HEADER_LEN: usize = 1;
const CHECKSUM_LEN: usize = 4;

thread_local!(static TRUTH: Truth = Truth::new().unwrap());

libfuzzer_sys::fuzz_target!(init: seeds::sow(seeds), |input: &[u8]| {
    TRUTH.with(|truth| check(input, truth).unwrap())
});

libfuzzer_sys::fuzz_mutator!(|room: &mut [u8], len: usize, most: usize, seed: u32| {
    mutate::mostly_numbers(room, len, most, seed)
});

fn check(input: &[u8], truth: &Truth) -> Checked {
    let (mut client, mut has_acted) = (Client::new()?, false);
    for event in events(input).take(MOST_EVENTS) {
        match event {
            [WHOLE_DELTA, delta @ ..] => client.receive(delta)?,
            [OWN_OPERATION, choices @ ..] if client.world.entity_count() < 100 => {
                attempt(&mut client.world, &Choices(choices).direct())?;
                (client.state, client.is_edited, has_acted) = (client.world.save()?, true, true);
            }
            [_, contents @ ..] => client.receive(&truth.sealed(contents))?,
            [] => {}
        }
    }
    // Otherwise it is still new, as `receive` has checked.
    let has_changed =
        has_acted || client.replication.acknowledgement() != Acknowledgement::default();
    if has_changed { truth.heal(client, has_acted) } else { Ok(()) }
}

fn events(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(input);
    std::iter::from_fn(move || {
        let bytes = rest?;
        let end = bytes.windows(SEPARATOR.len()).position(|window| window == SEPARATOR);
        rest = end.map(|end| &bytes[end + SEPARATOR.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    })
}

fn new_world() -> Checked<World> {
    let mut world = World::new();
    engine::register_all(&mut world)?;
    Ok(world)
}

struct Client {
    world: World,
    replication: ReplicationClient,
    /// The world after the last event.
    state: Save,
    /// Its own operations may have left replicas for the next delta to correct.
    is_edited: bool,
}

impl Client {
    /// They make its ids differ from the server's.
    const OWN_ENTITIES: usize = 2;

    fn new() -> Checked<Self> {
        let mut world = new_world()?;
        world.create_entities([(); Self::OWN_ENTITIES])?;
        let replication = ReplicationClient::new::<Replicated>(&mut world)?;
        Ok(Self { replication, state: world.save()?, is_edited: false, world })
    }

    fn receive(&mut self, delta: &[u8]) -> Checked {
        let Self { world, replication, state, is_edited } = self;
        let ids = |client: &ReplicationClient, save: &Save| {
            (
                client.acknowledgement(),
                Vec::from_iter(save.entities().map(|own| client.original_of(own))),
            )
        };
        let before = ids(replication, state);
        let outcome = replication.apply(world, delta);
        if outcome.as_ref().is_err_and(is_cycle) {
            (*state, *is_edited) = (validated_save(world)?, true);
            return Ok(());
        }
        let outcome = outcome.ok();
        if outcome == Some(DeltaOutcome::Applied) || outcome.is_some() && *is_edited {
            (*state, *is_edited) = (validated_save(world)?, false);
            for replica in state.entities() {
                let original = replication.original_of(replica);
                assert!(
                    original
                        .is_none_or(|original| replication.replica_of(original) == Some(replica))
                );
            }
            assert_ne!(replication.apply(world, delta)?, DeltaOutcome::Applied);
            assert_saves_as(world, state);
        } else {
            assert_saves_as(world, state);
            assert_eq!(ids(replication, state), before);
        }
        Ok(())
    }
}

/// Such a delta is applied all the same, without the link.
fn is_cycle(error: &Error) -> bool {
    match error {
        Error::Several(errors) => errors.iter().all(is_cycle),
        _ => matches!(error, Error::RelationCycle { .. }),
    }
}

/// A real server's full state.
struct Truth {
    delta: Vec<u8>,
    /// What a new client makes of it.
    components: Vec<(Entity, Vec<NamedComponent>)>,
}

/// Its name, whether it is enabled, and its value with the server's ids.
type NamedComponent = (String, bool, Value);

impl Truth {
    fn new() -> Checked<Self> {
        let (delta, mut client) = (deltas_of_a_server(0)?.remove(0), Client::new()?);
        client.receive(&delta)?;
        let originals =
            client.state.entities().filter_map(|own| client.replication.original_of(own));
        let components =
            originals.map(|original| Ok((original, components_of(&client, original)?)));
        Ok(Self { components: components.collect::<Checked<_>>()?, delta })
    }

    fn sealed(&self, contents: &[u8]) -> Vec<u8> {
        let mut delta = [&self.delta[..HEADER_LEN], contents].concat();
        delta.extend((xxh3_64(&delta) as u32).to_le_bytes());
        delta
    }

    /// Whatever a client has been through, the full state of a newer server puts it right.
    fn heal(&self, mut client: Client, has_acted: bool) -> Checked {
        let acknowledged = client.replication.acknowledgement().to_bytes();
        let last_server = u64::from_le_bytes(*acknowledged.first_chunk().expect("it begins so"));
        let Some(server) = last_server.checked_add(1) else { return Ok(()) };
        let delta = self.sealed(&contents_from(server, &self.delta));
        assert_eq!(client.replication.apply(&mut client.world, &delta)?, DeltaOutcome::Applied);
        client.world.check_invariants()?;
        client.state = client.world.save()?;
        for (original, expected) in &self.components {
            let mut actual = components_of(&client, *original)?;
            actual.retain(|(name, ..)| !has_acted || expected.iter().any(|(own, ..)| own == name));
            assert_eq!(&actual, expected, "{original:?}");
        }
        let replicas = entities(&client.world)?.len().saturating_sub(Client::OWN_ENTITIES);
        assert!(has_acted || replicas == self.components.len(), "{replicas} replicas");
        Ok(())
    }
}

fn components_of(client: &Client, original: Entity) -> Checked<Vec<NamedComponent>> {
    fn translate(value: &mut Value, client: &ReplicationClient) {
        match value {
            Value::Entity(own) => *own = client.original_of(*own).unwrap_or(Entity::NULL),
            Value::Optional(Some(inner)) | Value::DataVariant(_, inner) => translate(inner, client),
            Value::List(elements) => elements.iter_mut().for_each(|one| translate(one, client)),
            Value::Struct(fields) => fields.iter_mut().for_each(|(_, one)| translate(one, client)),
            _ => {}
        }
    }
    let replica = client.replication.replica_of(original).expect("it has arrived");
    let components = client.state.components_of(replica)?.into_iter().map(|mut component| {
        translate(&mut component.value, &client.replication);
        (component.name.to_owned(), component.enabled, component.value)
    });
    Ok(components.collect())
}

/// With another generation in place of the one byte that the servers here have.
fn contents_from(mut generation: u64, delta: &[u8]) -> Vec<u8> {
    let mut contents = Vec::new();
    while generation >= 0x80 {
        contents.push(generation as u8 | 0x80);
        generation >>= 7;
    }
    contents.push(generation as u8);
    contents.extend(&delta[HEADER_LEN + 1..delta.len() - CHECKSUM_LEN]);
    contents
}

/// Its full state, and then each tick's changes.
fn deltas_of_a_server(seed: u64) -> Checked<Vec<Vec<u8>>> {
    let noise = seeds::noise(seed, 400);
    let choices = &mut Choices(&noise);
    let opening = choices.opening();
    let mut pair = Pair::in_world(new_world()?, &opening);
    (0..6).try_for_each(|_| pair.take(&choices.direct_step()))?;

    let mut world = pair.world;
    let archetype = world.create_archetype::<(Numbers, ashlar_ecs::Prefab)>()?;
    let hero = world.create_entity((NUMBERS, Ids(Entity::NULL, archetype)))?;
    world.add_component(hero, (Errand::to(hero), Livery::Painted("red".into(), 'r')))?;
    world.add_component(hero, Name("Ærø".into(), Some(hero)))?;
    world.add_buffer(hero)?.extend([ashlar_ecs::LinkedEntityGroup(hero); 18]);

    let (mut server, mut client) =
        (ReplicationServer::new::<Replicated>(&mut world)?.with_generation(1), Client::new()?);
    let (mut deltas, mut since) = (Vec::new(), Acknowledgement::default());
    for _ in 0..3 {
        server.capture(&mut world)?;
        let delta = server.delta_since(&world, since)?;
        client.replication.apply(&mut client.world, &delta)?;
        since = client.replication.acknowledgement();
        deltas.push(delta);
        if let Ok(mut group) = world.get_buffer_mut(hero) {
            group.push(ashlar_ecs::LinkedEntityGroup(hero));
        }
        (0..3).try_for_each(|_| attempt(&mut world, &choices.direct()))?;
    }
    Ok(deltas)
}

fn seeds() -> Checked<Vec<Vec<u8>>> {
    let mut seeds =
        vec![TRUTH.with(|truth| {
            [&[WHOLE_DELTA], &*truth.sealed(&contents_from(1, &truth.delta))].concat()
        })];
    for seed in 0..24 {
        let event = |delta: &Vec<u8>| [&[CONTENTS], &*contents_from(1, delta)].concat();
        let mut events = Vec::from_iter(deltas_of_a_server(seed)?.iter().map(event));
        if seed % 2 == 1 {
            events.insert(1, [&[OWN_OPERATION], &*seeds::noise(seed, 12)].concat());
        }
        seeds.push(events.join(SEPARATOR));
    }
    // The longest sets the limit for all inputs, and long ones are slow.
    seeds.retain(|seed| seed.len() <= 2048);
    Ok(seeds)
}
