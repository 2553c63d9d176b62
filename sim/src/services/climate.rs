//! The weather.

use std::f32::consts::TAU;

use ashlar_ecs::{System, SystemResult, SystemState, state_fields};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::HOUSEHOLD_INTERVAL;
use crate::calendar::{FRAMES_PER_DAY, FRAMES_PER_YEAR, updates_every};
use crate::scenario::{Climate, Pinned};

/// How far noon and midnight lie from a day's mean, in degrees.
const DAILY_SWING: f32 = 3.0;

/// Spells of weather: the frames that one lasts, and how far it strays from the season's mean.
const SPELL: u64 = FRAMES_PER_DAY as u64 / 8;
const TEMPERATURE_SPELLS: f32 = 4.0;
const PRECIPITATION_SPELLS: f32 = 0.45;

/// Serves the temperature and the precipitation. Both follow from the seed and the frame alone.
#[derive(Debug, Default)]
pub struct ClimateSystem {
    temperature: f32,
    precipitation: f32,
}

impl ClimateSystem {
    /// In degrees Celsius.
    pub fn temperature(&self) -> f32 {
        self.temperature
    }

    /// From 0 for dry weather to 1 for a downpour.
    pub fn precipitation(&self) -> f32 {
        self.precipitation
    }
}

impl System for ClimateSystem {
    state_fields!(temperature, precipitation);
    updates_every!(HOUSEHOLD_INTERVAL);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (climate, pinned) = (state.resource::<Climate>()?, state.resource::<Pinned>()?);
        let frame = state.frame();
        self.temperature = pinned.temperature.unwrap_or_else(|| temperature(climate, frame));
        self.precipitation = pinned.precipitation.unwrap_or_else(|| precipitation(climate, frame));
        Ok(())
    }
}

fn temperature(climate: &Climate, frame: u64) -> f32 {
    let time_of_day = DAILY_SWING * (2.0 * wave(frame, FRAMES_PER_DAY) - 1.0);
    let spell = TEMPERATURE_SPELLS * spells(climate.seed, frame);
    seasonal(climate, climate.temperature, frame) + time_of_day + spell
}

fn precipitation(climate: &Climate, frame: u64) -> f32 {
    let spell = PRECIPITATION_SPELLS * spells(!climate.seed, frame);
    (seasonal(climate, climate.precipitation, frame) + spell).clamp(0.0, 1.0)
}

/// Midwinter is the start of January, and midsummer the start of July.
fn seasonal(climate: &Climate, [winter, summer]: [f32; 2], frame: u64) -> f32 {
    let first_frame = u64::from(climate.first_month.saturating_sub(1)) * u64::from(FRAMES_PER_DAY);
    winter + (summer - winter) * wave(frame.wrapping_add(first_frame), FRAMES_PER_YEAR)
}

/// 0 at the start of each period, and 1 in its middle.
fn wave(frame: u64, period: u32) -> f32 {
    let phase = (frame % u64::from(period)) as f32 / period as f32;
    0.5 - 0.5 * libm::cosf(TAU * phase)
}

/// From -1 to 1. It glides from each spell's random value to the next one's.
fn spells(seed: u64, frame: u64) -> f32 {
    let stream = SplitMix64::seed_from_u64(seed).next_u64();
    let value_of = |spell: u64| {
        let draw = SplitMix64::seed_from_u64(stream ^ spell).next_u64() as i32;
        draw as f32 / i32::MAX as f32
    };
    let (from, to) = (value_of(frame / SPELL), value_of(frame / SPELL + 1));
    from + (to - from) * wave(frame % SPELL, 2 * SPELL as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    /// The mean temperature and precipitation of the first day.
    fn means(first_month: u32) -> [f32; 2] {
        const READINGS: u32 = 16;
        let text = format!(
            "[climate]\ntemperature = [-20, 30]\nprecipitation = [0.1, 0.9]\nfirst_month = {first_month}"
        );
        let climate = Scenario::parse("climate.toml", text.as_bytes()).unwrap().climate;
        let mut sums = [0.0; 2];
        for reading in 1..=READINGS {
            let frame = u64::from(reading * FRAMES_PER_DAY / READINGS);
            let rain = precipitation(&climate, frame);
            assert!((0.0..=1.0).contains(&rain));
            sums = [sums[0] + temperature(&climate, frame), sums[1] + rain];
        }
        sums.map(|sum| sum / READINGS as f32)
    }

    #[test]
    fn winter_and_summer_have_the_scenarios_means() {
        let ([cold, dry], [warm, wet]) = (means(12), means(7));
        assert!((-22.0..-16.0).contains(&cold) && (26.0..32.0).contains(&warm), "{cold} {warm}");
        assert!(dry < 0.35 && wet > 0.65, "{dry} {wet}");
    }
}
