//! Over a link that loses, repeats and reorders both ways, a client is always at some tick of the
//! server's, and ends at the last.

use std::collections::BTreeMap;

use ashlar_ecs::{Acknowledgement, DeltaOutcome, ReplicationClient, ReplicationServer, World};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use crate::engine::{self, Replicated};
use crate::language::{Id, Value};
use crate::lockstep::{Pair, Sequence};
use crate::naive::Chunk;
use crate::types::Type::{self, *};
use crate::{generate, runner};

const REPLICATED: [Type; 11] =
    [Plain, Switch, Link, Flag, Items, Group, Team, Owner, Managed, CleanupLink, CleanupItems];

/// Each number is taken modulo how many there are to choose from, newest first.
#[derive(Clone, Copy, Debug)]
enum Move {
    /// The server takes steps, captures them, and sends a delta since one of the client's ticks.
    Tick {
        steps: usize,
        acknowledgement: usize,
    },
    Deliver(usize),
    Snapshot,
    RollServerBack,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let recent = || prop_oneof![3 => 0..2usize, 1 => 0..20usize];
    let one = prop_oneof![
        10 => (0..5usize, recent()).prop_map(|(steps, acknowledgement)| Move::Tick { steps, acknowledgement }),
        8 => recent().prop_map(Move::Deliver),
        1 => Just(Move::Snapshot),
        1 => Just(Move::RollServerBack),
    ];
    vec(one, 0..60)
}

/// By the server's ids: each replicated type's enable bit and values.
type View = BTreeMap<Id, BTreeMap<Type, (bool, Vec<Value>)>>;

/// `name` gives the server's id of a replicated entity. References to any other become null.
fn view<'a>(chunks: impl Iterator<Item = &'a Chunk>, name: impl Fn(Id) -> Option<Id>) -> View {
    let is_sent = |ty: &Type| REPLICATED.contains(ty) || matches!(ty, Prefab | Disabled);
    let rename = |value: &Value| value.rename(|id| name(id).unwrap_or(Id::NULL));
    let mut view = View::new();
    for chunk in chunks {
        for (row, id) in chunk.rows.iter().filter_map(|row| Some((row, name(row.id)?))) {
            let cells = row
                .cells
                .iter()
                .map(|(&ty, cell)| (ty, (cell.enabled, cell.values.iter().map(rename).collect())));
            let shared =
                chunk.label.shared.iter().map(|(&ty, value)| (ty, (true, vec![rename(value)])));
            view.insert(id, cells.chain(shared).filter(|(ty, _)| is_sent(ty)).collect());
        }
    }
    view
}

fn servers_view(pair: &Pair) -> View {
    let is_replicated = |chunk: &&Chunk| {
        REPLICATED.iter().any(|ty| chunk.label.types.contains(ty))
            && !chunk.label.types.contains(&Residue)
    };
    let ids = Vec::from_iter(
        pair.model.chunks().filter(is_replicated).flat_map(|chunk| &chunk.rows).map(|row| row.id),
    );
    view(pair.model.chunks(), |id| ids.contains(&id).then_some(id))
}

struct Client {
    world: World,
    replication: ReplicationClient,
}

impl Client {
    /// Its own entities make its ids differ from the server's.
    const OWN_ENTITIES: usize = 3;

    fn new() -> Result<Self, TestCaseError> {
        let mut world = World::new();
        engine::register_all(&mut world)?;
        world.create_entities([(); Self::OWN_ENTITIES])?;
        Ok(Self { replication: ReplicationClient::new::<Replicated>(&mut world)?, world })
    }

    /// `views` has the server's at each tick.
    fn receive(&mut self, delta: &[u8], views: &[View]) -> TestCaseResult {
        prop_assert_ne!(self.replication.apply(&mut self.world, delta)?, DeltaOutcome::Premature);
        self.world.check_invariants()?;
        let (expected, chunks) = (
            &views[self.replication.acknowledgement().tick() as usize],
            engine::chunks(&mut self.world)?,
        );
        let name = |id| self.replication.original_of(engine::entity_of(id)).map(engine::id_of);
        prop_assert_eq!(&view(chunks.iter(), name), expected);
        prop_assert_eq!(self.world.entity_count(), expected.len() + Self::OWN_ENTITIES);
        Ok(())
    }
}

fn recent<T>(all: &[T], number: usize) -> Option<&T> {
    all.iter().rev().nth(number % all.len().max(1))
}

fn run(sequence: &Sequence, moves: &[Move]) -> TestCaseResult {
    let (mut pair, mut client, mut steps) =
        (Pair::new(sequence), Client::new()?, sequence.steps.iter());
    engine::register_all(&mut pair.world)?;
    let mut server = ReplicationServer::new::<Replicated>(&mut pair.world)?;
    let mut snapshot = (pair.world.snapshot()?, pair.model.clone());
    let (mut views, mut deltas, mut acknowledgements) =
        (vec![View::new()], Vec::new(), vec![Acknowledgement::default()]);
    for &chosen in moves {
        match chosen {
            Move::Tick { steps: count, acknowledgement } => {
                steps.by_ref().take(count).try_for_each(|step| pair.take(step))?;
                server.capture(&mut pair.world)?;
                views.push(servers_view(&pair));
                let &since =
                    recent(&acknowledgements, acknowledgement).expect("there is the first");
                deltas.push(server.delta_since(&pair.world, since)?);
            }
            Move::Deliver(number) => {
                recent(&deltas, number).map_or(Ok(()), |delta| client.receive(delta, &views))?;
                acknowledgements.push(client.replication.acknowledgement());
            }
            Move::Snapshot => snapshot = (pair.world.snapshot()?, pair.model.clone()),
            Move::RollServerBack => {
                pair.world.restore(&snapshot.0)?;
                pair.model = snapshot.1.clone();
            }
        }
    }
    for mut client in [client, Client::new()?] {
        client.receive(
            &server.delta_since(&pair.world, client.replication.acknowledgement())?,
            &views,
        )?;
        prop_assert_eq!(client.replication.acknowledgement().tick(), server.tick());
    }
    Ok(())
}

#[test]
fn a_client_converges_over_a_lossy_link_and_so_does_a_late_joiner() {
    runner(2)
        .run(&(generate::sequence(), moves()), |(sequence, moves)| run(&sequence, &moves))
        .unwrap();
}
