//! Gives each workload a process of its own, in which its contestants take turns.
//!
//! A workload leaves a heap behind, with holes and huge pages in it, and thread pools. Starting
//! anew makes a row the same whether it runs alone or after forty others.

use std::process::{Command, Stdio};
use std::str::FromStr;
use std::time::Duration;

use super::outcome::Record;
use super::{Method, Workload, contest};
use crate::options::Options;

pub fn measure(workload: &Workload, options: &Options) -> Result<Vec<Record>, String> {
    if workload.method == Method::Memory {
        let alone = |name| run_child(workload, options, &["--only", name]);
        let records = workload.chosen_runners(options).map(|runner| alone(runner.name));
        Ok(records.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    } else if options.only.is_some() {
        // Profilers are simpler to use on one process.
        Ok(contest::run(workload, options))
    } else {
        run_child(workload, options, &[])
    }
}

/// The child's side: it prints a line for each runner.
pub fn serve(workload: &Workload, options: &Options) {
    for Record { runner, units, checksums, figures } in contest::run(workload, options) {
        println!("{runner} {units} {} {}", join(&checksums), join(&figures));
    }
}

fn join(numbers: &[impl ToString]) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

fn split<T: FromStr>(numbers: &str) -> Option<Vec<T>> {
    numbers.split(',').map(|number| number.parse().ok()).collect()
}

fn run_child(
    workload: &Workload,
    options: &Options,
    extra_arguments: &[&str],
) -> Result<Vec<Record>, String> {
    let output = std::env::current_exe()
        .and_then(|program| {
            Command::new(program)
                .args(&options.arguments)
                .args(extra_arguments)
                .args(["--child", workload.name])
                .stderr(Stdio::inherit())
                .output()
        })
        .map_err(|error| format!("cannot start its process: {error}"))?;
    if !output.status.success() {
        return Err(format!("its process failed ({})", output.status));
    }
    let parse = |line| parse_record(line).ok_or_else(|| format!("its process printed `{line}`"));
    String::from_utf8_lossy(&output.stdout).lines().map(parse).collect()
}

fn parse_record(line: &str) -> Option<Record> {
    let mut fields = line.split(' ');
    Some(Record {
        runner: fields.next()?.to_string(),
        units: fields.next()?.parse().ok()?,
        checksums: split(fields.next()?)?,
        figures: split(fields.next()?)?,
    })
}

pub const CAN_READ_PROCESSOR_TIME: bool = cfg!(unix);

/// What all threads of this process have used.
#[cfg(unix)]
pub fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only to `time`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[cfg(not(unix))]
pub fn processor_time() -> Duration {
    unreachable!("the rows that need it are left out")
}
