//! The time of each system: its updates, its waits and its jobs.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use ashlar_ecs::recording::{Interval, Recording};

use super::markup::{Text, begin_table, legend};
use crate::units;

/// Systems below this share of the time are gathered in one row.
const LEAST_SHARE: f64 = 0.002;

#[derive(Clone, Copy)]
enum Part {
    Jobs,
    Update,
    Waiting,
}

/// The colour and meaning of each [`Part`].
const PARTS: [(&str, &str); 3] = [
    ("#0072b2", "its jobs, on any thread"),
    ("#e69f00", "its own code, on the main thread"),
    ("#c9463d", "idle at a sync point"),
];

type Times = [Duration; 3];

#[derive(Default)]
pub struct SystemTimes {
    by_system: BTreeMap<Arc<str>, Times>,
    frames: u64,
}

impl SystemTimes {
    /// Each moment of a thread goes to the innermost record, so nothing counts twice.
    pub fn add(&mut self, recording: &Recording) {
        self.frames += recording.frames.len() as u64;
        let Recording { system_updates, sync_points, stretches, .. } = recording;
        let updates =
            system_updates.iter().rev().map(|own| (own.interval, Some(&own.system), Part::Update));
        let waits =
            sync_points.iter().map(|own| (own.interval, own.system.as_ref(), Part::Waiting));
        let jobs = stretches.iter().map(|own| (own.interval, own.job.system.as_ref(), Part::Jobs));
        let mut records = Vec::from_iter(updates.chain(waits).chain(jobs));
        records.sort_by_key(|(own, ..)| (own.thread, own.start, Reverse(own.end)));

        let own_times = without_inner(&Vec::from_iter(records.iter().map(|record| record.0)));
        for ((_, system, part), time) in records.into_iter().zip(own_times) {
            if let Some(system) = system {
                self.by_system.entry(Arc::clone(system)).or_default()[part as usize] += time;
            }
        }
    }

    pub fn write(&self, out: &mut String) -> fmt::Result {
        let total = |times: &Times| times.iter().sum::<Duration>();
        let all: Duration = self.by_system.values().map(total).sum();
        if all.is_zero() {
            return writeln!(out, "<p>No frame of this run had a job.</p>");
        }
        let mut rows =
            Vec::from_iter(self.by_system.iter().map(|(name, own)| (name.to_string(), *own)));
        rows.sort_by_key(|(_, times)| Reverse(total(times)));
        let large = rows.partition_point(|(_, times)| total(times) >= all.mul_f64(LEAST_SHARE));
        if rows.len() > large + 1 {
            let small = rows.split_off(large);
            let sums = std::array::from_fn(|part| small.iter().map(|(_, times)| times[part]).sum());
            rows.push((format!("{} others", small.len()), sums));
        }
        let longest = rows.iter().map(|(_, times)| total(times)).max().unwrap_or(all);

        writeln!(
            out,
            "<p>The {} that had jobs took {}, summed over the threads. A job counts for the system \
             that scheduled it, whoever waited for it. A barrier's own code is the playback of \
             commands.</p>",
            units::count(self.frames, "frame"),
            units::time(all),
        )?;
        legend(out, PARTS)?;
        out.push_str("<div class='scroll'>");
        begin_table(out, &["system", ">share", "", ">total", ">jobs", ">own code", ">idle"])?;
        for (name, times) in rows {
            let share = 100.0 * total(&times).div_duration_f64(all);
            write!(out, "<tr><td>{}</td><td class='number'>{share:.1}%</td>", Text(name))?;
            out.push_str("<td class='bars'>");
            for (time, (colour, _)) in times.iter().zip(PARTS) {
                let width = 100.0 * time.div_duration_f64(longest);
                write!(out, "<i style='width:{width:.2}%;background:{colour}'></i>")?;
            }
            out.push_str("</td>");
            for time in [total(&times)].into_iter().chain(times) {
                let time = if time.is_zero() { "–".to_owned() } else { units::time(time) };
                write!(out, "<td class='number'>{time}</td>")?;
            }
            writeln!(out, "</tr>")?;
        }
        writeln!(out, "</tbody></table></div>")
    }
}

/// The length of each interval, less those inside it. They are sorted by thread, outer ones first.
fn without_inner(intervals: &[Interval]) -> Vec<Duration> {
    let mut times = Vec::from_iter(intervals.iter().map(Interval::duration));
    let mut open = Vec::<usize>::new();
    for (place, inner) in intervals.iter().enumerate() {
        open.retain(|&outer| {
            intervals[outer].thread == inner.thread && inner.end <= intervals[outer].end
        });
        if let Some(&outer) = open.last() {
            times[outer] = times[outer].saturating_sub(inner.duration());
        }
        open.push(place);
    }
    times
}

#[cfg(test)]
mod tests {
    use super::super::rehearsal::{Rehearsal, WAITER, WORKER};
    use super::*;

    #[test]
    fn a_job_counts_once_and_for_the_system_that_scheduled_it() {
        let mut times = SystemTimes::default();
        times.add(&Rehearsal::new().frame(2, 100));
        let microseconds = |system| times.by_system[system].map(|time| time.as_micros());
        assert_eq!(microseconds(WORKER), [200, 1, 0]);
        assert_eq!(microseconds(WAITER), [0, 10, 0]);
        assert_eq!(microseconds("SimulationSystemGroup"), [0, 0, 0]);
    }
}
