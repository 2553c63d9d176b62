//! Schedulers, on the library's threads or the host's.

use std::ffi::c_void;

use ashlar_ecs::{Scheduler, Task, ThreadPool};

use crate::arguments::{AshlarReleaseFn, Growing, Out, User, given, hand_over, read_struct};
use crate::status::{ASHLAR_REFUSED, AshlarStatus, Failure, call, destroy};

/// Who runs the jobs. Several worlds may share one.
pub struct AshlarScheduler(pub Scheduler);

/// Some work that the host's pool is asked to run.
pub struct AshlarTask(Task);

/// Queues a task. Any thread may call it, and it may call nothing but `ashlar_task_run`.
pub type AshlarSpawnFn = Option<unsafe extern "C" fn(user: *mut c_void, task: *mut AshlarTask)>;

/// How a scheduler gets its threads.
#[repr(C)]
pub struct AshlarSchedulerDesc {
    pub struct_size: usize,
    /// How many threads there are beside the caller's, up to 1,024. With 0, a job runs on the
    /// thread that waits for it.
    pub threads: usize,
    /// If it is set, the threads are the host's, and the library starts none.
    pub spawn: AshlarSpawnFn,
    pub user: *mut c_void,
    pub release: AshlarReleaseFn,
}

// SAFETY: it begins with its size, and its pointers may be null.
unsafe impl Growing for AshlarSchedulerDesc {}

struct HostPool {
    threads: usize,
    spawn: unsafe extern "C" fn(*mut c_void, *mut AshlarTask),
    user: User,
}

impl ThreadPool for HostPool {
    fn threads(&self) -> usize {
        self.threads
    }

    fn spawn(&self, task: Task) {
        // SAFETY: C gave `spawn` together with its `user`, and the header lets any thread call it.
        unsafe { (self.spawn)(self.user.pointer(), Box::into_raw(Box::new(AshlarTask(task)))) }
    }
}

/// Makes a scheduler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_scheduler_create(
    desc: *const AshlarSchedulerDesc,
    out: Out<*mut AshlarScheduler>,
) -> AshlarStatus {
    call(|| {
        // SAFETY: C promises that `desc` is null or points to a zeroed and filled description.
        let AshlarSchedulerDesc { threads, spawn, user, release, .. } =
            unsafe { read_struct(desc, "desc")? };
        // SAFETY: C gave `release` to be called with this `user`.
        let user = unsafe { User::new(user, release) };
        hand_over(out, || {
            let scheduler = match spawn {
                _ if threads > 1024 => return Err(Failure::invalid("`threads` is above 1,024")),
                Some(spawn) => Ok(Scheduler::with_pool(HostPool { threads, spawn, user })),
                None => Scheduler::with_workers(threads),
            };
            scheduler.map(AshlarScheduler).map_err(|error| Failure::new(ASHLAR_REFUSED, error))
        })
    })
}

/// Makes a scheduler that runs jobs on the caller's thread, in an order that it draws from `seed`.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_scheduler_create_chaos(
    seed: u64,
    out: Out<*mut AshlarScheduler>,
) -> AshlarStatus {
    call(|| hand_over(out, || Ok(AshlarScheduler(Scheduler::with_chaos(seed)))))
}

/// Ends the handle. The scheduler itself stays until its last world is destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_scheduler_destroy(
    scheduler: Option<Box<AshlarScheduler>>,
) -> AshlarStatus {
    destroy(scheduler)
}

/// Runs a task, on any thread, and ends its handle. Run each one once, however late: a thread that
/// waits for the work does it itself meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_task_run(task: Option<Box<AshlarTask>>) -> AshlarStatus {
    call(|| given(task, "task").map(|task| task.0.run()))
}
