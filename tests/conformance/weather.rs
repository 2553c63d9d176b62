//! The limit on a phenomenon's events, which no scenario file can reach.

use ashlar_ecs::Scheduler;
use ashlar_sim::components::WeatherPhenomenonData;
use ashlar_sim::ports::SeedStreams;
use ashlar_sim::{City, EventKind, Scenario};

/// Both phenomena are in ideal weather. The chance of `follower` is 50, so it shows one draw.
const SCENARIO: &str = r#"
phenomenon = [
    { name = "endless", probability = 0, temperature = [0, 20], rain = [0, 1] },
    { name = "follower", probability = 1.46484375, temperature = [0, 20], rain = [0, 1] },
]

[pinned]
population = 0
household_demand = 0
low_density_factors = {}
medium_density_factors = {}
high_density_factors = {}
study_positions = [0, 0, 0, 0, 0]
temperature = 10
precipitation = 0
"#;

/// How often `endless` and `follower` occur in frame 0, with `probability` given to `endless`.
fn occurrences(seed: u64, probability: f32) -> [usize; 2] {
    let mut scenario = Scenario::parse("weather.toml", SCENARIO.as_bytes()).unwrap();
    scenario.seed = seed;
    let mut city = City::new(&scenario, Scheduler::default()).unwrap();

    let world = city.world_mut();
    let phenomena = world.query().all::<WeatherPhenomenonData>().build().unwrap();
    let endless = phenomena.to_entity_array(world).unwrap()[0];
    world.get_component_mut::<WeatherPhenomenonData>(endless).unwrap().probability = probability;

    city.step().unwrap();
    let events = city.events().unwrap();
    ["endless", "follower"].map(|prefab| {
        events.iter().filter(|event| matches!(event.kind, EventKind::Weather { prefab: own, .. } if own == prefab)).count()
    })
}

#[test]
fn a_row_stops_at_1024_events() {
    for probability in [1e4, f32::MAX, f32::INFINITY] {
        assert_eq!(occurrences(0, probability)[0], 1024, "{probability}");
    }
}

#[test]
fn a_row_at_the_limit_stops_before_it_draws_again() {
    for seed in 0..16 {
        let mut random = SeedStreams::new(seed).next_seed("WeatherHazardSystem").get_random(0);
        for _ in 0..1024 {
            random.draw();
        }
        let follows = random.next_float() < 0.5;
        assert_eq!(occurrences(seed, f32::INFINITY), [1024, follows.into()], "seed {seed}");
    }
}
