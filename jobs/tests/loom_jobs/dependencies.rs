//! A job is released once, after all its dependencies, and sees what they wrote.

use ashlar_jobs::{JobHandle, NativeBox, Scheduler};

use crate::model::{explore, increment, workers};

#[test]
fn job_1_linking_races_with_the_dependency_finishing() {
    explore(2, || {
        let (scheduler, counter) = (workers(1), NativeBox::new(0));
        let first = increment(&scheduler, &counter, &JobHandle::default());
        increment(&scheduler, &counter, &first).complete().unwrap();
        assert_eq!(*counter.read().unwrap(), 2);
    });
}

/// Two threads finish one dependency each, and whichever is last runs the dependant.
fn sum_after(join: fn([JobHandle; 2]) -> Vec<JobHandle>) {
    explore(3, move || {
        let scheduler = Scheduler::default();
        let (left, right) = (NativeBox::new(0), NativeBox::new(0));
        let inputs =
            [&left, &right].map(|input| increment(&scheduler, input, &JobHandle::default()));
        let pool = workers(1);
        let (sender, sum) = loom::sync::mpsc::channel();
        let mut job = pool.job((left.read_only(), right.read_only()));
        for handle in join(inputs.clone()) {
            job = job.after(&handle);
        }
        job.schedule(move |(left, right)| sender.send(left + right).unwrap()).unwrap();

        let [first, second] = inputs;
        let other_owner = loom::thread::spawn(move || first.complete().unwrap());
        second.complete().unwrap();
        assert_eq!(sum.recv().unwrap(), 2);
        other_owner.join().unwrap();
    });
}

#[test]
fn job_1_the_last_of_two_dependencies_releases_the_job() {
    sum_after(Vec::from);
}

#[test]
fn job_1_a_combined_handle_releases_the_job() {
    sum_after(|inputs| vec![JobHandle::combine(&inputs)]);
}

#[test]
fn job_1_combining_races_with_the_inputs_finishing() {
    explore(2, || {
        let (scheduler, left, right) = (workers(1), NativeBox::new(0), NativeBox::new(0));
        let inputs =
            [&left, &right].map(|input| increment(&scheduler, input, &JobHandle::default()));
        JobHandle::combine(&inputs).complete().unwrap();
        assert_eq!((*left.read().unwrap(), *right.read().unwrap()), (1, 1));
    });
}

#[test]
fn job_1_links_are_pushed_while_the_stack_is_closed() {
    explore(3, || {
        let (scheduler, counter) = (workers(0), NativeBox::new(0));
        let first = increment(&scheduler, &counter, &JobHandle::default());
        let running = first.clone();
        let other_owner = loom::thread::spawn(move || assert!(running.is_completed()));
        let readers = [(); 2].map(|()| {
            let reader = scheduler.job(counter.read_only()).after(&first);
            reader.schedule(|counter| assert_eq!(*counter, 1)).unwrap()
        });
        other_owner.join().unwrap();
        assert!(readers.iter().all(JobHandle::is_completed));
    });
}
