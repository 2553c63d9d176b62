//! What one thread has recorded: each command, followed by the bytes of its value.
//!
//! A stream is a chain of recycled blocks, so it never copies what it holds in order to grow.
//! A command and its value lie in one block, and only `push` writes there.

use std::mem::MaybeUninit;
use std::panic::Location;

use ashlar_jobs::host::RecycledVec;

use super::command::{Action, Attachment, Command};
use super::placeholder::Placeholders;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{Bytes, bytes_of};

const FIRST_BLOCK: usize = 1 << 10;
const LARGEST_BLOCK: usize = 1 << 20;

type Block = RecycledVec<MaybeUninit<u8>>;

pub(super) struct Stream {
    filled: RecycledVec<Block>,
    current: Block,
    len: usize,
    /// How many of its commands create.
    pub(super) creations: usize,
    pub(super) attachments: RecycledVec<Attachment>,
    pub(super) placeholders: Placeholders,
}

/// A place between two commands of a stream.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub(super) commands_before: usize,
    block: usize,
    offset: usize,
}

impl Stream {
    pub(super) fn new(placeholders: Placeholders) -> Self {
        let (filled, current, attachments) = Default::default();
        Self { filled, current, len: 0, creations: 0, attachments, placeholders }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn end(&self) -> Position {
        let (block, offset) = (self.filled.len(), self.current.len());
        Position { commands_before: self.len, block, offset }
    }

    /// The placeholder for the creation that is pushed next.
    #[inline]
    pub(super) fn next_placeholder(&mut self) -> Entity {
        self.creations += 1;
        self.placeholders.take()
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn push(&mut self, action: Action, target: Entity, value: &Bytes, attachment: u32) {
        let value_size =
            u32::try_from(value.len()).expect("a recorded value is smaller than 4 GiB");
        let command =
            Command { action, target, recorded_at: Location::caller(), value_size, attachment };
        let size = size_of::<Command>() + value.len();
        if size > self.current.capacity() - self.current.len() {
            self.begin_block(size);
        }
        self.current.extend_from_slice(bytes_of(&command));
        self.current.extend_from_slice(value);
        self.len += 1;
    }

    /// Gives the attachment's place.
    pub(super) fn attach(&mut self, attachment: Attachment) -> u32 {
        let place = u32::try_from(self.attachments.len()).unwrap_or(Command::NO_ATTACHMENT);
        assert!(place != Command::NO_ATTACHMENT, "a stream has fewer than 2^32 attachments");
        self.attachments.push(attachment);
        place
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            filled: self.filled.iter().map(copy_of).collect(),
            current: copy_of(&self.current),
            attachments: self
                .attachments
                .iter()
                .map(Attachment::try_clone)
                .collect::<Result<_>>()?,
            placeholders: self.placeholders.clone(),
            ..*self
        })
    }

    #[cold]
    fn begin_block(&mut self, needed: usize) {
        let size = (4 * self.current.capacity()).clamp(FIRST_BLOCK, LARGEST_BLOCK).max(needed);
        let filled = std::mem::replace(&mut self.current, Block::with_capacity(size));
        if !filled.is_empty() {
            self.filled.push(filled);
        }
    }

    /// `count` commands from `start` on, and the stream's attachments.
    ///
    /// # Safety
    /// `start` is the default, or what this stream's `end` gave.
    pub(super) unsafe fn read(
        &mut self,
        start: Position,
        count: usize,
    ) -> (Reader<'_>, &mut [Attachment]) {
        let mut blocks = self.filled[start.block..].iter().chain([&self.current]);
        let rest = &blocks.next().expect("there is the current block")[start.offset..];
        (Reader { rest, blocks, left: count }, &mut self.attachments)
    }
}

fn copy_of(block: &Block) -> Block {
    let mut copy = Block::new();
    copy.extend_from_slice(block);
    copy
}

/// Gives commands with their values.
#[derive(Clone)]
pub(super) struct Reader<'a> {
    /// It is empty, or begins with a command.
    rest: &'a Bytes,
    blocks: std::iter::Chain<std::slice::Iter<'a, Block>, std::array::IntoIter<&'a Block, 1>>,
    left: usize,
}

impl Reader<'_> {
    /// How many commands it has yet to give.
    pub(super) fn left(&self) -> usize {
        self.left
    }
}

impl<'a> Iterator for Reader<'a> {
    type Item = (Command, &'a Bytes);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        if self.rest.is_empty() {
            self.rest = self.blocks.next()?;
        }
        let command = self.rest.split_off(..size_of::<Command>())?;
        // SAFETY: `push` copied a command to here, though not aligned.
        let command = unsafe { command.as_ptr().cast::<Command>().read_unaligned() };
        Some((command, self.rest.split_off(..command.value_size as usize)?))
    }
}
