//! A command buffer's commands as plain values, for saves, and a buffer from such a list.
//!
//! `playback` relies on this module, as on the writers, to pair each action with valid values.

use std::any::Any;

use ashlar_jobs::JobError;
use ashlar_macros::Field;

use super::buffer::EntityCommandBuffer;
use super::command::{Action, Attachment, Command, Elements, ListedTypes};
use super::stream::Stream;
use crate::error::Result;
use crate::id::{Entity, EntityArchetype};
use crate::map::Map;
use crate::query::EntityQuery;
use crate::raw::ErasedSlice;
use crate::raw::{Boxed, Bytes, Descriptor, Identity, Shape, TypeKey};
use crate::schema::state::{Codecs, HandleCollector};
use crate::schema::value::Malformed;

/// What a command does. The names are part of the save format.
#[derive(Field, Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verb {
    Destroy,
    CreateOf,
    Create,
    Instantiate,
    AddZeroed,
    Add,
    Remove,
    AddShared,
    SetShared,
    Set,
    Append,
    Enable,
    Disable,
    EnableEntity,
    DisableEntity,
    AddBuffer,
    SetBuffer,
}

impl Verb {
    pub(crate) fn creates(self) -> bool {
        matches!(self, Self::CreateOf | Self::Create | Self::Instantiate)
    }
}

/// `M` is how a managed value is held.
pub(crate) struct ListedCommand<M> {
    pub(crate) verb: Verb,
    pub(crate) subject: Subject,
    /// The types that it names, each with what it carries of that type.
    pub(crate) parts: Vec<(&'static TypeKey, Carried<M>)>,
}

/// What a command changes, or what it creates from.
pub(crate) enum Subject {
    Nothing,
    Entity(Entity),
    Entities(Vec<Entity>),
    Query(EntityQuery),
    Archetype(EntityArchetype),
}

pub(crate) enum Carried<M> {
    Nothing,
    /// One value, or a buffer's elements.
    Packed(Vec<u8>),
    Managed(M),
}

/// Describing a type takes time, and a world need not have met those that commands name.
#[derive(Default)]
pub(crate) struct Descriptors(Map<Identity, Descriptor>);

impl Descriptors {
    pub(crate) fn of(&mut self, key: &TypeKey) -> &Descriptor {
        self.0.entry(key.identity()).or_insert_with(|| key.describe())
    }
}

impl EntityCommandBuffer {
    /// The commands that a playback would play, in that order, each creation with its placeholder.
    pub(crate) fn list<M>(
        &self,
        descriptors: &mut Descriptors,
        mut convert: impl FnMut(&'static TypeKey, &dyn Any) -> Result<M>,
    ) -> Result<Vec<(ListedCommand<M>, Option<Entity>)>> {
        let mut listed = Vec::new();
        self.each_waiting(|command, value, attachments| {
            // SAFETY: the value and the attachments are the command's own.
            let one = unsafe { list_one(command, value, attachments, descriptors, &mut convert)? };
            listed.push((one, command.action.creates().then_some(command.target)));
            Ok(())
        })
        .map(|()| listed)
    }

    /// Shows the collector the queries and the managed values of the same commands.
    pub(crate) fn visit_handles(
        &self,
        collector: &mut HandleCollector,
        codecs: &Codecs,
    ) -> Result<()> {
        self.each_waiting(|command, _, attachments| {
            match attachments.get(command.attachment as usize) {
                Some(Attachment::Query(query)) => {
                    collector.holder("a waiting command", |collector| collector.handle(query))?;
                }
                Some(Attachment::Managed(key, Some(value))) if !key.is_local => {
                    let codec = codecs.of(key)?;
                    collector.holder(&key.name(), |collector| {
                        codec.visit_handles(&**value, collector)
                    })?;
                }
                _ => {}
            }
            Ok(())
        })
    }

    fn each_waiting(
        &self,
        mut visit: impl FnMut(Command, &Bytes, &[Attachment]) -> Result<()>,
    ) -> Result<()> {
        let mut recording = match self.recording.write() {
            Err(JobError::Disposed { .. }) => return Ok(()),
            recording => recording?,
        };
        if self.played.get() || recording.discarded || !recording.should_playback {
            return Ok(());
        }
        recording.try_each_run(|mut commands, attachments| {
            commands.try_for_each(|(command, value)| visit(command, value, attachments))
        })
    }

    /// The placeholder that this buffer's owner gets for its creation after `earlier` ones.
    pub(crate) fn placeholder_after(&self, earlier: u32) -> Entity {
        self.recording.read().expect("the buffer is new").tag.placeholder(earlier.into())
    }

    /// Records a command as the buffer's owner, if its parts suit its verb.
    pub(crate) fn record_listed(
        &self,
        command: ListedCommand<Boxed>,
        descriptors: &mut Descriptors,
    ) -> Result<(), Malformed> {
        record(
            &mut self.recording.write().expect("the buffer is new").in_order,
            command,
            descriptors,
        )
    }
}

/// # Safety
/// `value` and `attachments` are what was recorded with `command`.
unsafe fn list_one<M>(
    command: Command,
    value: &Bytes,
    attachments: &[Attachment],
    descriptors: &mut Descriptors,
    convert: &mut impl FnMut(&'static TypeKey, &dyn Any) -> Result<M>,
) -> Result<ListedCommand<M>> {
    let mut packed = |key: &'static TypeKey, bytes: &Bytes| {
        let mut packed = Vec::new();
        // SAFETY: each use below gives the bytes that were recorded as values of the key's type.
        unsafe { ErasedSlice::at(key, bytes.as_ptr().cast(), bytes.len()) }
            .pack(descriptors.of(key), &mut packed);
        (key, Carried::Packed(packed))
    };
    let bare =
        |keys: &[&'static TypeKey]| Vec::from_iter(keys.iter().map(|&key| (key, Carried::Nothing)));
    let attached = attachments.get(command.attachment as usize);
    let mut managed = |key| match attached {
        Some(Attachment::Managed(_, Some(value))) => {
            convert(key, &**value).map(|value| vec![(key, Carried::Managed(value))])
        }
        _ => unreachable!("a buffer that was not played has its values"),
    };
    let elements = || match attached {
        Some(Attachment::Elements(elements)) => elements.bytes(),
        _ => unreachable!("elements were attached"),
    };
    let (verb, parts) = match command.action {
        Action::CreateOf(_) => (Verb::CreateOf, vec![]),
        Action::CreateWith(bundle) => {
            let parts = (bundle.parts)().into_iter();
            (
                Verb::Create,
                parts
                    .map(|part| packed(part.key, &value[part.offset..][..part.key.size]))
                    .collect(),
            )
        }
        Action::CreateListed(types) => (
            Verb::Create,
            types.values_in(attachments, value).map(|(key, value)| packed(key, value)).collect(),
        ),
        Action::Instantiate(_) => (Verb::Instantiate, vec![]),
        Action::Destroy => (Verb::Destroy, vec![]),
        Action::AddZeroed(types) => (Verb::AddZeroed, bare(&(types.all)())),
        Action::AddListed(types) => (Verb::AddZeroed, bare(types.keys_in(attachments))),
        Action::Remove(types) => (Verb::Remove, bare(&(types.all)())),
        Action::RemoveListed(types) => (Verb::Remove, bare(types.keys_in(attachments))),
        Action::AddValue(key) => (Verb::Add, vec![packed(key, value)]),
        Action::AddShared(key) => (Verb::AddShared, vec![packed(key, value)]),
        Action::SetShared(key) => (Verb::SetShared, vec![packed(key, value)]),
        Action::SetValue(key) => (Verb::Set, vec![packed(key, value)]),
        Action::AppendElement(key) => (Verb::Append, vec![packed(key, value)]),
        Action::EnableComponent(key) => (Verb::Enable, bare(&[key])),
        Action::DisableComponent(key) => (Verb::Disable, bare(&[key])),
        Action::EnableEntity => (Verb::EnableEntity, vec![]),
        Action::DisableEntity => (Verb::DisableEntity, vec![]),
        Action::AddManaged(key) => (Verb::Add, managed(key)?),
        Action::SetManaged(key) => (Verb::Set, managed(key)?),
        Action::AddBuffer(key) => (Verb::AddBuffer, vec![packed(key, elements())]),
        Action::SetBuffer(key) => (Verb::SetBuffer, vec![packed(key, elements())]),
    };
    let subject = match (command.action, attached) {
        (Action::CreateOf(archetype), _) => Subject::Archetype(archetype),
        (Action::CreateWith(_) | Action::CreateListed(_), _) => Subject::Nothing,
        (Action::Instantiate(original), _) => Subject::Entity(original),
        (_, Some(Attachment::Entities(entities))) => Subject::Entities(entities.to_vec()),
        (_, Some(Attachment::Query(query))) => Subject::Query(query.clone()),
        _ => Subject::Entity(command.target),
    };
    Ok(ListedCommand { verb, subject, parts })
}

fn record(
    stream: &mut Stream,
    ListedCommand { verb, subject, mut parts }: ListedCommand<Boxed>,
    descriptors: &mut Descriptors,
) -> Result<(), Malformed> {
    const UNSUITED: Malformed = Malformed("a command does not suit its types");
    let keys: Vec<_> = parts.iter().map(|&(key, _)| key).collect();
    let (mut value, mut shapes) = (Vec::new(), Vec::new());
    for (key, carried) in &parts {
        let descriptor = descriptors.of(key);
        if let Carried::Packed(packed) = carried {
            let is_list = matches!(verb, Verb::AddBuffer | Verb::SetBuffer);
            let count = if is_list { packed.len() / descriptor.packing.size.max(1) } else { 1 };
            value.extend_from_slice(
                crate::raw::ErasedVec::unpack(descriptor, packed, count)?.as_slice().bytes(),
            );
            shapes.push(descriptor.shape);
        }
    }
    let is_plain = |shape: &Shape| matches!(shape, Shape::Tag | Shape::Value);
    let are_plain = shapes.len() == keys.len() && shapes.iter().all(is_plain);
    let mut attach = |keys| ListedTypes(stream.attach(Attachment::Types(keys)) as usize);
    let mut attachment = None;
    let action = match (verb, &subject, &*keys, &*shapes) {
        (Verb::CreateOf, &Subject::Archetype(archetype), [], _) => Action::CreateOf(archetype),
        (Verb::Instantiate, &Subject::Entity(original), [], _) => Action::Instantiate(original),
        (Verb::Create, Subject::Nothing, ..) if are_plain => Action::CreateListed(attach(keys)),
        (_, Subject::Nothing | Subject::Archetype(_), ..) => return Err(UNSUITED),

        (Verb::Destroy, _, [], _) => Action::Destroy,
        (Verb::AddZeroed, _, _, []) => Action::AddListed(attach(keys)),
        (Verb::Remove, _, _, []) => Action::RemoveListed(attach(keys)),
        (Verb::Add, _, &[key], _) if are_plain => Action::AddValue(key),
        (Verb::AddShared, _, &[key], [Shape::Shared]) => Action::AddShared(key),
        (Verb::SetShared, _, &[key], [Shape::Shared]) => Action::SetShared(key),
        (_, Subject::Entities(_) | Subject::Query(_), ..) => return Err(UNSUITED),

        (Verb::Set, _, &[key], _) if are_plain => Action::SetValue(key),
        (Verb::Append, _, &[key], [Shape::Buffer { .. }]) => Action::AppendElement(key),
        (Verb::Enable, _, &[key], []) => Action::EnableComponent(key),
        (Verb::Disable, _, &[key], []) => Action::DisableComponent(key),
        (Verb::EnableEntity, _, [], _) => Action::EnableEntity,
        (Verb::DisableEntity, _, [], _) => Action::DisableEntity,
        (Verb::AddBuffer | Verb::SetBuffer, _, &[key], [Shape::Buffer { .. }]) => {
            attachment = Some(Attachment::Elements(Elements::new(value.drain(..).collect())));
            if verb == Verb::AddBuffer { Action::AddBuffer(key) } else { Action::SetBuffer(key) }
        }
        (Verb::Add | Verb::Set, _, &[key], [])
            if let Some((_, Carried::Managed(managed))) = parts.pop()
                && (*managed).type_id() == key.id
                && descriptors.of(key).shape == Shape::Managed =>
        {
            attachment = Some(Attachment::Managed(key, Some(managed)));
            if verb == Verb::Add { Action::AddManaged(key) } else { Action::SetManaged(key) }
        }
        _ => return Err(UNSUITED),
    };
    let (target, attachment) = match subject {
        _ if action.creates() => (stream.next_placeholder(), None),
        Subject::Entities(entities) => {
            (Entity::NULL, Some(Attachment::Entities(entities.into_iter().collect())))
        }
        Subject::Query(query) => (Entity::NULL, Some(Attachment::Query(query))),
        Subject::Entity(entity) => (entity, attachment),
        Subject::Nothing | Subject::Archetype(_) => unreachable!("those create"),
    };
    let place = attachment.map_or(Command::NO_ATTACHMENT, |attachment| stream.attach(attachment));
    stream.push(action, target, &value, place);
    Ok(())
}
