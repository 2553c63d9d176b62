//! Parallel appends and deferred lengths: JOB-13 and JOB-14.

use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};

use ashlar_jobs::host::{Chaining, Host, Launched};
use ashlar_jobs::{JobBuilder, JobError, JobHandle, NativeList, Scheduler};

use crate::common::{OnDrop, at_each_worker_count, gate, only_panic, receive};

/// A list that holds a 0 and has room for `room` more.
fn list_with_room(room: usize) -> NativeList<usize> {
    let mut elements = Vec::with_capacity(room + 1);
    elements.push(0);
    NativeList::named("found", elements)
}

#[test]
fn job_13_appends_are_ordered_by_job_batch_and_sequence() {
    let appended_by =
        |job: usize, i: usize| (0..i % 4 * (i / 50 % 2)).map(move |nth| (job, i, nth));
    let expected: Vec<_> =
        (0..2).flat_map(|job| (0..2000).flat_map(move |i| appended_by(job, i))).collect();
    at_each_worker_count(|scheduler| {
        let list = NativeList::new(Vec::with_capacity(expected.len()));
        let last = (0..2).fold(JobHandle::default(), |last, job| {
            let appending = scheduler.job(list.parallel_writer()).after(&last);
            appending
                .schedule_parallel(2000, 3, move |list, i| list.extend(appended_by(job, i)))
                .unwrap()
        });
        last.complete().unwrap();
        assert_eq!(*list.read().unwrap(), expected);
    });
}

#[test]
fn job_13_the_order_holds_when_the_first_batch_appends_last() {
    for workers in [1, 3] {
        let (scheduler, list) = (Scheduler::with_workers(workers).unwrap(), list_with_room(4));
        let (sender, last_batch_ran) = channel();
        let last_batch_ran = Mutex::new(last_batch_ran);
        let job = scheduler.job(list.parallel_writer()).schedule_parallel(4, 1, move |list, i| {
            if i == 0 {
                receive(&last_batch_ran.lock().unwrap())
            }
            list.push(i + 1);
            if i == 3 {
                sender.send(()).unwrap();
            }
        });
        job.unwrap().complete().unwrap();
        assert_eq!(*list.read().unwrap(), [0, 1, 2, 3, 4]);
    }
}

#[test]
fn job_13_the_list_grows_beyond_its_capacity() {
    at_each_worker_count(|scheduler| {
        let lists = [list_with_room(0), list_with_room(99), NativeList::temporary(3)];
        lists[2].write().unwrap().push(0);
        let tickets = Vec::from_iter(lists.iter().map(NativeList::parallel_writer));
        let job = scheduler.job(tickets).schedule_parallel(1000, 7, |lists, i| {
            lists.iter_mut().for_each(|list| list.push(i + 1));
        });
        job.unwrap().complete().unwrap();
        for list in lists {
            assert!(list.read().unwrap().iter().copied().eq(0..=1000));
        }
    });
}

#[test]
fn job_13_an_appending_job_is_a_writer_of_the_list() {
    at_each_worker_count(|scheduler| {
        let list = list_with_room(0);
        let append = || scheduler.job(list.parallel_writer());
        let appending = append().schedule(|mut list| list.push(1)).unwrap();
        assert_refused!(append().schedule(|_| {}), Conflict);
        append().after(&appending).run(|mut list| list.push(2)).unwrap();
        assert_eq!(*list.read().unwrap(), [0, 1, 2]);
    });
}

#[test]
fn job_13_a_panicked_or_skipped_job_appends_and_leaks_nothing() {
    at_each_worker_count(|scheduler| {
        let (list, element) = (NativeList::new(Vec::with_capacity(100)), Arc::new(()));
        let append = |after: &JobHandle| {
            let element = Arc::clone(&element);
            let job = scheduler.job(list.parallel_writer()).after(after);
            job.schedule_parallel(50, 1, move |list, i| {
                list.push(Arc::clone(&element));
                assert_ne!(i, 25);
            })
        };
        let panicked = append(&JobHandle::default()).unwrap();
        only_panic(append(&panicked).unwrap().complete());
        assert!(list.read().unwrap().is_empty());
        assert_eq!(Arc::strong_count(&element), 1);
    });
}

#[test]
fn job_13_a_job_that_fails_in_its_destructor_appends_nothing() {
    at_each_worker_count(|scheduler| {
        let (list, captured) = (list_with_room(4), OnDrop(|| panic!("too late")));
        let job = scheduler.job(list.parallel_writer()).schedule_parallel(4, 1, move |list, i| {
            let _ = &captured;
            list.push(i);
        });
        assert_eq!(only_panic(job.unwrap().complete()).message(), "too late");
        assert_eq!(*list.read().unwrap(), [0]);
    });
}

#[test]
fn job_14_the_length_is_read_when_the_job_starts() {
    at_each_worker_count(|scheduler| {
        for len in [0, 2, 500] {
            let list = NativeList::new(vec![7; 10]);
            let (open, gate) = gate(scheduler);
            let filling = scheduler.job(list.read_write()).after(&gate);
            let filling = filling.schedule(move |list| *list = (0..len).collect()).unwrap();
            let doubling = scheduler.job(list.per_batch()).after(&filling);
            let doubling =
                doubling.schedule_parallel_over(&list, 8, |list, i| list[i] *= 2).unwrap();
            open.send(()).unwrap();
            doubling.complete().unwrap();
            assert!(list.read().unwrap().iter().copied().eq((0..len).map(|i| i * 2)));
        }
    });
}

#[test]
fn job_14_a_job_over_a_list_is_one_of_its_readers() {
    at_each_worker_count(|scheduler| {
        let list = NativeList::default();
        let filling = scheduler.job(list.read_write()).schedule(|list| list.push(1)).unwrap();
        assert_refused!(scheduler.job(()).schedule_parallel_over(&list, 1, |(), _| {}), Conflict);
        scheduler.job(()).after(&filling).schedule_parallel_over(&list, 1, |(), _| {}).unwrap();
        filling.complete().unwrap();
        assert_eq!(*list.read().unwrap(), [1]);
        assert_refused!(list.write(), HeldByJob);
    });
}

#[test]
fn job_14_a_job_does_not_walk_what_it_appends() {
    at_each_worker_count(|scheduler| {
        let list = list_with_room(7);
        let last = (0..3).fold(JobHandle::default(), |last, _| {
            let job = scheduler.job(list.parallel_writer()).after(&last);
            job.schedule_parallel_over(&list, 1, |list, i| list.push(i)).unwrap()
        });
        last.complete().unwrap();
        assert_eq!(*list.read().unwrap(), [0, 0, 0, 1, 0, 1, 2, 3]);
    });
}

/// A host that puts each job after the one before, as a system does.
struct Chain<'a>(&'a Scheduler, JobHandle);

impl Host for &mut Chain<'_> {
    type Error = JobError;

    fn scheduler(&self) -> &Scheduler {
        self.0
    }

    fn dependencies(&mut self, _: Chaining) -> Result<&[JobHandle], JobError> {
        Ok(std::slice::from_ref(&self.1))
    }

    fn scheduled(&mut self, job: &mut Launched, _: Chaining) {
        self.1 = job.copy();
    }
}

#[test]
fn job_14_lists_are_filled_walked_and_disposed_through_any_host() {
    at_each_worker_count(|scheduler| {
        let mut chain = Chain(scheduler, JobHandle::default());
        let (numbers, squares) = (NativeList::default(), list_with_room(3));
        JobBuilder::new(&mut chain, numbers.read_write())
            .schedule(|list| list.extend(1..4))
            .unwrap();
        JobBuilder::new(&mut chain, (numbers.read_only(), squares.parallel_writer()))
            .schedule_parallel_over(&numbers, 1, |(numbers, squares), i| {
                squares.push(numbers[i] * numbers[i])
            })
            .unwrap();
        let disposing = JobBuilder::new(&mut chain, ()).dispose(&numbers).unwrap();
        assert_eq!(chain.1, disposing);
        disposing.complete().unwrap();
        assert_eq!(*squares.read().unwrap(), [0, 1, 4, 9]);
    });
}
