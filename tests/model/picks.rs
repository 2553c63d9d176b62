//! Naming entities so that a step keeps a meaning when shrinking removes the steps before it.

use crate::model::language::{Id, Op, Recording};
use crate::model::naive::Model;
use crate::model::types::Type;

/// Each number is taken modulo how many there are to choose from.
#[derive(Clone, Copy, Debug)]
pub enum Pick {
    /// By iteration order, so that consecutive numbers are adjacent rows.
    Living(usize),
    /// A living entity that has the type which the operation needs, so that most calls succeed.
    Having(Type, usize),
    /// A target of the source that `Having` picks with the same type and number.
    TargetOf(Type, usize),
    Destroyed(usize),
    Null,
    /// One of the script's own. Where there is none, a living entity.
    Placeholder(usize),
    /// The script's last placeholder.
    Newest,
}

fn nth(ids: &[Id], number: usize) -> Option<Id> {
    number.checked_rem(ids.len()).map(|place| ids[place])
}

impl Pick {
    /// Another of the same kind, so that one pick can fill a value with several entities.
    pub fn after(self, steps: usize) -> Self {
        match self {
            Self::Living(number) => Self::Living(number + steps),
            Self::Placeholder(number) => Self::Placeholder(number + steps),
            _ if steps == 0 => self,
            _ => Self::Living(steps),
        }
    }

    fn resolve(self, model: &Model, placeholders: &[Id]) -> Id {
        let living = |ty: Option<_>, number| {
            let chunks =
                model.chunks().filter(|chunk| ty.is_none_or(|ty| chunk.label.types.contains(&ty)));
            nth(&Vec::from_iter(chunks.flat_map(|chunk| &chunk.rows).map(|row| row.id)), number)
        };
        let picked = match self {
            Self::Living(number) => living(None, number),
            Self::Having(ty, number) => living(Some(ty), number).or_else(|| living(None, number)),
            Self::TargetOf(ty, number) => living(Some(ty), number).and_then(|source| {
                let links = model.values_of(source, ty).iter();
                let targets = links.flat_map(|link| link.entities()).filter(|&id| id != Id::STRAY);
                nth(&Vec::from_iter(targets), number)
            }),
            Self::Destroyed(number) => nth(&model.destroyed(), number),
            Self::Null => None,
            Self::Newest => placeholders.last().copied(),
            Self::Placeholder(number) => nth(placeholders, number).or_else(|| living(None, number)),
        };
        picked.unwrap_or(Id::NULL)
    }
}

pub fn resolve_op(model: &Model, op: &Op<Pick>) -> Op {
    op.rename(|pick| pick.resolve(model, &[]), |pick| pick.resolve(model, &[]))
}

pub fn resolve_recording(model: &Model, recording: &Recording<Pick>) -> Recording {
    let mut numbers = (0..).map(Id::Placeholder);
    let mut resolve_script = |script: Vec<&Op<Pick>>| {
        let all: Vec<_> =
            numbers.by_ref().take(script.iter().filter(|op| op.creates()).count()).collect();
        let mut made = 0;
        let resolve = |op: &Op<Pick>| {
            let earlier = &all[..made];
            made += usize::from(op.creates());
            op.rename(|pick| pick.resolve(model, earlier), |pick| pick.resolve(model, &all))
        };
        Vec::from_iter(script.into_iter().map(resolve))
    };
    let parallel = recording.parallel.iter().map(|script| {
        let (keys, ops): (Vec<usize>, _) = script.iter().map(|(key, op)| (*key, op)).unzip();
        keys.into_iter().zip(resolve_script(ops)).collect()
    });
    let parallel = parallel.collect();
    let serial = resolve_script(recording.serial.iter().collect());
    Recording { parallel, serial, playbacks: recording.playbacks }
}
