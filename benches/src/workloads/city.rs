//! The whole simulated city.

use ashlar_ecs::Scheduler;
use ashlar_sim::calendar::FRAMES_PER_TURN;
use ashlar_sim::{City, Scenario};

use super::resident::Footprint;
use crate::harness::entry::Entry;
use crate::harness::memory::resident_bytes;

const MILLION: &str = include_str!("../../../sim/scenarios/million.toml");

/// A pass is one turn of `million.toml`. The checksum is the state hash.
pub fn turns(threads: usize) -> Entry {
    let (city, citizens) = million_over(1, threads);
    Entry::with_state(city, |city| run(city, FRAMES_PER_TURN), checksum).per(citizens)
}

/// The same in a city that is `divisor` times smaller. Cities of two sizes can agree only on how
/// far they have run.
pub fn turns_at_scale(divisor: usize, threads: usize) -> Entry {
    let (city, citizens) = million_over(divisor, threads);
    let progress = move |city: &mut City| city.world().frame() * citizens as u64;
    Entry::with_state(city, |city| run(city, FRAMES_PER_TURN), progress).per(citizens)
}

/// The city with its counts and its population divided, and that population.
fn million_over(divisor: usize, threads: usize) -> (City, usize) {
    let divide = |line: &str| match line.split_once(" = ") {
        Some((key @ ("count" | "starting_population"), count)) => {
            format!("{key} = {}\n", count.replace('_', "").parse::<usize>().unwrap() / divisor)
        }
        _ => format!("{line}\n"),
    };
    let text = String::from_iter(MILLION.lines().map(divide));
    let scenario = Scenario::parse("million.toml", text.as_bytes()).unwrap();
    let city = City::new(&scenario, Scheduler::with_workers(threads - 1).unwrap()).unwrap();
    let citizens = city.statistics().unwrap().population as usize;
    (city, citizens)
}

/// What the built-in town keeps resident after so many frames, for each of its citizens at the start.
pub fn town_after(frames: u32) -> Entry {
    let empty = resident_bytes();
    let mut city = City::new(&Scenario::built_in(), Scheduler::with_all_cores().unwrap()).unwrap();
    let (citizens, checksum) =
        (city.statistics().unwrap().population as usize, checksum(&mut city));
    run(&mut city, frames);
    Entry::new(Footprint { bytes: resident_bytes() - empty, checksum }).per(citizens)
}

fn run(city: &mut City, frames: u32) {
    (0..frames).for_each(|_| city.step().unwrap());
    city.world().complete_all_jobs().unwrap();
}

fn checksum(city: &mut City) -> u64 {
    u64::from_str_radix(&city.world().state_hash().unwrap().to_string()[..15], 16).unwrap()
}
