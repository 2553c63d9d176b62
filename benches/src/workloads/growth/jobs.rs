//! Scheduling and completing jobs. The world has no workers, so jobs wait until they are completed.

use ashlar_ecs::*;

use super::case::{Case, time};
use super::types::*;

pub const CASES: &[Case] = &[
    time("a chain of jobs on one container", 2000, |world, n, _| {
        let (total, mut last) = (NativeBox::new(0), JobHandle::default());
        for _ in 0..n {
            last = world.job(total.read_write()).after(&last).schedule(|total| *total += 1)?;
        }
        assert_eq!(*total.complete_and_read()?, n);
        Ok(())
    }),
    time("a chain with two jobs for each container", 500, |world, n, _| {
        let containers = Vec::from_iter((0..n).map(NativeBox::new));
        let mut last = JobHandle::default();
        for container in containers.iter().chain(&containers) {
            last = world.job(container.read_write()).after(&last).schedule(|own| *own += 1)?;
        }
        Ok(last.complete()?)
    }),
    time("poll is_completed down a chain", 1000, |world, n, _| {
        let mut last = JobHandle::default();
        for _ in 0..n {
            last = world.job(()).after(&last).schedule(|()| {})?;
            std::hint::black_box(last.is_completed());
        }
        Ok(last.complete()?)
    }),
    time("many readers, and then a writer", 2000, |world, n, _| {
        let shared = NativeBox::new(0);
        let read = |_| world.job(shared.read_only()).schedule(|_| {});
        let readers = JobHandle::combine(&(0..n).map(read).collect::<Result<Vec<_>>>()?);
        Ok(world.job(shared.read_write()).after(&readers).schedule(|_| {})?.complete()?)
    }),
    time("combine handles one at a time", 2000, |world, n, _| {
        let mut all = JobHandle::default();
        for _ in 0..n {
            all = JobHandle::combine([&all, &world.job(()).schedule(|()| {})?]);
        }
        Ok(all.complete()?)
    }),
    time("entity jobs that read, completed singly", 1000, |world, n, _| {
        plain(world, 10)?;
        let read = |_| world.entity_job::<&Plain>().schedule(|_, _| {});
        let handles = (0..n).map(read).collect::<Result<Vec<_>>>()?;
        Ok(handles.iter().try_for_each(JobHandle::complete)?)
    }),
    time("a parallel job that appends and records", 10_000, |world, n, _| {
        plain(world, n)?;
        let (list, commands) = (NativeList::temporary(0), EntityCommandBuffer::new());
        let job = world.entity_job::<(Entity, &Plain)>();
        job.with((list.parallel_writer(), commands.parallel_writer()))
            .schedule_parallel(|(id, plain), (list, commands)| {
                list.push(id);
                commands.with_key(plain.0 as usize % 7).destroy_entity(id);
            })?
            .complete()?;
        Ok(commands.playback(world).map(drop)?)
    }),
];
