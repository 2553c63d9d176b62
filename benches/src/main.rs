//! Ashlar beside hecs and plain `Vec`s. `docs/performance.md` describes the method.

mod data;
mod harness;
mod iterate;
mod read_by_entity;
mod structure;

use std::process::ExitCode;

use harness::{Contestant, Workload};

const USAGE: &str = "usage: ashlar-benches [WORD] [--check]
  WORD     run only the workloads whose names contain it
  --check  exit with 1 if a target is missed";

const WORKLOADS: [Workload; 10] = [
    Workload { name: "iterate 10,000", target: 0.5, set_up: || iterate::contestants(1, 10_000) },
    Workload {
        name: "iterate 1,000,000",
        target: 0.8,
        set_up: || iterate::contestants(1, 1_000_000),
    },
    Workload {
        name: "iterate 26 archetypes of 20",
        target: 0.6,
        set_up: || iterate::contestants(26, 20),
    },
    Workload {
        name: "iterate 1,000 archetypes of 100",
        target: 1.0,
        set_up: || iterate::contestants(1000, 100),
    },
    Workload {
        name: "read by entity 10,000",
        target: 1.0,
        set_up: || read_by_entity::contestants(10_000),
    },
    Workload {
        name: "read by entity 1,000,000",
        target: 1.0,
        set_up: || read_by_entity::contestants(1_000_000),
    },
    Workload {
        name: "create 100,000 in one call",
        target: 1.2,
        set_up: structure::create_in_one_call,
    },
    Workload {
        name: "create 100,000 one by one",
        target: 0.6,
        set_up: structure::create_one_by_one,
    },
    Workload {
        name: "destroy 100,000, shuffled",
        target: 1.0,
        set_up: structure::destroy_shuffled,
    },
    Workload { name: "remove and add 10,000", target: 1.0, set_up: structure::remove_and_add },
];

fn main() -> ExitCode {
    let (flags, words): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let is_chosen = |workload: &&Workload| words.iter().all(|word| workload.name.contains(word));
    let chosen: Vec<_> = WORKLOADS.iter().filter(is_chosen).collect();
    if chosen.is_empty() || flags.iter().any(|flag| flag != "--check") {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    }

    println!("Nanoseconds an entity, and the median over rounds of Ashlar's time over hecs's.\n");
    println!("| {:<31} | Ashlar |   hecs |  `Vec` | ratio | target |", "workload");
    println!("| {:-<31} | -----: | -----: | -----: | ----: | -----: |", "");
    let mut all_met = true;
    for workload in chosen {
        let result = workload.measure();
        let [ours, hecs, vec] = Contestant::ALL.map(|contestant| result.nanoseconds(contestant));
        let (Workload { name, target, .. }, ratio) = (workload, result.ratio());
        let verdict = if ratio <= *target { "" } else { " missed" };
        println!(
            "| {name:<31} | {ours:6.2} | {hecs:6.2} | {vec:6.2} | {ratio:5.2} | {target:6.2} |{verdict}"
        );
        all_met &= ratio <= *target;
    }
    if all_met || flags.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
