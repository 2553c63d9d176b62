//! The seasons.

use ashlar_ecs::Scheduler;
use ashlar_sim::calendar::FRAMES_PER_DAY;
use ashlar_sim::{City, Scenario};

use crate::village::run_frames;

/// The mean temperature and precipitation of the first day.
fn means(first_month: u32) -> [f32; 2] {
    const READINGS: u32 = 16;
    let text = format!(
        "climate = {{ temperature = [-20, 30], precipitation = [0.1, 0.9], first_month = {first_month} }}"
    );
    let scenario = Scenario::parse("climate.toml", text.as_bytes()).unwrap();
    let mut city = City::new(&scenario, Scheduler::default()).unwrap();
    let mut sums = [0.0; 2];
    for _ in 0..READINGS {
        let now = run_frames(&mut city, FRAMES_PER_DAY / READINGS);
        assert!((0.0..=1.0).contains(&now.precipitation));
        sums = [sums[0] + now.temperature, sums[1] + now.precipitation];
    }
    sums.map(|sum| sum / READINGS as f32)
}

#[test]
fn winter_and_summer_have_the_scenarios_means() {
    let ([cold, dry], [warm, wet]) = (means(12), means(7));
    assert!((-22.0..-16.0).contains(&cold) && (26.0..32.0).contains(&warm), "{cold} {warm}");
    assert!(dry < 0.35 && wet > 0.65, "{dry} {wet}");
}
