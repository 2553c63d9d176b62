//! Random sequences. The first choice of each kind is the simplest, which is where shrinking goes.

use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::model::language::{
    Change, Clause, Description, Edit, Op, Query, Recording, Targets, Value,
};
use crate::model::lockstep::{Sequence, Step};
use crate::model::palette::*;
use crate::model::picks::Pick;
use crate::model::types::Set;
use crate::model::types::Type::{self, *};

pub fn sequence() -> impl Strategy<Value = Sequence> {
    let step = prop_oneof![
        5 => creation(0..14usize).prop_map(Step::Direct),
        16 => recordable().prop_map(Step::Direct),
        5 => only_direct().prop_map(Step::Direct),
        3 => recording().prop_map(Step::Deferred),
        3 => scattered_toggles().prop_map(Step::Deferred),
        2 => assemblies().prop_map(Step::Deferred),
        1 => Just(Step::Rewind),
    ];
    let first_version = select(&[1, u32::MAX - 8, i32::MAX as u32 - 8][..]);
    let populate = (tuple(), 1..14usize)
        .prop_map(|(set, count)| (true, Step::Direct(Op::CreateZeroed { set, count })));
    let steps = (vec(populate, 0..6), vec((weighted(0.7), step), 0..50))
        .prop_map(|(opening, rest)| [opening, rest].concat());
    (first_version, vec(query(), 0..3), steps).prop_map(|(first_version, probes, steps)| Sequence {
        first_version,
        probes,
        steps,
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
    let command = prop_oneof![2 => creation(Just(1)), 5 => recordable()].boxed();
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
        1 => (0..100u32, pick(), count.clone())
            .prop_map(|(plain, link, count)| Op::CreateWith { plain, link, count }),
        2 => (pick(), any::<bool>(), count).prop_map(|(pick, is_root, count)| {
            let original = if is_root { having(Group, pick) } else { pick };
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
    let set_entity_enabled = (pick(), select(&[Plain, Group, Disabled][..]))
        .prop_map(|(pick, ty)| Op::SetEntityEnabled(having(ty, pick), ty == Disabled));
    prop_oneof![
        5 => change_one,
        12 => change_many(change(&[Tag])),
        2 => write(WRITABLE),
        5 => (pick(), select(ENABLEABLE), weighted(0.2))
            .prop_map(|(pick, ty, enabled)| Op::Toggle(having(ty, pick), ty, enabled)),
        1 => (pick(), typed_value(BUFFERS)).prop_map(|(pick, (ty, value))| Op::Push(having(ty, pick), ty, value)),
        2 => fill,
        3 => link,
        1 => set_entity_enabled,
    ]
    .boxed()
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
    ]
}

fn write(types: &'static [Type]) -> impl Strategy<Value = Op<Pick>> {
    (pick(), typed_value(types))
        .prop_map(|(pick, (ty, value))| Op::Write(having(ty, pick), ty, value))
}

fn change_many(change: impl Strategy<Value = Change<Pick>>) -> impl Strategy<Value = Op<Pick>> {
    let targets = prop_oneof![list().prop_map(Targets::List), query().prop_map(Targets::Matches)];
    (targets, change, weighted(0.85)).prop_map(|(targets, change, is_careful)| {
        let targets = match (targets, change) {
            (Targets::List(list), Change::SetShared(ty, _)) if is_careful => {
                Targets::List(list.into_iter().map(|pick| having(ty, pick)).collect())
            }
            (Targets::Matches(query), Change::SetShared(ty, _)) if is_careful => {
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
    ]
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
