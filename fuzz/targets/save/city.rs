//! A save as a city's. One that is accepted may hold values that no city reaches. A frame may then
//! fail, but only with an error, and the world can still be saved.

use std::panic;
use std::sync::{Arc, Mutex};

use ashlar_ecs::{Save, Scheduler};
use ashlar_fuzz::Checked;
use ashlar_fuzz::program::assert_saves_as;
use ashlar_sim::components::HouseholdData;
use ashlar_sim::{City, Scenario};
use libfuzzer_sys::Corpus;

pub fn check(save: &Save) -> Checked<Corpus> {
    let Ok(mut city) = City::load(save, Scheduler::default()) else { return Ok(Corpus::Reject) };
    let again = city.world().save()?;
    assert_saves_as(City::load(&again, Scheduler::default())?.world(), &again);
    city.fortunes()?;

    // Millions may come, which only takes long.
    let mut is_slow = city.statistics()?.household_demand > 1000;
    city.world_mut().for_each::<&HouseholdData>(|data| is_slow |= data.size() > 50)?;
    for _ in 0..if is_slow { 0 } else { 2 } {
        // Every system updates on this frame.
        let frame = city.world().frame();
        city.world_mut().set_frame(frame.checked_next_multiple_of(2048).unwrap_or(frame));
        step(&mut city);
        _ = (city.events(), city.statistics().map(|statistics| statistics.census.population()));
        city.world().check_invariants()?;
    }
    city.world().save()?;
    Ok(Corpus::Keep)
}

/// A job's panic is returned as an error, so the city's own code may have one. libFuzzer's hook
/// would abort at once. It still does for the engine's, and so does a panic that leaves `step`.
fn step(city: &mut City) {
    static LAST: Mutex<String> = Mutex::new(String::new());

    let aborting = Arc::new(panic::take_hook());
    let hook = aborting.clone();
    panic::set_hook(Box::new(move |info| match info.location() {
        Some(at) if at.file().contains("sim/src/") => *LAST.lock().unwrap() = info.to_string(),
        _ => hook(info),
    }));
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| city.step()));
    drop(panic::take_hook());
    panic::set_hook(Arc::into_inner(aborting).expect("the other was dropped"));
    assert!(outcome.is_ok(), "a system {}", LAST.lock().unwrap());
}

/// It has newcomers, storms that have begun and others that have not.
pub fn seed() -> Checked<Save> {
    let scenario = Scenario::parse("hamlet.toml", include_bytes!("../hamlet.toml"))?;
    let mut city = City::new(&scenario, Scheduler::default())?;
    for frame in [0, 256, 2048] {
        city.world_mut().set_frame(frame);
        city.step()?;
    }
    Ok(city.world().save()?)
}
