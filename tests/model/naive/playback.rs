//! Playing a command buffer.

use std::collections::BTreeMap;

use super::store::Model;
use crate::model::language::{Id, Op, Outcome, Recording, Refusal, Reply, Targets, Value};
use crate::model::types::Type;

impl Model {
    pub fn record_and_play(&mut self, recording: &Recording) -> Vec<Outcome> {
        recording.commands().for_each(|(_, op)| self.create_named_archetype(op));
        let outcomes = (0..recording.playbacks).map(|_| self.play(recording)).collect();
        let rows = self.chunks.values_mut().flat_map(|chunk| &mut chunk.rows);
        for value in rows.flat_map(|row| row.cells.values_mut()).flat_map(|cell| &mut cell.values) {
            *value = value.rename(|id| if let Id::Placeholder(_) = id { Id::STRAY } else { id });
        }
        outcomes
    }

    fn play(&mut self, recording: &Recording) -> Outcome {
        let mut placeholders = (0..).map(Id::Placeholder);
        let with_placeholder = |(key, op): (usize, &Op)| {
            (key, op.clone(), op.creates().then(|| placeholders.next().unwrap()))
        };
        let mut commands: Vec<_> = recording.commands().map(with_placeholder).collect();
        commands.sort_by_key(|(key, ..)| *key); // ECB-6, ECB-7

        let (mut real, mut created, mut staged) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (_, op, placeholder) in commands {
            if targets_null(&op) {
                return Err(Refusal::DeadEntity);
            }
            let op = resolve(&op, &real)?;
            if let Op::Instantiate { original, .. } = op
                && self.parts_of(original).iter().any(|&part| self.awaits_entities(part, &staged))
            {
                return Err(Refusal::UnresolvedPlaceholder);
            }
            if let Reply::Created(ids) = self.apply(&op)? {
                real.insert(placeholder.unwrap(), ids[0]);
                created.push(ids[0]);
            }
            if let Op::Fill { entity, buffer, .. } = op {
                staged.push((entity, buffer));
            }
            // ECB-5
            for &(entity, buffer) in &staged {
                let values =
                    self.cell_mut(entity, buffer).into_iter().flat_map(|cell| &mut cell.values);
                values.for_each(|value| {
                    *value = value.rename(|id| real.get(&id).copied().unwrap_or(id))
                });
            }
        }
        Ok(Reply::Created(created))
    }

    fn awaits_entities(&mut self, id: Id, staged: &[(Id, Type)]) -> bool {
        let is_placeholder = |value: &Value| matches!(value, Value::Entity(Id::Placeholder(_)));
        staged.iter().filter(|(entity, _)| *entity == id).any(|&(_, buffer)| {
            self.cell_mut(id, buffer).into_iter().any(|cell| cell.values.iter().any(is_placeholder))
        })
    }
}

/// ECB-8.
fn targets_null(op: &Op) -> bool {
    matches!(
        op,
        Op::Change(Targets::One(Id::NULL), _) | Op::Write(Id::NULL, ..) | Op::Push(Id::NULL, ..)
    )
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
