//! The game's `WeatherHazardSystem`.

use ashlar_ecs::{
    ArchetypeChunk, Columns, Enabled, EntityQuery, GroupId, JobData, ParallelCommands, ReadColumn,
    System, SystemResult, SystemState, state_fields,
};

use super::math::clamp;
use super::random::RandomSeed;
use crate::components::{Bounds, EventData, Locked, PrefabRef, WeatherPhenomenonData};
use crate::services::{CityConfigurationSystem, ClimateSystem, EndFrameBarrier};

/// The seconds in 2,048 frames.
const TIME_DELTA: f32 = 34.133335;

const MAX_EVENTS_PER_ROW: usize = 1024;

/// Starts weather events, 128 times a day, by how well the weather suits each phenomenon.
///
/// - **Quirk:** a rain range that is closed at both ends, such as 0.4 to 0.6, restricts nothing.
/// - **Ours:** a phenomenon stops at 1,024 events an update. In the game an infinite chance
///   never ends.
#[derive(Debug, Default)]
#[doc(alias = "WeatherHazardJob")]
pub struct WeatherHazardSystem {
    phenomena: EntityQuery,
}

impl System for WeatherHazardSystem {
    state_fields!(phenomena);

    fn update_interval(&self, _: GroupId) -> u32 {
        2048
    }

    fn update_offset(&self, _: GroupId) -> Option<u32> {
        Some(0)
    }

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        state.get_or_create_system::<ClimateSystem>()?;
        state.get_or_create_system::<CityConfigurationSystem>()?;
        state.get_or_create_system::<EndFrameBarrier>()?;

        // Every phenomenon has `Locked`, so here "none" means "disabled".
        self.phenomena = state
            .query()
            .all::<(EventData, WeatherPhenomenonData)>()
            .none::<Locked>()
            .named("phenomena")
            .build()?;
        Ok(state.require_for_update(&self.phenomena)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let job = WeatherHazardJob {
            events: Columns::new(),
            phenomena: Columns::new(),
            locked: Columns::new(),
            commands: state
                .system_mut::<EndFrameBarrier>()?
                .create_command_buffer()
                .parallel_writer(),
            seed: RandomSeed::next(state)?,
            time_delta: TIME_DELTA,
            temperature: state.system::<ClimateSystem>()?.temperature(),
            rain: state.system::<ClimateSystem>()?.precipitation(),
            natural_disasters: state.system::<CityConfigurationSystem>()?.natural_disasters(),
        };
        let hazards = state
            .chunk_job(&self.phenomena, job)
            .schedule_parallel(|job, chunk| job.execute(chunk))?;
        state.system_mut::<EndFrameBarrier>()?.add_job_handle_for_producer(&hazards);
        Ok(())
    }
}

#[derive(JobData)]
struct WeatherHazardJob {
    events: ReadColumn<EventData>,
    phenomena: ReadColumn<WeatherPhenomenonData>,
    locked: Columns<Enabled<Locked>>,
    commands: ParallelCommands,
    #[job(value)]
    seed: RandomSeed,
    #[job(value)]
    time_delta: f32,
    #[job(value)]
    temperature: f32,
    #[job(value)]
    rain: f32,
    #[job(value)]
    natural_disasters: bool,
}

impl WeatherHazardJobView<'_> {
    fn execute(mut self, chunk: &ArchetypeChunk) {
        let mut random = self.seed.get_random(chunk.unfiltered_index() as u32);
        let mut commands = self.commands.with_key(chunk.unfiltered_index());

        for (row, phenomenon) in self.phenomena.iter().enumerate() {
            // Step 1.
            let does_damage = phenomenon.damage_severity != 0.0;
            if self.locked.contains(row) || (does_damage && !self.natural_disasters) {
                continue;
            }

            let warmth = warmth(phenomenon.temperature, self.temperature);
            let wetness = wetness(phenomenon.rain, self.rain);

            // Step 4. A chance of 0 still costs one draw.
            let mut chance = phenomenon.probability * warmth * wetness * self.time_delta;
            let mut events = 0;
            while events < MAX_EVENTS_PER_ROW && random.next_float_below(100.0) < chance {
                let event = commands.create_entity_of(self.events[row].0);
                commands.set_component(event, PrefabRef(chunk.entities()[row]));
                chance -= 100.0;
                events += 1;
            }
        }
    }
}

/// Step 2: 1 in the middle of the range, falling to 0 at its ends.
fn warmth(range: Bounds, temperature: f32) -> f32 {
    let centre = (range.min + range.max) * 0.5;
    let reach = f32::max(0.5, (range.max - range.min) * 0.5);
    let t = (temperature - centre) / reach;
    f32::max(0.0, 1.0 - t * t)
}

/// Step 3: rises towards the one end of the range that is open.
fn wetness(range: Bounds, rain: f32) -> f32 {
    let (open_at_top, open_at_bottom) = (range.max > 0.999, range.min < 0.001);
    let width = f32::max(0.001, range.max - range.min);
    match (open_at_top, open_at_bottom) {
        (true, false) => clamp((rain - range.min) / width, 0.0, 1.0),
        (false, true) => clamp((range.max - rain) / width, 0.0, 1.0),
        (true, true) | (false, false) => 1.0,
    }
}
