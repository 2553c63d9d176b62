//! The commands that one thread has recorded, in the order of recording.

use std::iter::Take;
use std::panic::Location;

use ashlar_jobs::host::RecycledVec;

use super::command::{Action, Argument, Attachment, Command, Operand, Target};
use super::placeholder::Placeholders;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{ByteStream, Entries, FreeIds};
use crate::storage::BundleValues;

/// Gives consecutive commands of a stream, each with its argument.
pub(super) type Reader<'a> = Take<Entries<'a, Command, Operand>>;

pub(crate) struct Stream {
    pub(super) commands: ByteStream<Command, Operand>,
    pub(super) len: usize,
    /// How many of its commands create an entity.
    pub(super) creations: usize,
    pub(super) attachments: RecycledVec<Attachment>,
    /// The [moved entity](Command::moved_entity) of each command that has one, for playback to prefetch.
    pub(super) moved: RecycledVec<Entity>,
    pub(crate) placeholders: Placeholders,
    /// The slot after that of the last real id which a creation has got. 0 if they get placeholders.
    next_slot: u32,
}

impl Stream {
    pub(super) fn new(placeholders: Placeholders) -> Self {
        let (commands, attachments, moved) =
            (ByteStream::new(), RecycledVec::new(), RecycledVec::new());
        Self { commands, len: 0, creations: 0, attachments, moved, placeholders, next_slot: 0 }
    }

    /// How many real ids its creations have got.
    #[inline]
    pub(super) fn real_ids(&self) -> usize {
        if self.next_slot > 0 { self.creations } else { 0 }
    }

    /// Playback panics if the argument or the target does not suit the action.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn push(
        &mut self,
        action: Action,
        target: Target,
        may_miss: bool,
        argument: Argument,
    ) {
        let command = Command { action, target, may_miss, recorded_at: Location::caller() };
        self.commands.push(command, argument);
        if let Some(entity) = command.moved_entity() {
            self.moved.push(entity);
        }
        self.len += 1;
    }

    /// Gives the new entity's id, which is the next of `ids` or else a placeholder.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn push_creation(
        &mut self,
        action: Action,
        may_miss: bool,
        argument: Argument,
        ids: Option<FreeIds>,
    ) -> Entity {
        let new = match ids {
            Some(ids) => self.take_id(ids),
            None => self.placeholders.take(),
        };
        self.creations += 1;
        self.push(action, Target::New(new), may_miss, argument);
        new
    }

    #[inline(never)]
    fn take_id(&mut self, ids: FreeIds) -> Entity {
        let id = ids.first_from(self.next_slot);
        self.next_slot = id.index + 1;
        id
    }

    /// The argument that stands for these values.
    #[inline]
    pub(crate) fn attach_bundle(&mut self, values: BundleValues) -> Argument<'static> {
        Argument::attached(self.attach(Attachment::Bundle(values)))
    }

    /// Gives the attachment's index.
    pub(crate) fn attach(&mut self, attachment: Attachment) -> u32 {
        let index = u32::try_from(self.attachments.len());
        self.attachments.push(attachment);
        index.expect("a thread can record at most 2^32 lists, queries and managed values")
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        let attachments = self.attachments.iter().map(Attachment::try_clone);
        Ok(Self {
            commands: self.commands.clone(),
            attachments: attachments.collect::<Result<_>>()?,
            moved: self.moved.clone(),
            placeholders: self.placeholders.clone(),
            ..*self
        })
    }
}
