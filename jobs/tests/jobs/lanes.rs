//! What safe code builds its own tickets from: lanes, segments and wrappers.

#![forbid(unsafe_code)]

use ashlar_jobs::host::{Lane, LaneMut, Lanes, OnFailure, Plan, Segments, wrapper_ticket};
use ashlar_jobs::{Batch, JobError, NativeBox, Scheduler};

use crate::common::{at_each_worker_count, only_panic};

/// One thread's part of a sum. A failed job sets the sum to `None`.
struct Subtotal(usize);

impl Lane for Subtotal {
    type Container = Option<usize>;
    type View<'job> = LaneMut<'job, Self>;

    fn split(_: &mut Option<usize>, plan: Plan) -> impl Iterator<Item = Self> {
        (0..plan.lanes).map(|_| Self(0))
    }

    fn open<'job>(lane: LaneMut<'job, Self>, _: &Batch) -> LaneMut<'job, Self> {
        lane
    }

    fn merge(sum: &mut Option<usize>, lanes: impl Iterator<Item = Self>, succeeded: bool) {
        *sum = succeeded.then(|| lanes.map(|lane| lane.0).sum());
    }
}

wrapper_ticket! {
    struct Sum {
        ticket: Lanes<Subtotal>,
        is_allowed: bool,
    }
    type View<'job> = LaneMut<'job, Subtotal>;
    open = Sum::view;
    check = Sum::check => JobError;
}

impl Sum {
    fn of(sum: &NativeBox<Option<usize>>, is_allowed: bool) -> Self {
        Self { ticket: Lanes::new(sum.read_write()), is_allowed }
    }

    fn view<'job>(&self, lane: LaneMut<'job, Subtotal>) -> LaneMut<'job, Subtotal> {
        lane
    }

    fn check(&self) -> Result<(), JobError> {
        if self.is_allowed { Ok(()) } else { Err(JobError::AlreadyRecording) }
    }
}

#[test]
fn every_lane_is_merged_under_a_claim_for_writing() {
    at_each_worker_count(|scheduler| {
        let sum = NativeBox::new(None);
        let job = scheduler.job(Sum::of(&sum, true));
        let adding = job.schedule_parallel(1000, 7, |subtotal, i| subtotal.0 += i).unwrap();
        assert_refused!(sum.read(), HeldByJob);
        adding.complete().unwrap();
        assert_eq!(*sum.read().unwrap(), Some(499_500));
    });
}

#[test]
fn a_wrapper_that_refuses_claims_nothing() {
    let sum = NativeBox::new(Some(1));
    let refused = Scheduler::default().job(Sum::of(&sum, false)).schedule(|_| {});
    assert_refused!(refused, AlreadyRecording);
    assert_eq!(*sum.write().unwrap(), Some(1));
}

#[test]
fn h20_only_the_tickets_of_a_panicked_or_skipped_job_hear_of_a_failure() {
    at_each_worker_count(|scheduler| {
        let (marks, sum) = ([false; 3].map(NativeBox::new), NativeBox::new(Some(1)));
        let [fine, panicked, skipped] =
            marks.each_ref().map(|mark| OnFailure::new(mark.read_write(), |mark| *mark = true));
        let first = scheduler.job(fine).schedule(|_| {}).unwrap();
        let second = scheduler.job(panicked).after(&first).schedule(|_| panic!("lost")).unwrap();
        let third = scheduler.job((skipped, Sum::of(&sum, true))).after(&second).schedule(|_| {});
        only_panic(third.unwrap().complete());
        assert_eq!(marks.map(|mark| *mark.read().unwrap()), [false, true, true]);
        assert_eq!(*sum.read().unwrap(), None);
    });
}

#[test]
fn segments_merge_by_key_and_then_in_the_order_written() {
    let lane = |starts: &[(char, usize)]| {
        let mut segments = Segments::with_capacity(0);
        starts.iter().for_each(|&(key, len)| segments.begin(key, len, ()));
        segments
    };
    // `x` gets no item, so the two segments around it are one.
    let first = lane(&[('c', 0), ('x', 2), ('c', 2), ('a', 3), ('c', 4)]);
    let second = lane(&[('b', 0)]);
    let merged = Segments::merge([(&first, 6), (&second, 1)].into_iter());
    let merged: Vec<_> = merged.iter().map(|own| (own.key, own.lane, own.items.clone())).collect();
    assert_eq!(merged, [('a', 0, 3..4), ('b', 1, 0..1), ('c', 0, 0..3), ('c', 0, 4..6)]);
}
