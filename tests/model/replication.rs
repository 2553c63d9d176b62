//! Over a link that loses, repeats and reorders both ways, a client is always at some tick of the
//! server's, and ends at the last. That holds whatever the client does to its world, and however
//! often the server restarts.

use std::collections::{BTreeMap, BTreeSet};

use ashlar_ecs::{
    Acknowledgement, DeltaOutcome, EventReader, ReplicationClient, ReplicationServer, Save,
    Snapshot, World,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestCaseResult;

use crate::model::engine::{self, Replicated, Signal, ToValue};
use crate::model::game::{Entry, Feed, Item, Reader};
use crate::model::language::{Id, Op, Value};
use crate::model::lockstep::{Pair, Sequence, Step};
use crate::model::naive::{Chunk, Label, Row};
use crate::model::picks::Pick;
use crate::model::types::RELATIONS;
use crate::model::types::Type::{self, *};
use crate::model::{generate, runner};

/// Two of the lists are among them, and the client keeps the others by itself.
#[rustfmt::skip]
const REPLICATED: [Type; 25] = [
    Plain, Switch, Link, Flag, Items, Group, Team, Owner, Managed, CleanupLink, CleanupItems, Maybe,
    Order, Count, Plans, Escort, Banner, Aims, Bound, ChildOf, Children, Likes, Fans, Needs, Under,
];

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
    RestartServer,
    /// The client does the next of its own operations, to any of its entities.
    EditClient,
    RememberClient,
    RewindClient(Rewind),
}

#[derive(Clone, Copy, Debug)]
enum Rewind {
    Restore,
    RestoreWithClone,
    Load,
    LoadInNewProcess,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    const REWINDS: &[Rewind] =
        &[Rewind::Restore, Rewind::RestoreWithClone, Rewind::Load, Rewind::LoadInNewProcess];
    let recent = || prop_oneof![3 => 0..2usize, 1 => 0..20usize];
    let one = prop_oneof![
        10 => (0..5usize, recent()).prop_map(|(steps, acknowledgement)| Move::Tick { steps, acknowledgement }),
        8 => recent().prop_map(Move::Deliver),
        1 => Just(Move::Snapshot),
        1 => Just(Move::RollServerBack),
        1 => Just(Move::RestartServer),
        5 => Just(Move::EditClient),
        2 => Just(Move::RememberClient),
        2 => select(REWINDS).prop_map(Move::RewindClient),
    ];
    vec(one, 0..60)
}

/// By the server's ids: each replicated type's enable bit and values.
type View = BTreeMap<Id, BTreeMap<Type, (bool, Vec<Value>)>>;

/// `name` gives the server's id of a replicated entity. References to any other become null.
fn view<'a>(chunks: impl Iterator<Item = &'a Chunk>, name: impl Fn(Id) -> Option<Id>) -> View {
    let is_sent =
        |ty: &Type| REPLICATED.contains(ty) || ty.is_list() || matches!(ty, Prefab | Disabled);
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
    // A list counts with its replicated sources alone, and in their order only if it is sent.
    for types in view.values_mut() {
        for (ty, (_, sources)) in types.iter_mut().filter(|(ty, _)| ty.is_list()) {
            sources.retain(|&source| source != Value::Entity(Id::NULL));
            if !REPLICATED.contains(ty) {
                sources.sort();
            }
        }
        types.retain(|ty, (_, sources)| !ty.is_list() || !sources.is_empty());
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

/// A delta, and what the server had when it made it.
#[derive(Clone, Default)]
struct Sent {
    bytes: Vec<u8>,
    /// The number of restarts before it, and its tick.
    moment: (usize, u64),
    view: View,
    /// The signals of each of that server's ticks so far.
    signals: Vec<Vec<Item>>,
}

struct Client {
    world: World,
    replication: ReplicationClient,
    /// The last delta that it has applied.
    newest: Sent,
    /// Kept here, since after a rewind the client knows them only at its next delta.
    replicas: BTreeSet<Id>,
    /// Whether every delta so far came from a server that it could tell from the others.
    has_followed_clock: bool,
}

/// A client at some moment.
struct Memory {
    snapshot: Option<(Snapshot, ReplicationClient, Sent)>,
    save: Save,
    replicas: BTreeSet<Id>,
}

impl Client {
    fn new() -> Result<Self, TestCaseError> {
        let mut world = World::new();
        engine::register_all(&mut world)?;
        // Its own entities make its ids differ from the server's.
        world.create_entities([(); 3])?;
        let replication = ReplicationClient::new::<Replicated>(&mut world)?;
        Ok(Self {
            replication,
            world,
            newest: Sent::default(),
            replicas: BTreeSet::new(),
            has_followed_clock: true,
        })
    }

    /// Those that are neither replicas nor residues, with all their values but those of relations,
    /// whose other side may be a replica.
    fn own_rows(&self, chunks: &[Chunk]) -> BTreeMap<Id, (Row, BTreeMap<Type, Value>)> {
        let own = living_rows(chunks).filter(|(row, _)| !self.replicas.contains(&row.id));
        let unrelated = |mut row: Row| {
            row.cells.retain(|ty, _| !ty.is_link() && !ty.is_list());
            row
        };
        own.map(|(row, label)| (row.id, (unrelated(row.clone()), label.shared.clone()))).collect()
    }

    /// Each link of its own entities, with its source.
    fn own_links(&self, chunks: &[Chunk]) -> BTreeSet<(Id, Type, Value)> {
        let own = living_rows(chunks).filter(|(row, _)| !self.replicas.contains(&row.id));
        let mut links = BTreeSet::new();
        for (row, _) in own {
            for (&ty, cell) in row.cells.iter().filter(|(ty, _)| ty.is_link()) {
                links.extend(cell.values.iter().map(|&value| (row.id, ty, value)));
            }
        }
        links
    }

    /// It has been given the signals of the ticks that it passed, with the replicas in them.
    fn check_signals(&self, signals: &[Signal], earlier: &Sent) -> TestCaseResult {
        let (ticks, is_new) = (
            &self.newest.signals,
            earlier.moment.0 != self.newest.moment.0 || earlier.moment.1 == 0,
        );
        let expected =
            ticks[if is_new { ticks.len() - 1 } else { earlier.signals.len() }..].concat();
        let if_replicated = |id| if self.newest.view.contains_key(&id) { id } else { Id::NULL };
        let original =
            |entity| self.replication.original_of(entity).map_or(Id::NULL, engine::id_of);
        let actual =
            signals.iter().map(|it| (original(it.about), it.order.to_value().rename(original)));
        let expected =
            expected.iter().map(|(about, it)| (if_replicated(*about), it[0].rename(if_replicated)));
        prop_assert_eq!(Vec::from_iter(actual), Vec::from_iter(expected));
        Ok(())
    }

    fn read_signals(&mut self) -> Result<Vec<Signal>, TestCaseError> {
        Ok(self.world.borrow::<EventReader<Signal>>()?.read().cloned().collect())
    }

    /// With `is_exact`, it must never go back, and must have the newest state that it was sent.
    fn receive(&mut self, sent: &Sent, is_exact: bool) -> TestCaseResult {
        self.has_followed_clock &= is_exact;
        // Observing a world dirties its buffers, which could hide an edit that the client misses.
        let own = engine::chunks(&mut Self::loaded(&self.world.save()?)?.world)?;
        let may_die = has_mortal_link(&own, &self.replicas);
        let (own_links, own) = (self.own_links(&own), self.own_rows(&own));
        self.read_signals()?;
        let outcome = self.replication.apply(&mut self.world, &sent.bytes)?;
        let signals = self.read_signals()?;
        prop_assert!(outcome == DeltaOutcome::Applied || signals.is_empty());
        if outcome == DeltaOutcome::Applied {
            prop_assert!(!is_exact || sent.moment > self.newest.moment);
            let earlier = std::mem::replace(&mut self.newest, sent.clone());
            if is_exact && self.has_followed_clock {
                self.check_signals(&signals, &earlier)?;
            }
        }
        self.world.check_invariants()?;
        if self.replication.acknowledgement().tick() == 0 {
            return Ok(());
        }
        let chunks = engine::chunks(&mut Self::loaded(&self.world.save()?)?.world)?;
        let name = |id| self.replication.original_of(engine::entity_of(id)).map(engine::id_of);
        let ids = chunks.iter().flat_map(|chunk| &chunk.rows).map(|row| row.id);
        self.replicas = ids.filter(|&id| name(id).is_some()).collect();
        let mut own_now = self.own_rows(&chunks);
        if may_die {
            own_now = own.clone().into_iter().chain(own_now).collect();
        }
        prop_assert_eq!(own_now, own);
        let living = BTreeSet::from_iter(living_rows(&chunks).map(|(row, _)| row.id));
        let if_living = |id| if living.contains(&id) { id } else { Id::NULL };
        let links_now = self.own_links(&chunks);
        for link @ (source, _, value) in &own_links {
            let has_both_ends = living.contains(source) && value.rename(if_living) == *value;
            prop_assert!(!has_both_ends || links_now.contains(link), "{link:?} was dropped");
        }
        if is_exact {
            prop_assert_eq!(&view(chunks.iter(), name), &self.newest.view);
        }
        // Not always, or no delta would meet what the one before has left to look at.
        if sent.moment.1.is_multiple_of(2) {
            let settled = self.world.save()?;
            self.replication.apply(&mut self.world, &sent.bytes)?;
            prop_assert_eq!(self.world.save()?.diff(&settled, 3)?, [], "on a repeated delta");
        }
        Ok(())
    }

    fn edit(&mut self, op: &Op<Pick>) -> TestCaseResult {
        let living = Vec::from_iter(self.world.save()?.entities().map(engine::id_of));
        let name = |pick| match pick {
            Pick::Living(number) | Pick::Having(_, number) => {
                recent(&living, number).copied().unwrap_or(Id::NULL)
            }
            _ => Id::NULL,
        };
        // Many are refused, which is as good.
        _ = engine::apply(&mut self.world, &op.rename(name, name));
        Ok(())
    }

    fn loaded(save: &Save) -> Result<Self, TestCaseError> {
        let mut client = Self::new()?;
        client.world.load(save)?;
        Ok(client)
    }

    fn remember(&mut self) -> Result<Memory, TestCaseError> {
        let snapshot = (self.world.snapshot()?, self.replication.clone(), self.newest.clone());
        let (save, replicas) = (self.world.save()?, self.replicas.clone());
        Ok(Memory { snapshot: Some(snapshot), save, replicas })
    }

    fn rewind(&mut self, memory: &mut Memory, how: Rewind) -> TestCaseResult {
        match (how, &memory.snapshot) {
            (Rewind::Restore, Some((snapshot, ..))) => self.world.restore(snapshot)?,
            (Rewind::RestoreWithClone, Some((snapshot, clone, newest))) => {
                self.world.restore(snapshot)?;
                (self.replication, self.newest) = (clone.clone(), newest.clone());
            }
            (Rewind::LoadInNewProcess, _) => {
                (*self, memory.snapshot) = (Self::loaded(&memory.save)?, None);
            }
            _ => self.world.load(&memory.save)?,
        }
        self.replicas = memory.replicas.clone();
        Ok(())
    }
}

fn living_rows(chunks: &[Chunk]) -> impl Iterator<Item = (&Row, &Label)> {
    let living = chunks.iter().filter(|chunk| !chunk.label.types.contains(&Residue));
    living.flat_map(|chunk| chunk.rows.iter().map(move |row| (row, &chunk.label)))
}

/// Whether one of the client's own entities is destroyed along with its target.
fn has_mortal_link(chunks: &[Chunk], replicas: &BTreeSet<Id>) -> bool {
    let mut own =
        chunks.iter().flat_map(|chunk| &chunk.rows).filter(|row| !replicas.contains(&row.id));
    own.any(|row| RELATIONS.iter().any(|it| it.destroys_source && row.cells.contains_key(&it.link)))
}

fn recent<T>(all: &[T], number: usize) -> Option<&T> {
    all.iter().rev().nth(number % all.len().max(1))
}

/// Without a clock every server has the same number. The client may then be misled for a while, but
/// must still end right.
fn run(sequence: &Sequence, edits: &Sequence, moves: &[Move], has_clock: bool) -> TestCaseResult {
    let (mut pair, mut client, mut steps) =
        (Pair::new(sequence), Client::new()?, sequence.steps.iter());
    let mut edits = edits.steps.iter().rev().filter_map(|(_, step)| match step {
        Step::Direct(op) => Some(op),
        _ => None,
    });
    engine::register_all(&mut pair.world)?;
    let start = |Pair { world, model, .. }: &mut Pair| {
        model.add_reader(Reader::Server, Feed::Signals, true);
        let server = ReplicationServer::new::<Replicated>(world)?.with_events::<Signal>(world);
        server.map(|server| if has_clock { server } else { server.with_generation(1) })
    };
    let (mut server, mut restarts) = (start(&mut pair)?, 0);
    let (mut snapshot, mut memory) =
        ((pair.world.snapshot()?, pair.model.clone()), client.remember()?);
    let (mut deltas, mut acknowledgements) = (Vec::new(), vec![Acknowledgement::default()]);
    let mut signals = BTreeMap::<usize, Vec<_>>::new();
    let mut tick = |server: &mut ReplicationServer, pair: &mut Pair, restarts, since| {
        let moment = (restarts, server.capture(&mut pair.world)?);
        let bytes = server.delta_since(&pair.world, since);
        let Entry::Read { items, .. } = pair.model.read(Reader::Server, usize::MAX) else {
            unreachable!()
        };
        let signals = signals.entry(restarts).or_default();
        signals.push(items);
        bytes.map(|bytes| Sent {
            bytes,
            moment,
            view: servers_view(pair),
            signals: signals.clone(),
        })
    };
    for &chosen in moves {
        match chosen {
            Move::Tick { steps: count, acknowledgement } => {
                steps.by_ref().take(count).try_for_each(|step| pair.take(step))?;
                let &since =
                    recent(&acknowledgements, acknowledgement).expect("there is the first");
                deltas.push(tick(&mut server, &mut pair, restarts, since)?);
            }
            Move::Deliver(number) => {
                recent(&deltas, number).map_or(Ok(()), |sent| client.receive(sent, has_clock))?;
                acknowledgements.push(client.replication.acknowledgement());
            }
            Move::Snapshot => snapshot = (pair.world.snapshot()?, pair.model.clone()),
            Move::RollServerBack => {
                pair.world.restore(&snapshot.0)?;
                pair.model.restore(&snapshot.1);
            }
            Move::RestartServer => (server, restarts) = (start(&mut pair)?, restarts + 1),
            Move::EditClient => edits.next().map_or(Ok(()), |op| client.edit(op))?,
            Move::RememberClient => memory = client.remember()?,
            Move::RewindClient(how) => client.rewind(&mut memory, how)?,
        }
    }
    for mut client in [client, Client::new()?] {
        let last = tick(&mut server, &mut pair, restarts, client.replication.acknowledgement())?;
        client.receive(&last, true)?;
        // Without a clock, a new server with the old one's state and tick is the same to it.
        prop_assert!(!has_clock || client.newest.moment == last.moment);
        prop_assert_eq!(client.newest.view, last.view);
    }
    Ok(())
}

#[test]
fn a_client_converges_over_a_lossy_link_and_so_does_a_late_joiner() {
    let cases = (generate::sequence(), generate::sequence(), moves(), any::<bool>());
    runner(2)
        .run(&cases, |(sequence, edits, moves, has_clock)| {
            run(&sequence, &edits, &moves, has_clock)
        })
        .unwrap();
}
