//! Playing a command buffer.

use std::collections::BTreeMap;

use super::store::Model;
use crate::model::language::{
    Change, Clause, Id, Op, Outcome, Recording, Refusal, Reply, Targets, Value,
};
use crate::model::types::Type;

#[derive(Default)]
struct Playback {
    /// The entity of each placeholder. It is null after a `try_instantiate` that missed.
    real: BTreeMap<Id, Id>,
    created: Vec<Id>,
    /// The buffers whose elements may name later entities.
    staged: Vec<(Id, Type)>,
}

impl Model {
    pub fn record_and_play(&mut self, recording: &Recording) -> Vec<Outcome> {
        recording.commands().for_each(|(_, op)| self.create_named_archetype(op));
        (0..recording.playbacks).map(|_| self.play(recording)).collect()
    }

    fn play(&mut self, recording: &Recording) -> Outcome {
        let mut placeholders = (0..).map(Id::Placeholder);
        let with_placeholder = |(key, op): (usize, &Op)| {
            (key, op.clone(), op.creates().then(|| placeholders.next().unwrap()))
        };
        let mut commands: Vec<_> = recording.commands().map(with_placeholder).collect();
        commands.sort_by_key(|(key, ..)| *key); // ECB-6, ECB-7

        let (mut playback, mut observers_wait, mut observed) = (Playback::default(), false, Ok(()));
        let played = commands.into_iter().try_for_each(|(_, op, placeholder)| {
            self.play_command(&op, placeholder, &mut playback)?;
            self.keep_relations();
            observers_wait |= playback.staged.iter().any(|&(id, ty)| self.awaits_entities(id, ty));
            if !observers_wait {
                observed = observed.and(self.run_observers());
            }
            Ok(())
        });

        // ECB-14
        let rows = self.chunks.values_mut().flat_map(|chunk| &mut chunk.rows);
        for value in rows.flat_map(|row| row.cells.values_mut()).flat_map(|cell| &mut cell.values) {
            *value = value.rename(Id::or_stray);
        }
        played.and(observed).and(self.run_observers())?;
        Ok(Reply::Created(playback.created))
    }

    fn play_command(&mut self, op: &Op, placeholder: Option<Id>, at: &mut Playback) -> Outcome<()> {
        let mut created = Id::NULL;
        if let Some(op) = self.prepare(op, at)? {
            if let Op::Instantiate { original, .. } = op {
                let parts = self.parts_of(original);
                if at
                    .staged
                    .iter()
                    .any(|&(id, ty)| parts.contains(&id) && self.awaits_entities(id, ty))
                {
                    return Err(Refusal::UnresolvedPlaceholder);
                }
            }
            if let Reply::Created(ids) = self.attempt_whole(&op)? {
                created = ids[0];
            }
            if let Op::Fill { entity, buffer, .. } = op {
                at.staged.push((entity, buffer));
            }
        }
        if let Some(placeholder) = placeholder {
            at.real.insert(placeholder, created);
            at.created.push(created);
        }
        // ECB-5
        for &(id, ty) in &at.staged {
            let resolve =
                |value: &Value| value.rename(|id| at.real.get(&id).copied().unwrap_or(id));
            let resolved = Vec::from_iter(self.values_of(id, ty).iter().map(resolve));
            if resolved != self.values_of(id, ty) {
                self.fill(id, ty, &resolved)?;
            }
        }
        Ok(())
    }

    /// The direct call that a command stands for, or `None` if it does nothing (ECB-4, ECB-8, G12).
    fn prepare(&self, op: &Op, at: &Playback) -> Outcome<Option<Op>> {
        let (may_miss, mut op) = match op {
            Op::Try(op) => (true, *op.clone()),
            _ => (false, op.clone()),
        };
        let needed = op.needed_type();
        let is_hit = |target: &Id| {
            let id = at.real.get(target).copied().unwrap_or(*target);
            match id {
                Id::Placeholder(_) => true,
                Id::NULL if id != *target => false,
                _ if may_miss => {
                    self.is_destroyable(id) && needed.is_none_or(|ty| self.has(id, ty))
                }
                _ => true,
            }
        };
        match &mut op {
            Op::Change(Targets::List(list), _) => list.retain(is_hit),
            Op::Change(Targets::Matches(query), _) if may_miss => {
                for description in &mut query.descriptions {
                    description.terms.push((Clause::Absent, Type::Residue));
                    description.terms.extend(needed.map(|ty| (Clause::Present, ty)));
                }
            }
            op => match op.target() {
                Some(target) if !is_hit(&target) => return Ok(None),
                Some(Id::NULL) => return Err(Refusal::DeadEntity),
                _ => {}
            },
        }
        resolve(&op, &at.real).map(Some)
    }

    fn awaits_entities(&self, id: Id, buffer: Type) -> bool {
        let mut named = self.values_of(id, buffer).iter().flat_map(|value| value.entities());
        named.any(|id| matches!(id, Id::Placeholder(_)) && id != Id::STRAY)
    }
}

impl Op {
    /// The entity that a command is for, if it is for one.
    fn target(&self) -> Option<Id> {
        match *self {
            Op::Instantiate { original: id, .. }
            | Op::Change(Targets::One(id), _)
            | Op::SetEntityEnabled(id, _)
            | Op::Write(id, ..)
            | Op::Toggle(id, ..)
            | Op::Push(id, ..)
            | Op::Fill { entity: id, .. }
            | Op::Relate(id, ..)
            | Op::Unrelate(id, ..) => Some(id),
            _ => None,
        }
    }

    /// The type without which a `try_` form does nothing.
    fn needed_type(&self) -> Option<Type> {
        match *self {
            Op::Change(_, Change::SetShared(ty, _))
            | Op::Write(_, ty, _)
            | Op::Toggle(_, ty, _)
            | Op::Push(_, ty, _)
            | Op::Fill { buffer: ty, add: false, .. } => Some(ty),
            _ => None,
        }
    }
}

/// ECB-4.
fn resolve(op: &Op, real: &BTreeMap<Id, Id>) -> Outcome<Op> {
    let is_early = std::cell::Cell::new(false);
    let name = |id| {
        let id = real.get(&id).copied().unwrap_or(id);
        is_early.set(is_early.get() || matches!(id, Id::Placeholder(_)));
        id
    };
    let resolved = op.rename(name, |staged| staged);
    if is_early.get() { Err(Refusal::UnresolvedPlaceholder) } else { Ok(resolved) }
}
