//! Jobs over indices, and what their batches may write: JOB-10 and JOB-11.

use std::sync::mpsc::channel;

use ashlar_jobs::{NativeArray, NativeList};

use crate::common::{at_each_worker_count, only_panic};

#[test]
fn job_10_a_job_runs_once_and_a_loop_ascends() {
    at_each_worker_count(|scheduler| {
        let seen = NativeList::default();
        let job = || scheduler.job(seen.read_write());
        let once = job().schedule(|seen| seen.push(9)).unwrap();
        let looped = job().after(&once).schedule_for(3, |seen, i| seen.push(i)).unwrap();
        job().after(&looped).run_for(2, |seen, i| seen.push(i)).unwrap();
        assert_eq!(*seen.read().unwrap(), [9, 0, 1, 2, 0, 1]);
    });
}

#[test]
fn job_10_a_parallel_loop_runs_each_index_once() {
    at_each_worker_count(|scheduler| {
        for len in [0, 1, 63, 64, 65, 1000] {
            for batch_size in [1, 7, 64, usize::MAX] {
                let runs = NativeArray::filled(len, 0);
                let job = scheduler.job(runs.per_batch());
                job.schedule_parallel(len, batch_size, |runs, i| runs[i] += 1)
                    .unwrap()
                    .complete()
                    .unwrap();
                assert_eq!(*runs.read().unwrap(), vec![1; len]);
            }
        }
    });
}

#[test]
fn job_10_batches_have_the_same_bounds_however_they_run() {
    let expected = [(0, 0..4), (1, 4..8), (2, 8..10)];
    at_each_worker_count(|scheduler| {
        let (sender, batches) = channel();
        let note = move |(), batch: &ashlar_jobs::Batch| {
            sender.send((batch.index(), batch.range())).unwrap()
        };
        scheduler.job(()).run_batches(10, 4, note.clone()).unwrap();
        assert!(batches.try_iter().eq(expected.clone()));
        scheduler.job(()).schedule_batches(10, 4, note.clone()).unwrap().complete().unwrap();
        assert!(batches.try_iter().eq(expected.clone()));
        scheduler.job(()).schedule_parallel_batches(10, 4, note).unwrap().complete().unwrap();
        let mut parallel: Vec<_> = batches.try_iter().collect();
        parallel.sort_by_key(|&(index, _)| index);
        assert_eq!(parallel, expected);
    });
}

#[test]
fn job_10_a_batch_size_of_zero_is_refused() {
    at_each_worker_count(|scheduler| {
        let list = NativeList::new(vec![1]);
        assert_refused!(scheduler.job(()).schedule_parallel(1, 0, |(), _| {}), ZeroBatchSize);
        assert_refused!(
            scheduler.job(()).schedule_parallel_over(&list, 0, |(), _| {}),
            ZeroBatchSize
        );
    });
}

#[test]
fn job_11_a_batch_reaches_only_its_own_elements() {
    at_each_worker_count(|scheduler| {
        let array = NativeArray::filled(8, 0);
        let job = scheduler.job(array.per_batch()).schedule_parallel(8, 4, |array, i| {
            assert!(array.try_get((i + 4) % 8).is_none());
            array[i + 1] = 1;
        });
        let panic = only_panic(job.unwrap().complete());
        assert!(panic.message().starts_with("index 4 is outside 0..4"), "{panic}");
        assert_eq!(*array.read().unwrap(), [0, 1, 1, 1, 0, 1, 1, 1]);
    });
}

#[test]
fn job_11_batches_beyond_the_array_get_nothing() {
    at_each_worker_count(|scheduler| {
        let array = NativeArray::filled(5, 0);
        let job =
            scheduler.job(array.per_batch()).schedule_parallel_batches(12, 4, |mut array, _| {
                let len = array.range().len();
                array.as_mut_slice().fill(len);
            });
        job.unwrap().complete().unwrap();
        assert_eq!(*array.read().unwrap(), [4, 4, 4, 4, 1]);
    });
}

#[test]
#[allow(unsafe_code)]
fn job_11_a_scattered_ticket_lifts_the_restriction() {
    at_each_worker_count(|scheduler| {
        let array = NativeArray::filled(101, 5);
        // SAFETY: 7 and 100 are coprime, so each index writes its own element, never the last.
        let job = scheduler.job(unsafe { array.scattered() });
        let job = job.schedule_parallel(100, 3, |array, i| array[i * 7 % 100] = i + array[100]);
        assert_refused!(array.read(), HeldByJob);
        job.unwrap().complete().unwrap();
        let array = array.read().unwrap();
        assert!((0..100).all(|i| array[i * 7 % 100] == i + 5));
    });
}

#[test]
#[allow(unsafe_code)]
fn job_11_a_scattered_ticket_still_checks_bounds() {
    at_each_worker_count(|scheduler| {
        let array = NativeArray::filled(2, 0);
        // SAFETY: each index uses its own element.
        let job = scheduler.job(unsafe { array.scattered() });
        let panic =
            only_panic(job.schedule_parallel(3, 1, |array, i| array[i] = 1).unwrap().complete());
        assert_eq!(panic.message(), "index 2 is beyond the end of an array of 2 elements");
    });
}
