//! Jobs whose tickets are the fields of a struct.

use ashlar_jobs::{
    JobData, NativeArray, NativeList, ParallelAppend, PerBatch, ReadOnly, ReadWrite,
};

use crate::common::{at_each_worker_count, only_panic};

#[derive(JobData)]
struct Scale {
    values: PerBatch<u32, Vec<u32>>,
    changed: ParallelAppend<usize>,
    #[job(value)]
    factor: u32,
}

impl ScaleView<'_> {
    fn execute(&mut self, index: usize) {
        if self.values[index] != 0 {
            self.values[index] = self.values[index].strict_mul(self.factor);
            self.changed.push(index);
        }
    }
}

#[derive(JobData)]
struct Mirror<T: Send + Sync + 'static> {
    from: ReadOnly<[T]>,
    to: ReadWrite<[T]>,
}

#[test]
fn job_4_a_struct_job_carries_values_and_returns_results_through_containers() {
    at_each_worker_count(|scheduler| {
        let (values, changed) = (NativeList::new(vec![1, 0, 3]), NativeList::new(Vec::new()));
        let scale = || {
            let job =
                Scale { values: values.per_batch(), changed: changed.parallel_writer(), factor: 2 };
            scheduler.job(job).schedule_parallel_over(&values, 1, |job, i| job.execute(i)).unwrap()
        };
        scale().complete().unwrap();
        assert_eq!(*values.read().unwrap(), [2, 0, 6]);
        assert_eq!(*changed.read().unwrap(), [0, 2]);
        values.write().unwrap()[0] = u32::MAX;
        assert_eq!(only_panic(scale().complete()).job(), "Scale");
    });
}

#[test]
fn job_7_each_field_has_its_own_access() {
    at_each_worker_count(|scheduler| {
        let (from, to) = (NativeArray::from(vec![1, 2]), NativeArray::filled(2, 0));
        let job = scheduler.job(Mirror { from: from.read_only(), to: to.read_write() });
        let job = job.schedule_for(2, |job, i| job.to[i] = job.from[1 - i]).unwrap();
        assert_eq!(*from.read().unwrap(), [1, 2]);
        assert_refused!(to.read(), HeldByJob);
        job.complete().unwrap();
        assert_eq!(*to.read().unwrap(), [2, 1]);
    });
}

#[test]
fn job_9_two_fields_may_not_alias() {
    at_each_worker_count(|scheduler| {
        let array = NativeArray::filled(2, 0);
        let job = scheduler.job(Mirror { from: array.read_only(), to: array.read_write() });
        let message = job.schedule(|_| {}).unwrap_err().to_string();
        assert!(message.starts_with("job `Mirror` has two tickets"), "{message}");
    });
}
