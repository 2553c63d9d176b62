//! A command buffer's contents: one stream for each thread that records at a time.

use ashlar_jobs::host::RecycledVec;

use super::command::Attachment;
use super::placeholder::{BufferTag, FIRST_PARALLEL_SEGMENT, Placeholders, SEGMENT_LIMIT};
use super::stream::{Position, Reader, Stream};
use crate::error::Result;
use crate::raw::drop_each;

/// One thread's share of a parallel job's commands. Aligned, so that lanes share no cache line.
#[repr(align(128))]
pub(super) struct Lane {
    pub(super) stream: Stream,
    tag: BufferTag,
    segment: usize,
    /// Where its commands change their sort key or their segment.
    runs: RecycledVec<(Order, Position)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    sort_key: usize,
    segment: usize,
}

/// Commands of one stream that play one after another.
struct Run {
    order: Order,
    lane: usize,
    start: Position,
    len: usize,
}

impl Lane {
    #[inline]
    pub(super) fn begin_segment(&mut self, segment: usize) {
        self.segment = segment;
        self.stream.placeholders = Placeholders::of_segments(self.tag, segment, 1);
    }

    #[inline]
    pub(super) fn set_sort_key(&mut self, sort_key: usize) {
        let order = Order { sort_key, segment: self.segment };
        // A key that was given no command leaves no trace.
        if self.runs.last().is_some_and(|(_, start)| start.commands_before == self.stream.len()) {
            self.runs.pop();
        }
        if self.runs.last().is_none_or(|(last, _)| *last != order) {
            self.runs.push((order, self.stream.end()));
        }
    }

    fn runs(&self, lane: usize) -> impl Iterator<Item = Run> {
        let starts = self.runs.iter().map(|(_, start)| start.commands_before);
        let ends = starts.skip(1).chain([self.stream.len()]);
        self.runs.iter().zip(ends).map(move |(&(order, start), end)| Run {
            order,
            lane,
            start,
            len: end - start.commands_before,
        })
    }
}

pub(super) struct Recording {
    pub(super) tag: BufferTag,
    /// What was not recorded in parallel.
    pub(super) in_order: Stream,
    lanes: RecycledVec<Lane>,
    next_segment: usize,
    pub(super) is_repeatable: bool,
    pub(super) should_playback: bool,
    pub(super) discarded: bool,
}

impl Recording {
    pub(super) fn new(is_repeatable: bool) -> Self {
        let tag = BufferTag::next();
        Self {
            tag,
            in_order: Stream::new(Placeholders::of_segments(tag, 0, FIRST_PARALLEL_SEGMENT)),
            lanes: RecycledVec::new(),
            next_segment: FIRST_PARALLEL_SEGMENT,
            is_repeatable,
            should_playback: true,
            discarded: false,
        }
    }

    /// Makes room for a parallel job. Gives its first batch's segment, and its lanes.
    pub(super) fn begin_parallel(&mut self, batches: usize, lanes: usize) -> (usize, &mut [Lane]) {
        let first = self.next_segment;
        assert!(
            batches <= SEGMENT_LIMIT - first,
            "the parallel jobs of one command buffer can have 16 million batches; use larger batches"
        );
        self.next_segment += batches;
        let tag = self.tag;
        self.lanes.extend((self.lanes.len()..lanes).map(|_| {
            let stream = Stream::new(Placeholders::of_segments(tag, 0, 0));
            Lane { stream, tag, segment: 0, runs: RecycledVec::new() }
        }));
        (first, &mut self.lanes)
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        let lane = |lane: &Lane| {
            Ok(Lane { stream: lane.stream.try_clone()?, runs: lane.runs.clone(), ..*lane })
        };
        let lanes = self.lanes.iter().map(lane).collect::<Result<_>>()?;
        Ok(Self { in_order: self.in_order.try_clone()?, lanes, ..*self })
    }

    fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.lanes.iter().map(|lane| &lane.stream).chain([&self.in_order])
    }

    fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        self.streams().flat_map(|stream| stream.attachments.iter())
    }

    /// The number of commands.
    pub(super) fn len(&self) -> usize {
        self.streams().map(Stream::len).sum()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn creations(&self) -> usize {
        self.streams().map(|stream| stream.creations).sum()
    }

    /// Shows `visit` each run of commands, with its stream's attachments: by sort key, then job,
    /// batch and sequence, and last what was not parallel (ECB-6, ECB-7).
    pub(super) fn try_each_run<E>(
        &mut self,
        mut visit: impl FnMut(Reader, &mut [Attachment]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut runs = RecycledVec::<Run>::new();
        self.lanes.iter().enumerate().for_each(|(place, lane)| runs.extend(lane.runs(place)));
        // A segment lies in one lane, so its positions give the sequence.
        runs.sort_unstable_by_key(|run| (run.order, run.start.commands_before));
        let mut visit_run = |stream: &mut Stream, start, len| {
            // SAFETY: each call below gives a start that is this stream's own.
            let (commands, attachments) = unsafe { stream.read(start, len) };
            visit(commands, attachments)
        };
        for run in runs.iter() {
            visit_run(&mut self.lanes[run.lane].stream, run.start, run.len)?;
        }
        let len = self.in_order.len();
        visit_run(&mut self.in_order, Position::default(), len)
    }
}

impl Drop for Recording {
    /// Drops managed values in playing order, since their lanes depend on timing.
    fn drop(&mut self) {
        if !self.attachments().any(|attached| matches!(attached, Attachment::Managed(_, Some(_)))) {
            return;
        }
        let mut in_order = Vec::new();
        let Ok(()) = self.try_each_run::<std::convert::Infallible>(|commands, attachments| {
            let places = commands.filter_map(|(command, _)| command.managed_value());
            in_order.extend(places.map(|place| {
                std::mem::replace(&mut attachments[place], Attachment::Types(Vec::new()))
            }));
            Ok(())
        });
        drop_each(in_order);
    }
}
