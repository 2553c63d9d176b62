//! The city's figures over a run of any length, in bounded memory.

use ashlar_ecs::Result;
use ashlar_sim::calendar::FRAMES_PER_TURN;
use ashlar_sim::components::Utility::{self, Electricity, Water};
use ashlar_sim::{City, Statistics};

/// About the width of a chart in pixels.
const MOST_POINTS: usize = 512;

pub struct Topic {
    pub title: &'static str,
    pub unit: &'static str,
    pub lines: &'static [(&'static str, Figure)],
}

type Figure = fn(&Statistics) -> f64;

pub const TOPICS: [Topic; 9] = [
    Topic {
        title: "Population",
        unit: "citizens",
        lines: &[("citizens", |city| city.census.population().into())],
    },
    Topic {
        title: "Homes and work",
        unit: "count",
        lines: &[
            ("free homes", |city| city.census.free_homes.map(f64::from).iter().sum()),
            ("homeless households", |city| city.census.homeless.into()),
            ("unemployed", |city| city.census.unemployed.into()),
        ],
    },
    Topic {
        title: "Demand for homes",
        unit: "points",
        lines: &[("household demand", |city| city.household_demand.into())],
    },
    Topic {
        title: "Electricity",
        unit: "units a turn",
        lines: &utility::<{ Electricity as usize }>(),
    },
    Topic { title: "Water", unit: "units a turn", lines: &utility::<{ Water as usize }>() },
    Topic {
        title: "Damage",
        unit: "buildings",
        lines: &[("awaiting repair", |city| city.census.damaged_buildings.into())],
    },
    Topic {
        title: "Temperature",
        unit: "°C",
        lines: &[("temperature", |city| city.temperature.into())],
    },
    Topic {
        title: "Precipitation",
        unit: "% of a downpour",
        lines: &[("precipitation", |city| 100.0 * f64::from(city.precipitation))],
    },
    Topic {
        title: "Weather events",
        unit: "events",
        lines: &[("under way", |city| city.census.weather_events.into())],
    },
];

const fn utility<const PLACE: usize>() -> [(&'static str, Figure); 3] {
    [
        ("supply", |city| city.grid.supply[PLACE] as f64),
        ("demand", |city| city.grid.demand[PLACE] as f64),
        ("delivered", |city| city.grid.delivered(Utility::ALL[PLACE]) as f64),
    ]
}

/// The sums of some samples: of their frames, and then of each line of each topic.
struct Point {
    samples: u32,
    sums: Vec<f64>,
}

impl Point {
    fn absorb(&mut self, later: &Self) {
        self.samples += later.samples;
        self.sums.iter_mut().zip(&later.sums).for_each(|(sum, more)| *sum += more);
    }
}

/// When the points get too many, neighbours merge. Dropping samples instead would alias with the day.
#[derive(Default)]
pub struct History {
    points: Vec<Point>,
    merges: u32,
}

impl History {
    /// Samples the city before its first frame, and just before each turn, when no job is left that
    /// reading would have to wait for.
    pub fn visit(&mut self, city: &City) -> Result<()> {
        if self.points.is_empty() || city.world().frame().is_multiple_of(FRAMES_PER_TURN.into()) {
            self.sample(city)?;
        }
        Ok(())
    }

    pub fn sample(&mut self, city: &City) -> Result<()> {
        let statistics = city.statistics()?;
        let lines = TOPICS.iter().flat_map(|topic| topic.lines);
        let figures = lines.map(|(_, figure)| figure(&statistics));
        self.add([city.world().frame() as f64].into_iter().chain(figures).collect());
        Ok(())
    }

    fn add(&mut self, sample: Vec<f64>) {
        let (point, full) = (Point { samples: 1, sums: sample }, self.samples_a_point());
        if let Some(last) = self.points.last_mut().filter(|last| last.samples < full) {
            return last.absorb(&point);
        }
        if self.points.len() == MOST_POINTS {
            self.points.dedup_by(|later, earlier| {
                let has_room = earlier.samples == full;
                has_room.then(|| earlier.absorb(later)).is_some()
            });
            self.merges += 1;
        }
        self.points.push(point);
    }

    pub fn samples_a_point(&self) -> u32 {
        1 << self.merges
    }

    /// For each line of each topic, its mean frames and values.
    pub fn lines(&self) -> impl Iterator<Item = Vec<(f64, f64)>> {
        let mean = |point: &Point, place: usize| point.sums[place] / f64::from(point.samples);
        (1..self.points.first().map_or(0, |point| point.sums.len())).map(move |place| {
            self.points.iter().map(|point| (mean(point, 0), mean(point, place))).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_history_keeps_few_points_that_are_even_means() {
        let mut history = History::default();
        (0..100_000).for_each(|n| history.add(vec![n.into(), f64::from(n % 2)]));
        let line = history.lines().next().unwrap();
        assert_eq!((line.len(), history.samples_a_point()), (391, 256));
        assert_eq!(line[..2], [(127.5, 0.5), (383.5, 0.5)]);
        assert!(line.iter().all(|&(_, value)| value == 0.5));
    }
}
