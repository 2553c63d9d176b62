//! Making the records of waiting commands, and finding the handles that they hold.

use super::records::CommandRecord;
use super::writer::Writer;
use crate::commands::{
    Action, Argument, Attachment, Command, EntityCommandBuffer, Operand, Part, Target, parts,
};
use crate::error::Result;
use crate::raw::Payload;
use crate::remapping::IdMapping;
use crate::schema::state::{Codecs, HandleCollector, State};
use crate::schema::value::Value;
use crate::systems::Body;

impl EntityCommandBuffer {
    /// Shows the collector the queries and the managed values of the waiting commands.
    pub(super) fn visit_handles(
        &self,
        collector: &mut HandleCollector,
        codecs: &Codecs,
    ) -> Result<()> {
        self.try_for_each_waiting(|command, argument, attachments| {
            if let Target::Many(index) = command.target
                && let Attachment::Query(query) = &attachments[index as usize]
            {
                collector.holder("a waiting command", |collector| collector.handle(query))?;
            }
            for part in parts(argument, attachments) {
                if let Part::Managed(key, value) = part
                    && !key.is_local
                {
                    let codec = codecs.of(key)?;
                    collector
                        .holder(&key.name(), |collector| codec.visit_handles(value, collector))?;
                }
            }
            Ok(())
        })
    }
}

impl Writer<'_> {
    /// The commands of each buffer that waits at a system, and has any.
    pub(crate) fn waiting(&mut self, body: &Body) -> Result<Vec<Vec<CommandRecord>>> {
        let mut waiting = Vec::new();
        for buffer in body.waiting_buffers() {
            // Placeholders come first, since elements may name a later creation (ECB-5).
            buffer.try_for_each_waiting(|command, _, _| {
                if let Target::New(placeholder) = command.target {
                    let earlier = self.ids.placeholders.len() as u32;
                    self.ids.placeholders.insert(placeholder, earlier);
                }
                Ok(())
            })?;
            let mut records = Vec::new();
            buffer.try_for_each_waiting(|command, argument, attachments| {
                self.command(command, argument, attachments).map(|record| records.push(record))
            })?;
            self.ids.placeholders.clear();
            waiting.extend((!records.is_empty()).then_some(records));
        }
        Ok(waiting)
    }

    fn command(
        &mut self,
        Command { action, target, may_miss, .. }: Command,
        argument: Argument,
        attachments: &[Attachment],
    ) -> Result<CommandRecord> {
        let (mut entity, mut entities, mut archetype, mut query) = (None, None, None, None);
        match (target, argument) {
            (Target::One(one), _) | (_, Payload::Other(Operand::Original(one))) => {
                entity = Some(self.ids.entity(one))
            }
            (_, Payload::Other(Operand::Archetype(own))) => {
                archetype = Some(self.ids.archetype(own))
            }
            (Target::Many(index), _) => match &attachments[index as usize] {
                Attachment::Entities(all) => {
                    entities = Some(all.iter().map(|&one| self.ids.entity(one)).collect())
                }
                Attachment::Query(own) => query = Some(own.to_state()),
                _ => unreachable!("the targets are a list or a query"),
            },
            (Target::New(_), _) => {}
        }
        let parts = parts(argument, attachments).into_iter().map(|part| self.part(action, part));
        let parts = parts.collect::<Result<_>>()?;
        Ok(CommandRecord { verb: action, may_miss, entity, entities, archetype, query, parts })
    }

    /// The type's name, and its value if the command carries one.
    fn part(&mut self, action: Action, part: Part) -> Result<(String, Option<Value>)> {
        let key = part.key();
        if self.world.store.types().find(key).is_none() {
            self.unmet_types.insert(key.name(), key);
        }
        let descriptor = self.descriptors.entry(key.identity()).or_insert_with(|| key.describe());
        let mut value = match part {
            Part::Type(_) => return Ok((key.name(), None)),
            _ if key.is_local => {
                if self.can_be_loaded.is_ok() {
                    self.can_be_loaded = descriptor.check_blank_value();
                }
                Value::UNIT
            }
            Part::Managed(_, value) => self.world.codecs.of(key)?.encode(value)?,
            Part::Values(values) => {
                if action.fills_buffer(key) {
                    Value::List(
                        values.iter().map(|element| Value::of(element, descriptor)).collect(),
                    )
                } else {
                    Value::of(values, descriptor)
                }
            }
        };
        value.map_ids(&mut self.ids);
        Ok((key.name(), Some(value)))
    }
}
