//! A command buffer's contents: one stream for each thread that records at a time.

use std::mem::MaybeUninit;

use super::command::Command;
use super::placeholder::{BufferTag, FIRST_PARALLEL_SEGMENT, Placeholders, SEGMENT_LIMIT};
use crate::types::Bytes;

/// Commands, and the values that they carry.
pub(super) struct Stream {
    pub(super) commands: Vec<Command>,
    pub(super) values: Vec<MaybeUninit<u8>>,
    pub(super) placeholders: Placeholders,
}

impl Stream {
    fn new(placeholders: Placeholders) -> Self {
        Self { commands: Vec::new(), values: Vec::new(), placeholders }
    }
}

/// One thread's share of a parallel job's commands. Aligned, so that lanes share no cache line.
#[repr(align(128))]
pub(super) struct Lane {
    pub(super) stream: Stream,
    tag: BufferTag,
    segment: usize,
    runs: Vec<RunStart>,
}

/// Where a lane's commands change their sort key or their segment.
struct RunStart {
    order: (usize, usize),
    command: usize,
    value: usize,
}

/// Commands that play one after another, and their values.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub(super) commands: &'a [Command],
    pub(super) values: &'a Bytes,
}

impl Lane {
    #[inline]
    pub(super) fn begin_segment(&mut self, segment: usize) {
        self.segment = segment;
        self.stream.placeholders = Placeholders::of_segments(self.tag, segment, 1);
    }

    #[inline]
    pub(super) fn set_sort_key(&mut self, sort_key: usize) {
        let order = (sort_key, self.segment);
        let command = self.stream.commands.len();
        // A key that was given no command leaves no trace.
        self.runs.pop_if(|last| last.command == command);
        if self.runs.last().is_none_or(|last| last.order != order) {
            self.runs.push(RunStart { order, command, value: self.stream.values.len() });
        }
    }

    fn runs(&self) -> impl Iterator<Item = ((usize, usize), Run<'_>)> {
        let Stream { commands, values, .. } = &self.stream;
        let later_starts = self.runs.iter().skip(1).map(|next| (next.command, next.value));
        let ends = later_starts.chain([(commands.len(), values.len())]);
        self.runs.iter().zip(ends).map(|(start, (command, value))| {
            let run = Run {
                commands: &commands[start.command..command],
                values: &values[start.value..value],
            };
            (start.order, run)
        })
    }
}

pub(super) struct Recording {
    pub(super) tag: BufferTag,
    /// What was not recorded in parallel.
    pub(super) in_order: Stream,
    lanes: Vec<Lane>,
    next_segment: usize,
    pub(super) discarded: bool,
}

impl Recording {
    pub(super) fn new() -> Self {
        let tag = BufferTag::next();
        Self {
            tag,
            in_order: Stream::new(Placeholders::of_segments(tag, 0, FIRST_PARALLEL_SEGMENT)),
            lanes: Vec::new(),
            next_segment: FIRST_PARALLEL_SEGMENT,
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
        self.lanes.resize_with(lanes.max(self.lanes.len()), || {
            let stream = Stream::new(Placeholders::of_segments(tag, 0, 0));
            Lane { stream, tag, segment: 0, runs: Vec::new() }
        });
        (first, &mut self.lanes)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.in_order.commands.is_empty()
            && self.lanes.iter().all(|lane| lane.stream.commands.is_empty())
    }

    /// By sort key, then job, batch and sequence, and last what was not parallel (ECB-6, ECB-7).
    pub(super) fn runs_in_playing_order(&self) -> impl Iterator<Item = Run<'_>> {
        let mut runs: Vec<_> = self.lanes.iter().flat_map(Lane::runs).collect();
        // Stable, and a segment lies in one lane, so ties keep their sequence.
        runs.sort_by_key(|&(order, _)| order);
        let last = Run { commands: &self.in_order.commands, values: &self.in_order.values };
        runs.into_iter().map(|(_, run)| run).chain([last])
    }
}
