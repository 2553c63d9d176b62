//! Whole runs of both systems.

use ashlar_ecs::{Scheduler, StateHash};
use ashlar_sim::{City, EventKind, Scenario};

use crate::data;

/// The ports' lines of the event log, and the final state hash.
fn run(scenario: &Scenario, workers: usize) -> (Vec<String>, StateHash) {
    let mut city = City::new(scenario, Scheduler::with_workers(workers).unwrap()).unwrap();
    let mut lines = Vec::new();
    for _ in 0..scenario.frames {
        city.step().unwrap();
        for event in city.events().unwrap() {
            if matches!(event.kind, EventKind::Household { .. } | EventKind::Weather { .. }) {
                lines.push(serde_json::to_string(&event).unwrap());
            }
        }
    }
    (lines, city.world().state_hash().unwrap())
}

#[test]
fn every_scenario_gives_the_games_events_and_one_hash_at_any_worker_count() {
    for path in data::scenarios() {
        let scenario = Scenario::load(&path).unwrap();
        let expected = data::lines(&path.with_extension("events.jsonl"));
        let hashes = [0, 1, 3].map(|workers| {
            let (lines, hash) = run(&scenario, workers);
            for place in 0..lines.len().max(expected.len()) {
                let (found, wanted, line) = (lines.get(place), expected.get(place), place + 1);
                assert_eq!(found, wanted, "event {line} of {path:?} with {workers} workers");
            }
            hash
        });
        assert_eq!(hashes, [hashes[0]; 3], "{path:?}");
    }
}

#[test]
fn another_seed_gives_other_events_and_another_hash() {
    let mut scenario = Scenario::load(&data::path("town.toml")).unwrap();
    let (events, hash) = run(&scenario, 0);
    // The top bit, which a seed cut to 32 bits would lose.
    scenario.seed ^= 1 << 63;
    let (other_events, other_hash) = run(&scenario, 0);
    assert_ne!(events, other_events);
    assert_ne!(hash, other_hash);
}

/// `span-tie.toml` does not show this by itself: its quotient is 62.499996 in `f32`.
#[test]
fn a_span_halfway_between_two_integers_rounds_to_the_even_one() {
    let text = data::lines(&data::path("span-tie.toml")).join("\n");
    let events = |spawn_speed_factor: &str| {
        let text = text.replace("1.5741701", spawn_speed_factor);
        run(&Scenario::parse("span.toml", text.as_bytes()).unwrap(), 0).0
    };
    // Spans of exactly 60.5 and 61.5, each with the even and the odd span beside it.
    for (tie, even, odd) in [("1.6262088", "1.64", "1.613"), ("1.5997664", "1.587", "1.613")] {
        assert_eq!(events(tie), events(even), "{tie}");
        assert_ne!(events(tie), events(odd), "{tie}");
    }
}
