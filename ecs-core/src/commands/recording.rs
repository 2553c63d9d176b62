//! A command buffer's contents: one stream for each thread that records at a time.

use ashlar_jobs::host::{Plan, RecycledVec, Segments};

use super::command::{Attachment, Operand};
use super::placeholder::{BATCH_LIMIT, BufferTag, FIRST_PARALLEL_BATCH, Placeholders};
use super::stream::{Reader, Stream};
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{Bookmark, Payload, drop_each};

/// A sort key, and a batch's number among all the batches of the buffer's jobs.
type Order = (usize, usize);

/// One thread's share of the commands of parallel jobs.
pub(super) struct CommandLane {
    pub(super) stream: Stream,
    segments: Segments<Order, Bookmark>,
    tag: BufferTag,
    /// The numbers of the running job's first batch, and of the batch that has this lane.
    first_batch: usize,
    batch: usize,
    /// The last one that this batch has set.
    sort_key: Option<usize>,
}

impl CommandLane {
    fn segments_and_len(&self) -> (&Segments<Order, Bookmark>, usize) {
        (&self.segments, self.stream.len)
    }

    #[inline]
    pub(super) fn begin_batch(&mut self, index_in_job: usize) {
        (self.batch, self.sort_key) = (self.first_batch + index_in_job, None);
        self.stream.placeholders = Placeholders::of_batches(self.tag, self.batch, 1);
    }

    #[inline]
    pub(super) fn set_sort_key(&mut self, sort_key: usize) {
        if self.sort_key.replace(sort_key) != Some(sort_key) {
            let start = self.stream.commands.bookmark();
            self.segments.begin((sort_key, self.batch), self.stream.len, start);
        }
    }
}

pub(super) struct Recording {
    pub(super) tag: BufferTag,
    /// What was not recorded in parallel.
    pub(super) serial: Stream,
    /// Empty while a parallel job has them.
    pub(super) lanes: RecycledVec<CommandLane>,
    next_batch: usize,
    pub(super) is_repeatable: bool,
    pub(super) should_playback: bool,
    pub(super) discarded: bool,
}

impl Recording {
    pub(super) fn new(is_repeatable: bool) -> Self {
        let tag = BufferTag::next();
        Self {
            tag,
            serial: Stream::new(Placeholders::of_batches(tag, 0, FIRST_PARALLEL_BATCH)),
            lanes: RecycledVec::new(),
            next_batch: FIRST_PARALLEL_BATCH,
            is_repeatable,
            should_playback: true,
            discarded: false,
        }
    }

    /// Numbers a parallel job's batches, and makes sure that there are enough lanes for it.
    pub(super) fn prepare_lanes(&mut self, plan: Plan) {
        let (tag, first_batch) = (self.tag, self.next_batch);
        assert!(
            plan.batches <= BATCH_LIMIT - first_batch,
            "the parallel jobs of one command buffer can have 16 million batches; use larger batches"
        );
        self.next_batch += plan.batches;
        self.lanes.iter_mut().for_each(|lane| lane.first_batch = first_batch);
        self.lanes.extend((self.lanes.len()..plan.lanes).map(|_| {
            let stream = Stream::new(Placeholders::of_batches(tag, 0, 0));
            let segments = Segments::with_capacity(0);
            CommandLane { stream, segments, tag, first_batch, batch: 0, sort_key: None }
        }));
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        let clone = |lane: &CommandLane| {
            let (stream, segments) = (lane.stream.try_clone()?, lane.segments.clone());
            Ok(CommandLane { stream, segments, ..*lane })
        };
        let lanes = self.lanes.iter().map(clone).collect::<Result<_>>()?;
        Ok(Self { serial: self.serial.try_clone()?, lanes, ..*self })
    }

    pub(super) fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.lanes.iter().map(|lane| &lane.stream).chain([&self.serial])
    }

    /// The number of commands.
    pub(super) fn len(&self) -> usize {
        self.streams().map(|stream| stream.len).sum()
    }

    /// Shows `visit` all commands in playing order: by sort key, then job, batch and sequence, and
    /// last those that were not parallel (ECB-6, ECB-7). Each call gets consecutive commands of one
    /// stream, their number, that stream's attachments, and its moved entities that no earlier call
    /// has taken off the front.
    pub(super) fn try_for_each_segment<E>(
        &mut self,
        mut visit: impl FnMut(Reader, usize, &mut [Attachment], &mut &[Entity]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut taken: RecycledVec<usize, 8> = self.lanes.iter().map(|_| 0).collect();
        let mut read = |stream: &mut Stream, start, len, taken: &mut usize| {
            let (commands, mut moved) = (stream.commands.entries(start), &stream.moved[*taken..]);
            visit(commands.take(len), len, &mut stream.attachments, &mut moved)?;
            *taken = stream.moved.len() - moved.len();
            Ok(())
        };
        for segment in Segments::merge(self.lanes.iter().map(CommandLane::segments_and_len)).iter()
        {
            let (stream, taken) = (&mut self.lanes[segment.lane].stream, &mut taken[segment.lane]);
            read(stream, Some(segment.start), segment.items.len(), taken)?;
        }
        let len = self.serial.len;
        read(&mut self.serial, None, len, &mut 0)
    }
}

impl Drop for Recording {
    /// Drops managed values in playing order, since their lanes depend on timing.
    fn drop(&mut self) {
        let has_value =
            |attached: &_| matches!(attached, Attachment::Bundle(own) if own.has_managed());
        if !self.streams().any(|stream| stream.attachments.iter().any(has_value)) {
            return;
        }
        let mut values = Vec::new();
        let Ok(()) = self.try_for_each_segment(|commands, _, attachments, _| {
            for (_, argument) in commands {
                if let Payload::Other(Operand::Attached(index)) = argument
                    && let Attachment::Bundle(bundle) = &mut attachments[index]
                {
                    values.extend(bundle.take_managed());
                }
            }
            Ok::<_, std::convert::Infallible>(())
        });
        drop_each(values);
    }
}
