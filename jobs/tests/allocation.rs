//! A steady frame calls the allocator on no thread, and a burst's memory is given back.
//!
//! It has no test harness, whose own threads would be counted.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ashlar_jobs::host::{RecycledBox, RecycledVec};
use ashlar_jobs::{JobError, JobHandle, NativeArray, NativeBox, NativeList, Scheduler};

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static CALLS: AtomicUsize = AtomicUsize::new(0);
static BYTES_IN_USE: AtomicUsize = AtomicUsize::new(0);

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.fetch_add(1, Relaxed);
        BYTES_IN_USE.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        CALLS.fetch_add(1, Relaxed);
        BYTES_IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

const ITEMS: usize = 2000;

/// Schedules some of everything after `start`.
fn frame(scheduler: &Scheduler, start: &JobHandle) -> Result<JobHandle, JobError> {
    // A long chain, a long list of dependants and readers, and a wide combination.
    let counter = NativeBox::new(0_u64);
    let chain = (0..200).try_fold(start.clone(), |last, _| {
        scheduler.job(counter.read_write()).after(&last).schedule(|counter| *counter += 1)
    })?;
    let read = |_| scheduler.job(counter.read_only()).after(&chain).schedule(|_| {}).unwrap();
    let readers = JobHandle::combine(&std::array::from_fn::<_, 100, _>(read));

    // A large closure, many claims, and a conflict that only a deep walk finds covered.
    let (large, boxes) = ([1_u8; 5000], [(); 10].map(|()| NativeBox::new(0)));
    let [a, b, c, d, e, f, g, h, i, j] = boxes.each_ref().map(NativeBox::read_write);
    let far =
        (0..40).try_fold(readers, |last, _| scheduler.job(()).after(&last).schedule(|()| {}))?;
    let many = scheduler.job((a, b, c, d, e, f, g, h, i, j, counter.read_write())).named("many");
    let many = many.after(&far).schedule(move |_| assert_eq!(black_box(large)[0], 1))?;

    // Temporary containers that grow, are written in parallel, and are disposed.
    let (grown, found) = (NativeList::temporary(0), NativeList::temporary(ITEMS));
    let squares = NativeArray::filled(ITEMS, 0);
    let growing = scheduler.job(grown.read_write()).after(&many);
    let growing = growing.schedule(|grown| (0..ITEMS as u32).for_each(|item| grown.push(item)))?;
    let finding = scheduler.job((squares.per_batch(), found.parallel_writer())).after(&growing);
    let finding = finding.schedule_parallel_over(&grown, 8, |(squares, found), i| {
        squares[i] = i * i;
        found.push(i);
    })?;
    let checking = scheduler.job(found.read_only()).after(&finding);
    let checking = checking.schedule(|found| assert!(found.iter().copied().eq(0..ITEMS)))?;
    Ok(JobHandle::combine(&[
        grown.dispose_after(scheduler, &checking)?,
        found.dispose_after(scheduler, &checking)?,
        squares.dispose_after(scheduler, &checking)?,
    ]))
}

/// How much a frame needs at once depends on timing: a worker that is held up keeps some old jobs
/// alive. So the warm-up needs more than that, whatever the timing, with frames behind a gate.
fn warm_up(scheduler: &Scheduler) -> Result<(), JobError> {
    let threads = scheduler.workers() + 1;
    for _ in 0..3 {
        let without_workers = Scheduler::default();
        let gate = without_workers.job(()).schedule(|()| {})?;
        let frames =
            (0..=threads).map(|_| frame(scheduler, &gate)).collect::<Result<Vec<_>, _>>()?;
        JobHandle::combine(&frames).complete()?;
        // The scheduler lists such jobs, and sheds the completed ones when the next comes.
        let gate = without_workers.job(()).schedule(|()| {})?;
        scheduler.job(()).after(&gate).schedule(|()| {})?.complete()?;
    }
    // A thread allocates as it starts.
    let everyone: &Barrier = Box::leak(Box::new(Barrier::new(threads)));
    for _ in 0..scheduler.workers() {
        scheduler.job(()).schedule(move |()| _ = everyone.wait())?;
    }
    everyone.wait();
    Ok(())
}

fn a_steady_frame_allocates_and_frees_nothing(workers: usize) -> Result<(), JobError> {
    let scheduler = Scheduler::with_workers(workers).unwrap();
    warm_up(&scheduler)?;
    let run_frame = |is_left_to_workers: bool| {
        let last = frame(&scheduler, &JobHandle::default())?;
        while is_left_to_workers && !last.is_completed() {
            std::thread::yield_now();
        }
        last.complete()
    };

    let before = CALLS.load(Relaxed);
    (0..200).try_for_each(|number| run_frame(number % 2 == 0))?;
    assert_eq!(CALLS.load(Relaxed) - before, 0, "with {workers} workers");
    Ok(())
}

fn the_memory_of_a_burst_is_given_back(workers: usize) -> Result<(), JobError> {
    let scheduler = Scheduler::with_workers(workers).unwrap();
    let before = BYTES_IN_USE.load(Relaxed);
    let burst = (0..300_000).try_fold(JobHandle::default(), |last, _| {
        scheduler.job(()).after(&last).schedule(|()| {})
    })?;
    assert!(BYTES_IN_USE.load(Relaxed) > before + (40 << 20));
    burst.complete()?;
    scheduler.job(()).schedule(|()| {})?.complete()?;
    let kept = BYTES_IN_USE.load(Relaxed).saturating_sub(before);
    assert!(kept < 24 << 20, "{kept} bytes are kept with {workers} workers");
    Ok(())
}

/// Whether a thread allocates must follow from how many blocks are in use, and not from how many of
/// the others happen to be in its cache.
fn no_more_blocks_than_before_need_no_allocation() {
    let mut boxes = Vec::with_capacity(300);
    let mut hold = |count: usize| {
        boxes.truncate(count);
        boxes.resize_with(count, || RecycledBox::new([0_u8; 1000]));
    };
    for peak in 100..300 {
        hold(peak);
        let before = CALLS.load(Relaxed);
        (0..peak).step_by(7).flat_map(|low| [low, peak]).for_each(&mut hold);
        assert_eq!(CALLS.load(Relaxed), before, "with at most {peak} blocks");
    }
}

/// It panics when dropped, without the hook's message.
struct Hostile(u8);

impl Drop for Hostile {
    fn drop(&mut self) {
        resume_unwind(Box::new(self.0.to_string()));
    }
}

/// It counts how often it was cloned, and panics the third time.
struct ThirdCloneFails(Box<std::cell::Cell<u8>>);

impl Clone for ThirdCloneFails {
    fn clone(&self) -> Self {
        if self.0.replace(self.0.get() + 1) == 2 {
            resume_unwind(Box::new(()));
        }
        Self(Box::default())
    }
}

fn f22_a_panicking_clone_or_destructor_leaks_nothing() {
    let scheduler = Scheduler::default();
    let throw = || {
        let job = scheduler.job(()).schedule(|()| resume_unwind(Box::new(Hostile(0))));
        job.unwrap().complete().unwrap_err();
    };
    let cases: [(_, &dyn Fn()); _] = [
        ("box", &|| drop(RecycledBox::new(Hostile(0)))),
        ("vector", &|| drop(RecycledVec::<_>::from_iter([Hostile(0)]))),
        ("payload", &throw),
        ("array", &|| drop(NativeArray::filled(5, ThirdCloneFails(Box::default())))),
    ];
    let leaks = cases.map(|(name, case)| {
        // More rounds than there are spare blocks, which would hide a leak.
        let rounds = |count| (0..count).for_each(|_| _ = catch_unwind(AssertUnwindSafe(case)));
        rounds(10);
        let before = BYTES_IN_USE.load(Relaxed);
        rounds(10_000);
        (name, BYTES_IN_USE.load(Relaxed).saturating_sub(before))
    });
    assert!(leaks.iter().all(|&(_, bytes)| bytes == 0), "{leaks:?}");
}

fn main() -> Result<(), JobError> {
    if cfg!(any(loom, ashlar_no_recycling)) {
        return Ok(());
    }
    // First, while the pools of free blocks are nearly empty.
    f22_a_panicking_clone_or_destructor_leaks_nothing();
    no_more_blocks_than_before_need_no_allocation();
    [0, 1, 3].into_iter().try_for_each(a_steady_frame_allocates_and_frees_nothing)?;
    [0, 1].into_iter().try_for_each(the_memory_of_a_burst_is_given_back)
}
