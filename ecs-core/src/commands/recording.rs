//! A command buffer's contents: one stream for each thread that records at a time.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::command::{Attachment, Command};
use super::placeholder::{BufferTag, FIRST_PARALLEL_SEGMENT, Placeholders, SEGMENT_LIMIT};
use crate::types::Bytes;

/// Commands, and the values that they carry.
pub(super) struct Stream {
    pub(super) commands: Vec<Command>,
    pub(super) values: Vec<MaybeUninit<u8>>,
    pub(super) attachments: Vec<Attachment>,
    pub(super) placeholders: Placeholders,
}

impl Stream {
    fn new(placeholders: Placeholders) -> Self {
        Self { commands: Vec::new(), values: Vec::new(), attachments: Vec::new(), placeholders }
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

/// Commands of one stream that play one after another.
pub(super) struct Run {
    order: (usize, usize),
    /// `None` for the stream that is not parallel.
    lane: Option<usize>,
    commands: Range<usize>,
    first_value: usize,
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

    fn runs(&self, lane: usize) -> impl Iterator<Item = Run> {
        let ends =
            self.runs.iter().skip(1).map(|next| next.command).chain([self.stream.commands.len()]);
        self.runs.iter().zip(ends).map(move |(start, end)| Run {
            order: start.order,
            lane: Some(lane),
            commands: start.command..end,
            first_value: start.value,
        })
    }
}

pub(super) struct Recording {
    pub(super) tag: BufferTag,
    /// What was not recorded in parallel.
    pub(super) in_order: Stream,
    lanes: Vec<Lane>,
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
            lanes: Vec::new(),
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
    pub(super) fn runs_in_playing_order(&self) -> Vec<Run> {
        let mut runs: Vec<_> =
            self.lanes.iter().enumerate().flat_map(|(place, lane)| lane.runs(place)).collect();
        // Stable, and a segment lies in one lane, so ties keep their sequence.
        runs.sort_by_key(|run| run.order);
        let commands = 0..self.in_order.commands.len();
        runs.push(Run { order: (usize::MAX, usize::MAX), lane: None, commands, first_value: 0 });
        runs
    }

    /// The run's commands, the bytes that begin with its values, and its stream's attachments.
    pub(super) fn open_run(&mut self, run: &Run) -> (&[Command], &Bytes, &mut [Attachment]) {
        let stream = run.lane.map_or(&mut self.in_order, |lane| &mut self.lanes[lane].stream);
        (
            &stream.commands[run.commands.clone()],
            &stream.values[run.first_value..],
            &mut stream.attachments,
        )
    }
}

impl Drop for Recording {
    /// Drops managed values in playing order, since their lanes depend on timing.
    fn drop(&mut self) {
        if self.lanes.iter().all(|lane| lane.stream.attachments.is_empty()) {
            return;
        }
        let mut in_order = Vec::new();
        for run in self.runs_in_playing_order() {
            let (commands, _, attachments) = self.open_run(&run);
            let places = commands.iter().filter_map(|command| command.action.managed_value());
            in_order.extend(places.map(|place| {
                std::mem::replace(&mut attachments[place], Attachment::Managed(None))
            }));
        }
    }
}
