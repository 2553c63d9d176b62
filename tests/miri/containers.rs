//! Jobs over containers.

use ashlar_ecs::*;
use ashlar_tests::TestResult;

#[derive(JobData)]
struct Scale {
    from: ReadOnly<[u32]>,
    to: PerBatch<u32>,
    labels: ParallelAppend<String>,
    #[job(value)]
    factor: u32,
}

#[test]
fn a_struct_job_writes_its_batches_and_appends_in_order() -> TestResult {
    for workers in [0, 2] {
        let scheduler = Scheduler::with_workers(workers)?;
        let (from, to) = (NativeArray::from(vec![1, 2, 3, 4]), NativeArray::filled(4, 0));
        let labels = NativeList::temporary(4);
        let job = scheduler.job(Scale {
            from: from.read_only(),
            to: to.per_batch(),
            labels: labels.parallel_writer(),
            factor: 3,
        });
        let scaling = job.schedule_parallel(4, 1, |job, index| {
            job.to[index] = job.from[index] * job.factor;
            job.labels.push(index.to_string());
        })?;
        let disposal = from.dispose_after(&scheduler, &scaling)?;
        disposal.complete()?;

        assert_eq!(*to.read()?, [3, 6, 9, 12]);
        assert_eq!(*labels.read()?, ["0", "1", "2", "3"]);
        assert!(from.read().is_err());
    }
    Ok(())
}

#[test]
fn a_job_follows_all_its_dependencies() -> TestResult {
    let scheduler = Scheduler::with_workers(2)?;
    let (parts, total) = ([1, 2, 3].map(NativeBox::new), NativeBox::new(0));
    let double = |part: &NativeBox<u32>| scheduler.job(part.read_write()).schedule(|n| *n *= 2);
    let doubled = parts.iter().map(double).collect::<Result<Vec<_>, _>>()?;
    let [a, b, c] = parts.each_ref().map(NativeBox::read_only);
    let job = scheduler.job((a, b, c, total.read_write())).after(&JobHandle::combine(&doubled));
    job.schedule(|(a, b, c, total)| *total = a + b + c)?.complete()?;

    *total.write()? += 1;
    assert_eq!(*total.read()?, 13);
    Ok(())
}

#[test]
#[allow(unsafe_code)]
fn batches_scatter_over_one_array() -> TestResult {
    let (scheduler, reversed) = (Scheduler::with_workers(1)?, NativeArray::filled(4, 0));
    // SAFETY: no two indices have the same mirror image.
    let job = scheduler.job(unsafe { reversed.scattered() });
    job.schedule_parallel(4, 1, |array, index| array[3 - index] = index)?.complete()?;
    assert_eq!(*reversed.read()?, [3, 2, 1, 0]);
    Ok(())
}
