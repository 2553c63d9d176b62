//! The seasons. `services/climate.rs` tests the means of whole days.

use ashlar_ecs::Scheduler;
use ashlar_sim::calendar::FRAMES_PER_DAY;
use ashlar_sim::{City, Scenario};

use crate::village::run_frames;

#[test]
fn a_city_has_the_weather_of_its_first_month_and_that_changes_with_time() {
    for (month, temperatures) in [(12, -27.0..-9.0), (7, 23.0..37.0)] {
        let text = format!("climate = {{ temperature = [-20, 30], first_month = {month} }}");
        let scenario = Scenario::parse("climate.toml", text.as_bytes()).unwrap();
        let mut city = City::new(&scenario, Scheduler::default()).unwrap();
        let [early, late] = [1, FRAMES_PER_DAY / 64].map(|frames| run_frames(&mut city, frames));
        for now in [&early, &late] {
            assert!(temperatures.contains(&now.temperature), "{} in {month}", now.temperature);
        }
        assert!(early.temperature != late.temperature && early.precipitation != late.precipitation);
    }
}
