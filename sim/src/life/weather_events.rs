//! Idiom: an entity's stage of life is its archetype. An event without a `Duration` has yet to begin.

use ashlar_ecs::{
    ChunkIndex, Entity, EntityQuery, ReadColumn, ReadLookup, Resource, System, SystemResult,
    SystemState, state_fields,
};

use super::Turn;
use crate::calendar::FRAMES_PER_TURN;
use crate::components::{
    Duration, Hazard, PrefabRef, WeatherExtentData, WeatherPhenomenon, WeatherPhenomenonData,
};
use crate::ports::RandomSeed;
use crate::vocabulary::{CurrentTransform, fixed};

/// The ground that the city's plots cover, from the origin to the east and the north.
#[derive(Resource, Clone, Copy, Debug)]
#[resource(name = "city::Area")]
pub(crate) struct Area {
    pub(crate) metres: [f32; 2],
}

/// Gives each new weather event a place and an end, and destroys those that are over.
#[derive(Default)]
pub(crate) struct WeatherEventSystem {
    new: EntityQuery,
}

impl System for WeatherEventSystem {
    state_fields!(new);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.new = state
            .query()
            .all::<(WeatherPhenomenon, PrefabRef)>()
            .none::<Duration>()
            .named("new events")
            .build()?;
        let events = state.query().all::<WeatherPhenomenon>().named("events").build()?;
        Ok(state.require_for_update(&events)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (seed, frame, &area) =
            (RandomSeed::next(state)?, state.frame(), state.resource::<Area>()?);

        let tickets = (
            ReadColumn::<PrefabRef>::new(),
            ReadLookup::<WeatherPhenomenonData>::new(),
            ReadLookup::<WeatherExtentData>::new(),
            state.create_command_buffer::<Turn>()?.parallel_writer(),
        );
        state.chunk_job(&self.new, tickets).named("BeginWeatherJob").schedule_parallel(
            move |(prefabs, phenomena, extents, mut commands), chunk| {
                let mut random = seed.get_random(chunk.unfiltered_index() as u32);
                let mut commands = commands.with_key(chunk.unfiltered_index());

                for (&event, &PrefabRef(prefab)) in chunk.entities().iter().zip(prefabs) {
                    let WeatherExtentData { radius, duration } = extents[prefab];
                    let [east, north] =
                        area.metres.map(|side| random.next_float_below(side).into());
                    let place = CurrentTransform { position: fixed([east, 0.0, north]) };
                    let end_frame = frame + u64::from(duration);
                    commands.add_component(event, (place, Duration { end_frame }));

                    let expected_hits = phenomena[prefab].damage_severity / 100.0;
                    if expected_hits > 0.0 {
                        let chance = expected_hits / duration.div_ceil(FRAMES_PER_TURN) as f32;
                        commands.add_component(event, Hazard { radius, chance });
                    }
                }
            },
        )?;

        let commands = state.create_command_buffer::<Turn>()?.parallel_writer();
        state
            .entity_job::<(Entity, &Duration, ChunkIndex)>()
            .with(commands)
            .named("EndWeatherJob")
            .schedule_parallel(move |(event, duration, chunk), commands| {
                if frame >= duration.end_frame {
                    commands.with_key(chunk).destroy_entity(event);
                }
            })?;
        Ok(())
    }
}
