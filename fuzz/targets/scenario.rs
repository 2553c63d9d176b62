//! Scenario files. Each gives a clear error or a scenario, and a small one's city passes the audit.

#![no_main]

#[path = "../../sim/tests/city/audit.rs"]
mod audit;
#[path = "../../sim/tests/city/village.rs"]
#[expect(dead_code, reason = "the audit needs only a part")]
mod village;

use ashlar_ecs::Scheduler;
use ashlar_fuzz::{Checked, mutate, seeds};
use ashlar_sim::components::HouseholdData;
use ashlar_sim::scenario::{ScenarioError, steers_output};
use ashlar_sim::{City, Scenario};

const FILE: &str = "my.toml";

/// What is larger only takes longer.
const MOST_AT_FOUNDING: u32 = 300;
const MOST_ENTITIES: usize = 1000;
const MOST_IN_A_HOUSEHOLD: usize = 20;

libfuzzer_sys::fuzz_target!(init: seeds::sow(seeds), |input: &[u8]| check(input).unwrap());

libfuzzer_sys::fuzz_mutator!(|room: &mut [u8], len: usize, most: usize, seed: u32| {
    mutate::mostly_numerals(room, len, most, seed)
});

fn check(input: &[u8]) -> Checked {
    let outcome = Scenario::parse(FILE, input);
    let is_plain = |text: &&str| !text.starts_with('\u{feff}') && !text.contains('\r');
    if let Some(text) = str::from_utf8(input).ok().filter(is_plain) {
        let from_windows = Scenario::parse(FILE, &as_on_windows(text));
        assert_eq!(
            from_windows.as_ref().map_err(ToString::to_string),
            outcome.as_ref().map_err(ToString::to_string)
        );
    }
    match outcome {
        Err(error) => check_message(&error, input),
        Ok(scenario)
            if scenario.starting_population().max(scenario.building_count())
                <= MOST_AT_FOUNDING =>
        {
            run(&scenario)?;
        }
        Ok(_) => {}
    }
    Ok(())
}

/// UTF-16, with CRLF.
fn as_on_windows(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

fn check_message(error: &ScenarioError, input: &[u8]) {
    let message = error.to_string();
    assert!(!message.contains(steers_output), "{message:?}");
    let (place, cause) = message.split_once(": ").expect("it has a place and a cause");
    assert!(!cause.trim().is_empty(), "{message}");
    if place != FILE {
        let line = place.strip_prefix(FILE).and_then(|rest| rest.strip_prefix(':')?.parse().ok());
        let lines = input.split(|&byte| byte == b'\n').count();
        assert!(line.is_some_and(|line| (1..=lines).contains(&line)), "{message}");
    }
}

fn run(scenario: &Scenario) -> Checked {
    let mut city = City::new(scenario, Scheduler::default())?;
    assert_eq!(city.statistics()?.census.population(), scenario.starting_population());
    audit::audit(&mut city);

    let mut is_slow = city.statistics()?.household_demand > 5000;
    city.world_mut()
        .for_each::<&HouseholdData>(|data| is_slow |= data.size() > MOST_IN_A_HOUSEHOLD)?;
    // Most systems rest on most frames, so it goes from turn to turn.
    for turn in 0..4 {
        if is_slow || city.world().entity_count() > MOST_ENTITIES {
            break;
        }
        city.world_mut().set_frame(turn * u64::from(ashlar_sim::calendar::FRAMES_PER_TURN));
        city.step()?;
        city.events()?;
    }
    audit::audit(&mut city);
    let loaded = City::load(&city.world().save()?, Scheduler::default())?;
    assert_eq!(loaded.world().state_hash()?, city.world().state_hash()?);
    Ok(())
}

fn seeds() -> Checked<Vec<Vec<u8>>> {
    let texts = [
        include_str!("hamlet.toml"),
        include_str!("../../sim/scenarios/town.toml"),
        include_str!("../../sim/scenarios/coast.toml"),
        include_str!("../../sim/tests/city/village.toml"),
        include_str!("../../sim/cli/tests/user/sample.toml"),
        include_str!("../../tests/allocations/hamlet.toml"),
    ];
    Ok(texts.map(Vec::from).into_iter().chain([as_on_windows(texts[0])]).collect())
}
