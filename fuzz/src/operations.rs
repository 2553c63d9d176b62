//! From choices to the model's operations, so that a small change of an input is a small change of
//! what it does.

use crate::choices::Choices;
use crate::model::game::{Game, Happening, Observer, Role, System};
use crate::model::language::{
    Bundle, Change, Clause, Description, Edit, Op, Query, Recording, Targets, Value,
};
use crate::model::lockstep::{Sequence, Step};
use crate::model::palette::*;
use crate::model::picks::Pick;
use crate::model::types::Set;
use crate::model::types::Type::{self, *};

impl Choices<'_> {
    /// A sequence without its steps, and with no observers or systems.
    pub fn opening(&mut self) -> Sequence {
        let first_version = self.among(&[1, u32::MAX - 8, i32::MAX as u32 - 8]);
        let probes = self.up_to(2, Self::query);
        Sequence { first_version, game: Game::default(), probes, steps: Vec::new() }
    }

    pub fn opening_with_game(&mut self) -> Sequence {
        let game =
            Game { observers: self.up_to(7, Self::observer), systems: self.up_to(3, Self::system) };
        Sequence { game, ..self.opening() }
    }

    fn observer(&mut self) -> Observer {
        valid_observer(Observer {
            happening: self.among(&[Happening::Added, Happening::Removed, Happening::Destroyed]),
            ty: self.among(OBSERVED),
            reaction: self.among(REACTIONS),
            records: self.one_in(4),
        })
    }

    fn system(&mut self) -> System {
        let (feed, appetite) = (feed(self.below(30)), self.among(&[usize::MAX, 1, 0]));
        let reader = Role::Reader { feed, appetite, is_local: self.one_in(4) };
        let interval = self.among(&[1, 1, 2, 8]);
        let role = if self.one_in(6) { Role::Writer } else { reader };
        System { role, interval, offset: self.below(interval as usize) as u32 }
    }

    pub fn direct_step(&mut self) -> (bool, Step) {
        match self.below(32) {
            28 => (false, Step::Frames(1 + self.below(4))),
            29 => (false, Step::SetSystemEnabled(self.below(4), self.one_in(2))),
            30 => (false, Step::HostReads(feed(self.below(30)))),
            31 => (false, Step::Rewind),
            choice => (choice % 2 == 0, Step::Direct(self.direct())),
        }
    }

    pub fn direct(&mut self) -> Op<Pick> {
        match self.below(32) {
            0..8 => {
                let count = if self.one_in(32) { self.below(140) } else { self.below(14) };
                self.creation(count)
            }
            8..20 => self.recordable(Self::pick),
            20 => Op::Signal(self.up_to(5, |choices| (choices.pick(), choices.value(Order)))),
            21 => Op::Count(self.among(LOOPS), self.one_in(2).then(|| self.below(9))),
            22 => {
                let ty = self.among(WEIGHTED);
                Op::Reweigh(having(ty, self.pick()), ty, self.below(256) as u32)
            }
            23 => Op::CreateArchetype(self.archetype()),
            24 => Op::Copy { originals: self.list(), keep_prefab: self.one_in(2) },
            25 | 26 => Op::SetArchetype(self.pick(), self.archetype()),
            27 => {
                let (ty, value) = self.typed_value(PER_CHUNK);
                Op::Write(having(ty, self.pick()), ty, value)
            }
            28 => {
                let (ty, value) = self.typed_value(PER_CHUNK);
                self.change_many(Change::Add(ty, value))
            }
            29 => {
                let ty = self.among(ENABLEABLE);
                Op::ToggleMatches(requiring(ty, self.query()), ty, self.one_in(2))
            }
            _ => {
                let (ty, number) = (self.among(BUFFERS), self.below(40));
                let edits =
                    [Edit::TrimExcess, Edit::Resize(number), Edit::RemoveSwapBack(number % 4)];
                Op::Edit(having(ty, self.pick()), ty, self.among(&edits))
            }
        }
    }

    pub fn recording(&mut self, playbacks: usize) -> Recording<Pick> {
        const KEYS: [usize; 5] = [0, 1, 2, 1 << 32, usize::MAX];
        let script = |choices: &mut Self| {
            // A command that plays before its placeholder ends the playback, so most keep this key.
            let usual_key = choices.among(&KEYS);
            choices.up_to(5, |choices| {
                (
                    if choices.one_in(8) { choices.among(&KEYS) } else { usual_key },
                    choices.command(),
                )
            })
        };
        let parallel = if self.one_in(2) { self.up_to(6, script) } else { Vec::new() };
        Recording { parallel, serial: self.up_to(15, Self::command), playbacks }
    }

    fn command(&mut self) -> Op<Pick> {
        let op = match self.below(4) {
            0 => self.creation(1),
            // What follows a creation may be folded into it (H14).
            1 => self.recordable(|_| Pick::Newest),
            _ => self.recordable(Self::pick),
        };
        if self.one_in(4) { trying(op) } else { op }
    }

    fn creation(&mut self, count: usize) -> Op<Pick> {
        match self.below(8) {
            0..3 => Op::CreateZeroed { set: self.archetype(), count },
            3..6 => Op::CreateWith { bundle: self.bundle(), count },
            6 => Op::Instantiate { original: self.pick(), count },
            _ => Op::Instantiate {
                original: having(self.among(&[Group, Children]), self.pick()),
                count: count.min(4),
            },
        }
    }

    fn recordable(&mut self, target: fn(&mut Self) -> Pick) -> Op<Pick> {
        let (choice, target) = (self.below(21), target(self));
        match choice {
            0..5 => match self.change(Managed) {
                change @ Change::SetShared(ty, _) => {
                    Op::Change(Targets::One(having(ty, target)), change)
                }
                change => Op::Change(Targets::One(target), change),
            },
            5..9 => {
                let also_added = self.among(&[Tag, Managed]);
                let change = self.change(also_added);
                self.change_many(change)
            }
            9 => {
                let (ty, value) = self.typed_value(WRITABLE);
                Op::Write(having(ty, target), ty, value)
            }
            10 | 11 => {
                let ty = self.among(ENABLEABLE);
                Op::Toggle(having(ty, target), ty, self.one_in(4))
            }
            12 => {
                let (ty, value) = self.typed_value(BUFFERS);
                Op::Push(having(ty, target), ty, value)
            }
            13 => {
                let (buffer, add) = (self.among(BUFFERS), !self.one_in(4));
                let elements = self.up_to(19, |choices| choices.value(buffer));
                let entity = if add { target } else { having(buffer, target) };
                Op::Fill { entity, buffer, add, elements }
            }
            14 => {
                let members = [target].into_iter().chain(self.up_to(4, Self::pick));
                let elements = members.map(Value::Entity).collect();
                Op::Fill { entity: target, buffer: Group, add: true, elements }
            }
            15 | 16 => {
                let (ty, link) = self.typed_value(TO_MANY);
                Op::Relate(target, ty, link)
            }
            17 => unrelate(self.among(LINKS), target),
            18 | 19 => {
                let ty = self.among(LISTS);
                let change =
                    if choice == 18 { Change::Destroy } else { Change::Remove(Set::Only(ty)) };
                Op::Change(Targets::One(having(ty, target)), change)
            }
            _ => {
                let ty = self.among(&[Plain, Group, Children, Disabled]);
                Op::SetEntityEnabled(having(ty, target), self.one_in(2))
            }
        }
    }

    fn change_many(&mut self, change: Change<Pick>) -> Op<Pick> {
        let targets = match (self.below(4), &change) {
            (0, &Change::SetShared(ty, _)) => {
                Targets::List(self.list().into_iter().map(|pick| having(ty, pick)).collect())
            }
            (1, &Change::SetShared(ty, _)) => Targets::Matches(requiring(ty, self.query())),
            (0 | 2, _) => Targets::List(self.list()),
            _ => Targets::Matches(self.query()),
        };
        Op::Change(targets, change)
    }

    fn change(&mut self, also_added: Type) -> Change<Pick> {
        match self.below(11) {
            8 => Change::AddBundle(self.bundle()),
            9 | 10 => {
                let (ty, link) = self.typed_value(TO_ONE);
                Change::Add(ty, link)
            }
            0 | 1 => {
                let (ty, value) = self.typed_value(PLAIN);
                Change::Add(ty, value)
            }
            2 => Change::Add(also_added, self.value(also_added)),
            3 => Change::Destroy,
            4 => Change::AddZeroed(self.set()),
            5 => Change::Remove(self.set()),
            choice => {
                let (ty, value) = self.typed_value(SHARED);
                if choice == 6 { Change::Add(ty, value) } else { Change::SetShared(ty, value) }
            }
        }
    }

    fn bundle(&mut self) -> Bundle<Pick> {
        bundle(self.among(KITS), self.below(256) as u32, self.pick())
    }

    fn set(&mut self) -> Set {
        if self.one_in(3) { self.among(TUPLES) } else { Set::Only(self.among(&Type::ALL)) }
    }

    fn archetype(&mut self) -> Set {
        let only = self.one_in(4).then(|| self.among(&Type::ALL));
        only.filter(|&ty| ty != Residue).map_or_else(|| self.among(TUPLES), Set::Only)
    }

    fn typed_value(&mut self, types: &[Type]) -> (Type, Value<Pick>) {
        let ty = self.among(types);
        (ty, self.value(ty))
    }

    fn value(&mut self, ty: Type) -> Value<Pick> {
        let byte = self.below(256);
        value(ty, byte as u32, pick_of(byte))
    }

    fn pick(&mut self) -> Pick {
        pick_of(self.below(256))
    }

    /// Stretches of adjacent entities, which may overlap.
    fn list(&mut self) -> Vec<Pick> {
        let stretch = |choices: &mut Self| match choices.pick() {
            Pick::Living(first) => (first..=first + choices.below(12)).map(Pick::Living).collect(),
            other => vec![other],
        };
        self.up_to(4, stretch).concat()
    }

    fn query(&mut self) -> Query {
        let descriptions = (0..self.among(&[1, 1, 2, 3])).map(|_| self.description()).collect();
        let filter =
            |choices: &mut Self| (choices.among(&[Team, CleanupTeam]), choices.below(3) as u32);
        let filters = if self.one_in(4) { self.up_to(2, filter) } else { Vec::new() };
        let query = Query { descriptions, shared_filters: filters.clone() };
        filters.into_iter().fold(query, |query, (ty, _)| requiring(ty, query))
    }

    fn description(&mut self) -> Description {
        let term = |choices: &mut Self| {
            use Clause::*;
            let types = choices.among(&[ENABLEABLE, &Type::ALL]);
            (
                choices.among(&[All, All, Any, Any, None, Disabled, Present, Absent]),
                choices.among(types),
            )
        };
        let (terms, options) = (valid_terms(self.up_to(3, term)), self.below(16));
        Description {
            terms,
            include_prefab: options & 1 != 0,
            include_disabled: options & 2 != 0,
            ignore_bits: options >= 12,
        }
    }
}

fn pick_of(byte: usize) -> Pick {
    match byte {
        0..192 => Pick::Living(byte),
        192..244 => Pick::Placeholder(byte - 192),
        244..253 => Pick::Destroyed(byte - 244),
        _ => Pick::Null,
    }
}
