//! Measures contestants in turns, so that the machine's changes of pace hit all alike.

use std::thread::sleep;
use std::time::Duration;

use super::entry::Entry;
use super::outcome::Record;
use super::{Method, Role, Runner, Workload, memory};
use crate::options::Options;

/// Long enough for the last contestant's idle workers to stop spinning and go to sleep.
const PAUSE_FOR_WORKERS: Duration = Duration::from_millis(3);

/// Everyone runs these. Most of a run's time would otherwise go to peers that cannot be the best.
const QUALIFYING_ROUNDS: usize = 3;

/// A rival stops there if even its best round took so many times the best rival's median.
const HOPELESS_RATIO: f64 = 2.0;

struct Lane {
    role: Role,
    entry: Entry,
    record: Record,
}

impl Lane {
    fn new(runner: &Runner) -> Self {
        let entry = (runner.enter)();
        let record = Record {
            runner: runner.name.into(),
            units: entry.units,
            checksums: Vec::new(),
            figures: Vec::new(),
        };
        Self { role: runner.role, entry, record }
    }
}

/// Runs the workload in this process.
pub fn run(workload: &Workload, options: &Options) -> Vec<Record> {
    let rounds = if workload.method == Method::Memory {
        1
    } else {
        memory::set_policy(options.memory);
        options.rounds.unwrap_or(workload.rounds)
    };
    let mut lanes: Vec<_> = workload.chosen_runners(options).map(Lane::new).collect();
    run_rounds(workload, lanes.iter_mut().collect(), rounds.min(QUALIFYING_ROUNDS));
    if rounds > QUALIFYING_ROUNDS {
        run_rounds(workload, finalists(&mut lanes), rounds - QUALIFYING_ROUNDS);
    }
    lanes.into_iter().map(|lane| lane.record).collect()
}

fn finalists(lanes: &mut [Lane]) -> Vec<&mut Lane> {
    let rivals = lanes.iter().filter(|lane| lane.role == Role::Rival);
    let best = rivals.map(|lane| lane.record.median()).fold(f64::INFINITY, f64::min);
    let has_a_chance =
        |lane: &Lane| lane.record.figures.iter().any(|&figure| figure <= best * HOPELESS_RATIO);
    lanes.iter_mut().filter(|lane| lane.role != Role::Rival || has_a_chance(lane)).collect()
}

fn run_rounds(workload: &Workload, mut lanes: Vec<&mut Lane>, rounds: usize) {
    for round in 0..rounds {
        for place in order_of_turns(round, lanes.len()) {
            if matches!(workload.method, Method::TimeWithWorkers | Method::ProcessorTime) {
                sleep(PAUSE_FOR_WORKERS);
            }
            let Lane { entry, record, .. } = &mut *lanes[place];
            record.figures.push(entry.take_turn(workload.passes));
        }
    }
    lanes.into_iter().for_each(|lane| lane.record.checksums.push(lane.entry.checksum()));
}

/// Who goes first rotates. Every other lap runs backwards, so nobody always follows the same rival.
fn order_of_turns(round: usize, runners: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..runners).map(|turn| (round + turn) % runners).collect();
    if runners > 0 && round / runners % 2 == 1 {
        order[1..].reverse();
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_laps_of_three_runners_use_every_order() {
        let orders: Vec<_> = (0..6).map(|round| order_of_turns(round, 3)).collect();
        assert_eq!(orders, [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 2, 1], [1, 0, 2], [2, 1, 0]]);
    }
}
