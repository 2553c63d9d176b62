//! A save as a city's. One that is accepted may fail to run, with an error, but nothing may panic.

use ashlar_ecs::{Save, Scheduler};
use ashlar_fuzz::Checked;
use ashlar_fuzz::program::assert_saves_as;
use ashlar_sim::components::HouseholdData;
use ashlar_sim::{City, Scenario};

pub fn check(save: &Save) -> Checked {
    let Ok(mut city) = City::load(save, Scheduler::default()) else { return Ok(()) };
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
        _ = city.step();
        _ = (city.events(), city.statistics().map(|statistics| statistics.census.population()));
        city.world().check_invariants()?;
    }
    Ok(())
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
