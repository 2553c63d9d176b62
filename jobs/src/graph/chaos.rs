//! Runs the jobs of a seeded schedule, a turn at a time, on the thread that schedules or waits.
//!
//! 1. A seeded job is run only here, by the thread that has drawn its lot.
//! 2. Its lot is entered once, when it becomes ready, and again after each turn that leaves batches.
//! 3. A lot lists each batch that has not run, once. The lottery's lock orders one turn before the
//!    next.

use super::node::JobRef;
use super::runner::Runner;
use super::work::{Portion, Progress};
use crate::pool::{Lot, Lottery, Reach};
use crate::recording::Track;
use crate::traced::Traced;

/// How many threads a job is told of, so that what it keeps for each of them is put to use.
const LANES: usize = 4;
/// After a job is scheduled, one turn is taken in this many cases, and so on after that turn.
const CASES_TO_A_TURN: usize = 4;

/// Does what workers might have done by the time that scheduling returns.
#[cold]
pub(crate) fn take_some_turns(lottery: &Lottery<JobRef>) {
    let mut dice = lottery.dice();
    while lottery.reach == Reach::AnyJob
        && dice.one_in(CASES_TO_A_TURN)
        && let Some(lot) = lottery.draw_any()
    {
        take_turn(lottery, lot);
    }
}

/// Takes one turn for a thread that waits for `awaited`, which are listed oldest first. False if
/// there was nothing to draw.
pub(super) fn take_waiters_turn(lottery: &Lottery<JobRef>, awaited: &[JobRef]) -> bool {
    let is_awaited = |job: &JobRef| awaited.binary_search_by_key(&job.id, |job| job.id).is_ok();
    let lot = match lottery.reach {
        Reach::AnyJob => lottery.draw_any(),
        Reach::AwaitedJobs => lottery.draw_among(is_awaited),
    };
    lot.map(|lot| take_turn(lottery, lot)).is_some()
}

fn take_turn(lottery: &Lottery<JobRef>, Lot { work: job, mut batches_left }: Lot<JobRef>) {
    let mut dice = lottery.dice();
    let turn = job.name.track().and_then(Track::begin_turn);
    let (turn, runner) = (turn.as_ref(), &mut Runner::Owner { next: None });
    let span = Traced::job(&job.name);
    if batches_left.is_empty() {
        assert!(job.stage.try_claim(), "a lot is entered when its job is ready");
        // SAFETY: this thread has claimed the job.
        match unsafe { job.work().start(job.has_panics(), LANES) } {
            Progress::Opened(batches) => batches_left = dice.shuffled(batches),
            ended => return job.settle(ended, turn, span, runner),
        }
    }
    // Short turns interleave jobs finely, and long ones let a job end before another begins.
    let left = batches_left.len();
    let staying = [0, dice.below(left), left - 1][dice.below(3)];
    let portion = Portion::Chosen { lane: dice.below(LANES), batches: &batches_left[staying..] };
    // SAFETY: by rules 1 and 3 no other thread has a lane, and these batches have not run.
    let progress = unsafe { job.work().help(portion, turn) };
    job.settle(progress, turn, span, runner);
    if staying > 0 {
        batches_left.truncate(staying);
        lottery.enter(Lot { work: job, batches_left });
    }
}
