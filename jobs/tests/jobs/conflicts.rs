//! The safety checks: JOB-5 to JOB-7, JOB-9 and H3.

use std::collections::BTreeSet;
use std::sync::Arc;

use ashlar_jobs::host::Host;
use ashlar_jobs::{JobBuilder, JobError, JobHandle, NativeArray, NativeBox, NativeList, Scheduler};

use crate::common::{at_each_worker_count, forget, gate, increment, poll, without_hanging};

#[test]
fn job_5_a_conflict_is_refused_even_if_the_holder_has_finished() {
    at_each_worker_count(|scheduler| {
        let score = NativeBox::named("score", 0);
        let writer = increment(scheduler, &score, &JobHandle::default());
        poll(&writer);
        assert_refused!(scheduler.job(score.read_write()).schedule(|_| {}), Conflict);
        let refusal = scheduler.job(score.read_only()).named("show").schedule(|_| {}).unwrap_err();
        let message = refusal.to_string();
        assert!(message.starts_with("job `show` reads `score`"), "{message}");
        assert!(message.contains("which job `increment` writes"), "{message}");
    });
}

#[test]
fn job_5_readers_share_and_a_writer_follows_them_all() {
    at_each_worker_count(|scheduler| {
        let score = NativeBox::new(0);
        let readers = [(); 2].map(|()| {
            scheduler.job(score.read_only()).schedule(|score| assert_eq!(*score, 0)).unwrap()
        });
        for reader in &readers {
            assert_refused!(
                scheduler.job(score.read_write()).after(reader).schedule(|_| {}),
                Conflict
            );
        }
        let between = scheduler.job(()).after(&JobHandle::combine(&readers)).schedule(|()| {});
        increment(scheduler, &score, &between.unwrap()).complete().unwrap();
        assert_eq!(*score.read().unwrap(), 1);
    });
}

#[test]
fn job_5_a_refused_job_claims_nothing() {
    at_each_worker_count(|scheduler| {
        let (free, held) = (NativeBox::new(0), NativeBox::new(0));
        increment(scheduler, &held, &JobHandle::default());
        let both = || scheduler.job((free.read_write(), held.read_write()));
        assert_refused!(both().schedule(|(free, _)| *free = 1), Conflict);
        assert_refused!(both().run(|(free, _)| *free = 1), HeldByJob);
        assert_eq!(*free.write().unwrap(), 0);
    });
}

#[test]
fn job_5_a_host_may_look_at_a_container_that_is_being_claimed() {
    struct Curious(Scheduler, NativeBox<u32>);
    impl Host for Curious {
        type Error = JobError;

        fn scheduler(&self) -> &Scheduler {
            assert_eq!(*self.1.read().unwrap(), 0);
            &self.0
        }
    }
    without_hanging(|| {
        let score = NativeBox::new(0);
        let job = JobBuilder::new(Curious(Scheduler::default(), score.clone()), score.read_write());
        job.schedule(|score| *score = 1).unwrap().complete().unwrap();
        assert_eq!(*score.read().unwrap(), 1);
    });
}

/// A job as a checker with no cleverness sees it.
struct Naive {
    handle: JobHandle,
    /// With the job itself.
    ancestors: BTreeSet<usize>,
    reads: usize,
    writes: usize,
    completed: bool,
}

#[test]
fn job_5_random_graphs_agree_with_a_naive_checker() {
    const CONTAINERS: usize = 6;
    let mix = |read: u64, written: u64| written.wrapping_mul(31).wrapping_add(read) ^ 1;
    at_each_worker_count(|scheduler| {
        for seed in 0..40_u64 {
            let mut state = seed;
            let mut below = |bound: usize| {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                (state >> 33) as usize % bound
            };
            let containers = [(); CONTAINERS].map(|()| NativeBox::new(seed));
            let mut expected = [seed; CONTAINERS];
            let mut jobs: Vec<Naive> = Vec::new();
            for _ in 0..200 {
                let picks = if jobs.is_empty() { 0 } else { below(4) };
                let picked: Vec<_> =
                    (0..picks).map(|_| &jobs[jobs.len() - 1 - below(jobs.len().min(8))]).collect();
                let after = JobHandle::combine(picked.iter().map(|job| &job.handle));
                let mut ancestors: BTreeSet<_> =
                    picked.iter().flat_map(|job| &job.ancestors).copied().collect();
                if below(10) == 0 {
                    after.complete().unwrap();
                    ancestors.iter().for_each(|&job| jobs[job].completed = true);
                    continue;
                }

                let reads = below(CONTAINERS);
                let writes = (reads + 1 + below(CONTAINERS - 1)) % CONTAINERS;
                let conflicts = jobs.iter().enumerate().any(|(place, job)| {
                    let overlaps =
                        job.writes == reads || job.writes == writes || job.reads == writes;
                    overlaps && !job.completed && !ancestors.contains(&place)
                });
                let outcome = scheduler
                    .job((containers[reads].read_only(), containers[writes].read_write()))
                    .after(&after)
                    .schedule(move |(read, written)| *written = mix(*read, *written));
                assert_eq!(outcome.is_err(), conflicts, "seed {seed}: {outcome:?}");
                if let Ok(handle) = outcome {
                    expected[writes] = mix(expected[reads], expected[writes]);
                    ancestors.insert(jobs.len());
                    jobs.push(Naive { handle, ancestors, reads, writes, completed: false });
                }
            }
            JobHandle::combine(jobs.iter().map(|job| &job.handle)).complete().unwrap();
            assert_eq!(containers.map(|value| *value.read().unwrap()), expected, "seed {seed}");
        }
    });
}

#[test]
fn job_6_the_owner_may_only_read_what_jobs_only_read() {
    at_each_worker_count(|scheduler| {
        let score = NativeBox::new(0);
        let reader = scheduler.job(score.read_only()).schedule(|_| {}).unwrap();
        assert_eq!(*score.read().unwrap(), 0);
        assert_refused!(score.write(), HeldByJob);
        assert_refused!(score.dispose(), HeldByJob);

        let writer = increment(scheduler, &score, &reader);
        assert_refused!(score.read(), HeldByJob);
        writer.complete().unwrap();
        score.dispose().unwrap();
        assert_refused!(score.read(), Disposed);
    });
}

#[test]
fn job_6_run_waits_only_for_the_handles_it_is_given() {
    at_each_worker_count(|scheduler| {
        let score = NativeBox::new(0);
        let writer = increment(scheduler, &score, &JobHandle::default());
        assert_refused!(scheduler.job(score.read_only()).run(|_| {}), HeldByJob);
        let here = || std::thread::current().id();
        let seen = scheduler.job(score.read_only()).after(&writer).run(|score| (*score, here()));
        assert_eq!(seen.unwrap(), (1, here()));
    });
}

#[test]
fn job_6_a_guard_keeps_conflicting_jobs_out() {
    at_each_worker_count(|scheduler| {
        let list = NativeList::new(vec![1]);
        let reading = list.read().unwrap();
        assert_refused!(scheduler.job(list.read_write()).schedule(Vec::clear), Borrowed);
        scheduler.job(list.read_only()).schedule(|_| {}).unwrap().complete().unwrap();
        drop(reading);
        let _writing = list.write().unwrap();
        assert_refused!(scheduler.job(list.read_only()).schedule(|_| {}), Borrowed);
    });
}

#[test]
fn job_7_the_ticket_counts_and_not_what_the_job_does() {
    at_each_worker_count(|scheduler| {
        let score = NativeBox::new(0);
        scheduler.job(score.read_write()).schedule(|_untouched| {}).unwrap();
        assert_refused!(score.read(), HeldByJob);
        assert_refused!(scheduler.job(score.read_only()).schedule(|_| {}), Conflict);
    });
}

#[test]
fn job_9_two_tickets_for_one_container_must_both_be_read_only() {
    at_each_worker_count(|scheduler| {
        let array = NativeArray::filled(1, 2);
        let twin = array.clone();
        assert_refused!(
            scheduler.job((array.read_only(), twin.read_write())).schedule(|_| {}),
            Aliased
        );
        assert_refused!(
            scheduler.job((array.read_write(), (twin.read_only(),))).run(|_| {}),
            Aliased
        );
        let parallel = scheduler.job((array.per_batch(), twin.per_batch()));
        assert_refused!(parallel.schedule_parallel(1, 1, |_, _| {}), Aliased);
        let sum = scheduler.job((array.read_only(), twin.read_only())).run(|(a, b)| a[0] + b[0]);
        assert_eq!(sum.unwrap(), 4);
    });
}

#[test]
fn job_9_an_aliased_run_completes_nothing() {
    at_each_worker_count(|scheduler| {
        let score = NativeBox::new(0);
        let writer = increment(scheduler, &score, &JobHandle::default());
        let aliased = scheduler.job((score.read_write(), score.read_only())).after(&writer);
        assert_refused!(aliased.run(|_| {}), Aliased);
        assert_refused!(score.read(), HeldByJob);
    });
}

#[test]
fn h3_a_forgotten_guard_means_refusal() {
    at_each_worker_count(|scheduler| {
        let (read, written) = (NativeBox::new(0), NativeBox::new(0));
        forget((read.read().unwrap(), written.write().unwrap()));
        assert_refused!(scheduler.job(read.read_write()).schedule(|_| {}), Borrowed);
        assert_refused!(read.dispose(), Borrowed);
        assert_refused!(read.dispose_after(scheduler, &JobHandle::default()), Borrowed);
        assert_refused!(written.read(), Borrowed);
    });
}

#[test]
fn h3_a_job_keeps_its_container_when_its_handle_is_forgotten() {
    at_each_worker_count(|scheduler| {
        let (list, total) = (NativeList::new(vec![1, 2, 3]), NativeBox::new(0));
        let (open, gate) = gate(scheduler);
        let job = scheduler.job((list.read_only(), total.read_write())).after(&gate);
        let job = job.schedule(|(list, total)| *total = list.iter().sum()).unwrap();
        let later = increment(scheduler, &total, &job);
        forget(job);
        assert_refused!(list.write(), HeldByJob);
        drop(list);
        open.send(()).unwrap();
        later.complete().unwrap();
        assert_eq!(*total.read().unwrap(), 7);
    });
}

#[test]
fn a_refused_jobs_code_is_dropped() {
    let (scheduler, score, captured) = (Scheduler::default(), NativeBox::new(0), Arc::new(()));
    let (_guard, clone) = (score.write().unwrap(), Arc::clone(&captured));
    assert!(scheduler.job(score.read_only()).schedule(move |_| drop(clone)).is_err());
    assert_eq!(Arc::strong_count(&captured), 1);
}
