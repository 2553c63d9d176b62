//! Random sequences. The first choice of each kind is the simplest, which is where shrinking goes.

use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::model::game::{Game, Happening, Observer, Role, System};
use crate::model::language::{
    Bundle, Change, Clause, Description, Edit, Op, Query, Recording, Targets, Value,
};
use crate::model::lockstep::{Sequence, Step};
use crate::model::palette::*;
use crate::model::picks::Pick;
use crate::model::types::Type::{self, *};
use crate::model::types::{Kit, Set};

pub fn sequence() -> impl Strategy<Value = Sequence> {
    let step = prop_oneof![
        5 => creation(0..14usize).prop_map(Step::Direct),
        16 => recordable().prop_map(Step::Direct),
        5 => only_direct().prop_map(Step::Direct),
        3 => recording().prop_map(Step::Deferred),
        3 => scattered_toggles().prop_map(Step::Deferred),
        2 => assemblies().prop_map(Step::Deferred),
        2 => chains().prop_map(Step::Deferred),
        2 => forward_references().prop_map(Step::Deferred),
        1 => Just(Step::Rewind),
        7 => events(),
    ];
    let first_version = select(&[1, u32::MAX - 8, i32::MAX as u32 - 8][..]);
    let populate = (tuple(), 1..14usize)
        .prop_map(|(set, count)| (true, Step::Direct(Op::CreateZeroed { set, count })));
    let steps = (vec(populate, 0..6), vec((weighted(0.7), step), 0..50))
        .prop_map(|(opening, rest)| [opening, rest].concat());
    let steps = prop_oneof![24 => steps, 1 => crowd()];
    (first_version, game(), vec(query(), 0..3), steps).prop_map(
        |(first_version, game, probes, steps)| Sequence { first_version, game, probes, steps },
    )
}

/// One entity has more than 128 children, which leave and come back. Only so long a list has gaps.
fn crowd() -> impl Strategy<Value = Vec<(bool, Step)>> {
    let (root, child) = (Pick::Having(Children, 0), |number| Pick::Having(ChildOf, number));
    let change = select(vec![
        Change::Destroy,
        Change::Remove(Set::Only(ChildOf)),
        Change::Add(ChildOf, Value::Entity(Pick::Null)),
        Change::Add(ChildOf, Value::Entity(root)),
    ]);
    let create = |target, count| Op::CreateWith { bundle: bundle(Kit::Child, 0, target), count };
    let op = prop_oneof![
        12 => (vec((0..150usize).prop_map(child), 1..4), change)
            .prop_map(|(some, change)| Op::Change(Targets::List(some), change)),
        4 => (1..4usize).prop_map(move |count| create(root, count)),
        1 => Just(Op::Instantiate { original: root, count: 1 }),
    ];
    (129..145usize, vec(op, 1..12)).prop_map(move |(count, rest)| {
        let opening = [create(Pick::Null, 1), create(Pick::Living(0), count)];
        opening.into_iter().chain(rest).map(|op| (true, Step::Direct(op))).collect()
    })
}

/// Some worlds have nothing that watches, since the engine then takes other paths.
fn game() -> impl Strategy<Value = Game> {
    let happening = select(&[Happening::Added, Happening::Removed, Happening::Destroyed][..]);
    let observer = (happening, select(OBSERVED), select(REACTIONS), weighted(0.2)).prop_map(
        |(happening, ty, reaction, records)| {
            valid_observer(Observer { happening, ty, reaction, records })
        },
    );
    let reader = (0..30usize, select(&[usize::MAX, usize::MAX, 1, 0][..]), weighted(0.3)).prop_map(
        |(number, appetite, is_local)| Role::Reader { feed: feed(number), appetite, is_local },
    );
    let role = prop_oneof![5 => reader, 1 => Just(Role::Writer)];
    let system = (role, select(&[1, 1, 2, 8][..]), 0..8u32)
        .prop_map(|(role, interval, offset)| System { role, interval, offset: offset % interval });
    let game = (vec(observer, 0..16), vec(system, 0..7))
        .prop_map(|(observers, systems)| Game { observers, systems });
    prop_oneof![1 => Just(Game::default()), 4 => game]
}

/// A few pauses are long enough for a reader to stall.
fn events() -> impl Strategy<Value = Step> {
    let signal = (pick(), typed_value(&[Order])).prop_map(|(about, (_, value))| (about, value));
    prop_oneof![
        20 => (1..5usize).prop_map(Step::Frames),
        1 => (250..262usize).prop_map(Step::Frames),
        14 => vec(signal, 1..7).prop_map(|signals| Step::Direct(Op::Signal(signals))),
        6 => (0..8usize, weighted(0.4)).prop_map(|(system, on)| Step::SetSystemEnabled(system, on)),
        6 => (0..12usize).prop_map(|number| Step::HostReads(feed(number))),
    ]
}

/// Each entity is linked to the one before, since single links seldom make a deep hierarchy.
fn chains() -> impl Strategy<Value = Recording<Pick>> {
    let kit = select(&[Kit::Child, Kit::Child, Kit::Social, Kit::Bonded][..]);
    (pick(), vec((kit, 0..100u32), 1..6)).prop_map(|(root, links)| {
        let targets = [root].into_iter().chain(std::iter::repeat(Pick::Newest));
        let create = |((kit, number), target)| Op::CreateWith {
            bundle: bundle(kit, number, target),
            count: 1,
        };
        let serial = links.into_iter().zip(targets).map(create).collect();
        Recording { parallel: Vec::new(), serial, playbacks: 1 }
    })
}

/// A buffer names entities that are created later, and other commands follow each creation (ECB-5).
fn forward_references() -> impl Strategy<Value = Recording<Pick>> {
    let buffer = select(&[Likes, Needs, Plans, Items, Group][..]);
    (pick(), buffer, 0..100u32).prop_flat_map(|(owner, buffer, number)| {
        let element = move |nth| value(buffer, number + nth, Pick::Placeholder(nth as usize));
        let first = (buffer == Group).then_some(Value::Entity(owner));
        let elements = first.into_iter().chain((0..3).map(element)).collect();
        let fill = Op::Fill { entity: owner, buffer, add: true, elements };
        let link = if buffer == Needs { Needs } else { Likes };
        let command = prop_oneof![
            3 => creation(Just(1)).prop_map(trying),
            1 => recordable().prop_map(trying),
            1 => change(&[Tag]).prop_map(|change| trying(Op::Change(Targets::One(Pick::Newest), change))),
            1 => select(vec![
                Op::Relate(owner, link, value(link, 1, Pick::Newest)),
                Op::Unrelate(owner, link, Pick::Newest),
                Op::Change(Targets::One(owner), Change::Remove(Set::Only(buffer))),
                Op::Change(Targets::One(owner), Change::Destroy),
            ]),
        ];
        vec(command, 1..8).prop_map(move |rest| Recording {
            parallel: Vec::new(),
            serial: [vec![fill.clone()], rest].concat(),
            playbacks: 1,
        })
    })
}

/// Single toggles seldom leave a query several runs in one chunk (CHK-9).
fn scattered_toggles() -> impl Strategy<Value = Recording<Pick>> {
    (select(ENABLEABLE), vec(0..64usize, 0..12)).prop_map(|(ty, numbers)| {
        let disable = |number| Op::Toggle(Pick::Having(ty, number), ty, false);
        Recording {
            parallel: Vec::new(),
            serial: numbers.into_iter().map(disable).collect(),
            playbacks: 1,
        }
    })
}

/// Entities that get their types straight after their creation, which playback may fold (H14).
fn assemblies() -> impl Strategy<Value = Recording<Pick>> {
    let created = Pick::Newest;
    let step = prop_oneof![
        6 => typed_value(PLAIN).prop_map(move |(ty, value)| Op::Change(Targets::One(created), Change::Add(ty, value))),
        2 => typed_value(WRITABLE).prop_map(move |(ty, value)| Op::Write(created, ty, value)),
        2 => change(&[Managed]).prop_map(move |change| Op::Change(Targets::One(created), change)),
    ];
    let assembly = (creation(Just(1)), vec(step, 1..4))
        .prop_map(|(creation, steps)| [vec![creation], steps].concat());
    (vec(assembly, 1..3), select(&[1, 2][..])).prop_map(|(assemblies, playbacks)| Recording {
        parallel: Vec::new(),
        serial: assemblies.concat(),
        playbacks,
    })
}

fn recording() -> impl Strategy<Value = Recording<Pick>> {
    let command = prop_oneof![2 => creation(Just(1)), 5 => recordable()];
    let command = (command, weighted(0.3))
        .prop_map(|(op, may_miss)| if may_miss { trying(op) } else { op })
        .boxed();
    // Most commands keep their script's key: one that plays before its placeholder ends the playback.
    let keyed = (proptest::option::weighted(0.15, 0..3usize), command.clone());
    let script = (0..3usize, vec(keyed, 0..4)).prop_map(|(usual_key, commands)| {
        commands.into_iter().map(|(key, op)| (key.unwrap_or(usual_key), op)).collect()
    });
    let parallel = prop_oneof![Just(Vec::new()), vec(script, 0..5)];
    (parallel, vec(command, 0..6), select(&[1, 1, 1, 2][..]))
        .prop_map(|(parallel, serial, playbacks)| Recording { parallel, serial, playbacks })
}

fn creation(count: impl Strategy<Value = usize> + Clone) -> impl Strategy<Value = Op<Pick>> {
    prop_oneof![
        5 => (archetype(), count.clone()).prop_map(|(set, count)| Op::CreateZeroed { set, count }),
        4 => (any_bundle(), count.clone()).prop_map(|(bundle, count)| Op::CreateWith { bundle, count }),
        4 => (pick(), proptest::option::of(select(&[Group, Children, Fans, Order][..])), count).prop_map(|(pick, ty, count)| {
            let original = ty.map_or(pick, |ty| having(ty, pick));
            Op::Instantiate { original, count: count.min(1 + count / 3) }
        }),
    ]
}

fn recordable() -> BoxedStrategy<Op<Pick>> {
    let change_one = (pick(), change(&[Managed, Managed])).prop_map(|(pick, change)| {
        let pick = if let Change::SetShared(ty, _) = change { having(ty, pick) } else { pick };
        Op::Change(Targets::One(pick), change)
    });
    let fill = (pick(), select(BUFFERS), weighted(0.7), vec((0..100u32, pick()), 0..10)).prop_map(
        |(pick, buffer, add, elements)| Op::Fill {
            entity: if add { pick } else { having(buffer, pick) },
            buffer,
            add,
            elements: elements
                .into_iter()
                .map(|(number, pick)| value(buffer, number, pick))
                .collect(),
        },
    );
    let link =
        (pick(), prop_oneof![4 => vec(pick(), 0..4), 1 => list()]).prop_map(|(root, members)| {
            let elements = [root].into_iter().chain(members).map(Value::Entity).collect();
            Op::Fill { entity: root, buffer: Group, add: true, elements }
        });
    let set_entity_enabled = (pick(), select(&[Plain, Group, Children, Disabled][..]))
        .prop_map(|(pick, ty)| Op::SetEntityEnabled(having(ty, pick), ty == Disabled));
    prop_oneof![
        5 => change_one,
        12 => change_many(change(&[Tag, Managed])),
        2 => write(WRITABLE),
        5 => (pick(), select(ENABLEABLE), weighted(0.2))
            .prop_map(|(pick, ty, enabled)| Op::Toggle(having(ty, pick), ty, enabled)),
        1 => (pick(), typed_value(BUFFERS)).prop_map(|(pick, (ty, value))| Op::Push(having(ty, pick), ty, value)),
        2 => fill,
        3 => link,
        1 => set_entity_enabled,
        12 => relinking(),
    ]
    .boxed()
}

fn relinking() -> impl Strategy<Value = Op<Pick>> {
    let change = |entity, change| Op::Change(Targets::One(entity), change);
    let link = || typed_value(TO_ONE).prop_map(|(ty, link)| Change::Add(ty, link));
    prop_oneof![
        4 => (pick(), link()).prop_map(move |(source, link)| change(source, link)),
        2 => change_many(link()),
        4 => (pick(), any::<bool>(), typed_value(TO_MANY)).prop_map(|(source, has_some, (ty, link))| {
            Op::Relate(if has_some { having(ty, source) } else { source }, ty, link)
        }),
        3 => (select(LINKS), pick()).prop_map(|(ty, source)| unrelate(ty, source)),
        3 => (select(LISTS), pick()).prop_map(move |(ty, it)| change(having(ty, it), Change::Destroy)),
        1 => (select(LISTS), pick())
            .prop_map(move |(ty, it)| change(having(ty, it), Change::Remove(Set::Only(ty)))),
    ]
}

fn only_direct() -> impl Strategy<Value = Op<Pick>> {
    let edit = prop_oneof![
        Just(Edit::TrimExcess),
        (0..20usize).prop_map(Edit::Resize),
        (0..3usize).prop_map(Edit::RemoveSwapBack),
    ];
    prop_oneof![
        1 => archetype().prop_map(Op::CreateArchetype),
        2 => (list(), any::<bool>()).prop_map(|(originals, keep_prefab)| Op::Copy { originals, keep_prefab }),
        2 => (pick(), archetype()).prop_map(|(pick, set)| Op::SetArchetype(pick, set)),
        1 => write(PER_CHUNK),
        2 => change_many(typed_value(PER_CHUNK).prop_map(|(ty, value)| Change::Add(ty, value))),
        1 => (query(), select(ENABLEABLE), any::<bool>())
            .prop_map(|(query, ty, enabled)| Op::ToggleMatches(requiring(ty, query), ty, enabled)),
        2 => (pick(), select(BUFFERS), edit).prop_map(|(pick, ty, edit)| Op::Edit(having(ty, pick), ty, edit)),
        1 => (pick(), select(WEIGHTED), 0..100u32).prop_map(|(pick, ty, weight)| Op::Reweigh(having(ty, pick), ty, weight)),
        2 => (select(LOOPS), proptest::option::of(0..9usize)).prop_map(|(over, limit)| Op::Count(over, limit)),
    ]
}

fn write(types: &'static [Type]) -> impl Strategy<Value = Op<Pick>> {
    (pick(), typed_value(types))
        .prop_map(|(pick, (ty, value))| Op::Write(having(ty, pick), ty, value))
}

fn change_many(change: impl Strategy<Value = Change<Pick>>) -> impl Strategy<Value = Op<Pick>> {
    let targets = prop_oneof![list().prop_map(Targets::List), query().prop_map(Targets::Matches)];
    (targets, change, weighted(0.85)).prop_map(|(targets, change, is_careful)| {
        let targets = match (targets, &change) {
            (Targets::List(list), &Change::SetShared(ty, _)) if is_careful => {
                Targets::List(list.into_iter().map(|pick| having(ty, pick)).collect())
            }
            (Targets::Matches(query), &Change::SetShared(ty, _)) if is_careful => {
                Targets::Matches(requiring(ty, query))
            }
            (targets, _) => targets,
        };
        Op::Change(targets, change)
    })
}

fn change(also_added: &'static [Type]) -> impl Strategy<Value = Change<Pick>> {
    let added = prop_oneof![4 => typed_value(PLAIN), 2 => typed_value(SHARED), 2 => typed_value(also_added)];
    prop_oneof![
        3 => Just(Change::Destroy),
        3 => set().prop_map(Change::AddZeroed),
        3 => set().prop_map(Change::Remove),
        1 => Just(Change::Remove(Set::Cleanups)),
        5 => added.prop_map(|(ty, value)| Change::Add(ty, value)),
        2 => typed_value(SHARED).prop_map(|(ty, value)| Change::SetShared(ty, value)),
        3 => any_bundle().prop_map(Change::AddBundle),
    ]
}

fn any_bundle() -> impl Strategy<Value = Bundle<Pick>> {
    (select(KITS), 0..100u32, pick()).prop_map(|(kit, number, pick)| bundle(kit, number, pick))
}

fn tuple() -> impl Strategy<Value = Set> {
    select(TUPLES)
}

fn set() -> impl Strategy<Value = Set> {
    prop_oneof![3 => select(&Type::ALL[..]).prop_map(Set::Only), 1 => tuple()]
}

fn archetype() -> impl Strategy<Value = Set> {
    let only = select(Vec::from_iter(Type::ALL.into_iter().filter(|&ty| ty != Residue)));
    prop_oneof![1 => only.prop_map(Set::Only), 6 => tuple()]
}

fn typed_value(types: &'static [Type]) -> impl Strategy<Value = (Type, Value<Pick>)> {
    (select(types), 0..100u32, pick()).prop_map(|(ty, number, pick)| (ty, value(ty, number, pick)))
}

fn pick() -> impl Strategy<Value = Pick> {
    (0..60, 0..64usize).prop_map(|(choice, number)| match choice {
        0..42 => Pick::Living(number),
        42..57 => Pick::Placeholder(number),
        57..59 => Pick::Destroyed(number),
        _ => Pick::Null,
    })
}

/// Stretches of adjacent entities, which may overlap.
fn list() -> impl Strategy<Value = Vec<Pick>> {
    let stretch = (pick(), 1..9usize).prop_map(|(pick, len)| match pick {
        Pick::Living(first) => (first..first + len).map(Pick::Living).collect(),
        other => vec![other],
    });
    vec(stretch, 0..6).prop_map(|stretches| stretches.concat())
}

fn query() -> impl Strategy<Value = Query> {
    let descriptions = prop_oneof![3 => vec(description(), 1), 1 => vec(description(), 2..4)];
    let filter = (select(&[Team, Team, CleanupTeam][..]), select(&[0, 0, 1, 2][..]));
    let filters = prop_oneof![3 => Just(Vec::new()), 1 => vec(filter, 0..3)];
    (descriptions, filters).prop_map(|(descriptions, shared_filters)| {
        let query = Query { descriptions, shared_filters: shared_filters.clone() };
        shared_filters.into_iter().fold(query, |query, (ty, _)| requiring(ty, query))
    })
}

fn description() -> impl Strategy<Value = Description> {
    let clause = {
        use Clause::*;
        select(&[All, All, All, Any, Any, None, None, Disabled, Present, Absent][..])
    };
    let term = (clause, prop_oneof![select(ENABLEABLE), select(&Type::ALL[..])]);
    let by_bit = (select(&[Clause::All, Clause::Disabled][..]), select(ENABLEABLE));
    (prop_oneof![vec(term, 0..4), vec(by_bit, 1)], weighted(0.3), weighted(0.3), weighted(0.1))
        .prop_map(|(terms, include_prefab, include_disabled, ignore_bits)| Description {
            terms: valid_terms(terms),
            include_prefab,
            include_disabled,
            ignore_bits,
        })
}
