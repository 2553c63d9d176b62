//! Nor can it leave its batch, or outlive its container as a guard.

use ashlar_ecs::*;

fn whole(scheduler: &Scheduler, total: &NativeBox<u32>) {
    let mut kept = None;
    let _ = scheduler.job(total.read_write()).run(|total| kept = Some(total));
}

fn batch(scheduler: &Scheduler, array: &NativeArray<u32>) {
    let mut kept = None;
    let _ = scheduler.job(array.per_batch()).run_batches(8, 1, |part, _| kept = Some(part));
}

fn list_writer(scheduler: &Scheduler, list: &NativeList<u32>) {
    let mut kept = None;
    let _ = scheduler.job(list.parallel_writer()).run(|writer| kept = Some(writer));
}

fn guard(total: NativeBox<u32>) -> u32 {
    let guard = total.read().unwrap();
    drop(total);
    *guard
}

fn through_a_guard(total: &NativeBox<u32>) -> u32 {
    let guard = total.write().unwrap();
    let kept = &*guard;
    drop(guard);
    *kept
}

fn main() {}
