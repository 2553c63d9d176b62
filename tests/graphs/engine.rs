//! Takes a program's steps in a real world.

use ashlar_ecs::{
    Component, ComponentLookup, Entity, EntityManager, Error, JobError, JobHandle, NativeArray,
    ReadLookup, Result, WriteLookup,
};
use ashlar_tests::{Armor, Health, Seat};

use crate::graphs::program::*;

#[derive(Component, Clone, Copy)]
struct Row(u32);

pub struct Places {
    entities: [Entity; ROWS],
    containers: [NativeArray<u32>; PLACES - COMPONENT_TYPES],
}

/// Evaluates one body with `$T` as the place's component type, or the other with its container.
macro_rules! at {
    ($places:expr, $place:expr, $T:ident => $of_type:expr, $array:ident => $of_array:expr) => {
        match $place {
            0 => at!($T = Health, $of_type),
            1 => at!($T = Armor, $of_type),
            2 => at!($T = Seat, $of_type),
            place => {
                let $array = &$places.containers[place - COMPONENT_TYPES];
                $of_array
            }
        }
    };
    ($T:ident = $type:ty, $body:expr) => {{
        type $T = $type;
        $body
    }};
}

/// A job's view of the place that it reads.
trait Source {
    fn value(&self, row: usize, entity: Entity) -> u32;
}

impl Source for &[u32] {
    fn value(&self, row: usize, _: Entity) -> u32 {
        self[row]
    }
}

macro_rules! sources {
    ($($T:ty),*) => {$(
        impl Source for ComponentLookup<'_, $T> {
            fn value(&self, _: usize, entity: Entity) -> u32 {
                self[entity].0
            }
        }
    )*};
}
sources!(Health, Armor, Seat);

impl Places {
    pub fn new(world: &mut EntityManager) -> Self {
        let [health, armor, seat, containers @ ..]: [_; PLACES] = std::array::from_fn(first_values);
        let entities = std::array::from_fn(|row| {
            let components = (Health(health[row]), Armor(armor[row]), Seat(seat[row]));
            let entity = world.create_entity(components).unwrap();
            world.add_component(entity, Row(row as u32)).unwrap();
            entity
        });
        Self { entities, containers: containers.map(|values| NativeArray::from(values.to_vec())) }
    }

    /// `jobs` are those scheduled so far.
    pub fn take(
        &self,
        step: &Step,
        world: &mut EntityManager,
        jobs: &mut Vec<JobHandle>,
    ) -> Outcome {
        match self.try_take(step, world, jobs) {
            Ok(seen) => seen.map_or(Outcome::Done, Outcome::Saw),
            Err(Error::Job(JobError::Aliased { .. })) => Outcome::Aliased,
            Err(Error::Job(JobError::Conflict { .. })) => Outcome::Conflict,
            Err(Error::Job(JobError::HeldByJob { .. })) => Outcome::HeldByJob,
            Err(other) => panic!("{other}"),
        }
    }

    fn try_take(
        &self,
        step: &Step,
        world: &mut EntityManager,
        jobs: &mut Vec<JobHandle>,
    ) -> Result<Option<Values>> {
        let aged = |ages: &[Age]| {
            JobHandle::combine(ages.iter().filter_map(|&age| jobs.iter().nth_back(age)))
        };
        match step {
            Step::Job { transfer, after } => {
                let scheduled = self.schedule(transfer, world, &aged(after))?;
                jobs.extend(scheduled);
            }
            Step::Complete(ages) => aged(ages).complete()?,
            Step::Poll(age) => _ = aged(&[*age]).is_completed(),
            Step::Read(place) => return self.read(*place, world).map(Some),
            Step::Write(place) => at!(self, *place,
                T => world.for_each::<&mut T>(|value| mix(&mut value.0, 0))?,
                array => array.write()?.iter_mut().for_each(|value| mix(value, 0))),
            Step::ChangeStructure => _ = world.create_entity(())?,
        }
        Ok(None)
    }

    pub fn read(&self, place: usize, world: &EntityManager) -> Result<Values> {
        let mut values = [0; ROWS];
        for (row, value) in values.iter_mut().enumerate() {
            *value = at!(self, place,
                T => world.get_component::<T>(self.entities[row])?.0,
                array => array.read()?[row]);
        }
        Ok(values)
    }

    /// An immediate job has no handle.
    pub fn schedule(
        &self,
        &Transfer { from, to, shape }: &Transfer,
        world: &mut EntityManager,
        after: &JobHandle,
    ) -> Result<Option<JobHandle>> {
        let entities = self.entities;
        macro_rules! with_source {
            ($source:expr) => {
                at!(self, to,
                T => match shape {
                    Shape::Parallel => (world.entity_job::<(Entity, &Row, &mut T)>())
                        .with($source)
                        .after(after)
                        .schedule_parallel(|(entity, row, to), from| {
                            mix(&mut to.0, from.value(row.0 as usize, entity));
                        })
                        .map(Some),
                    _ => on_one_thread!((WriteLookup::<T>::new(), $source), |(to, from), row| {
                        mix(&mut to[entities[row]].0, from.value(row, entities[row]));
                    }),
                },
                array => match shape {
                    Shape::Parallel => (world.job((array.per_batch(), $source)).after(after))
                        .schedule_parallel(ROWS, 3, move |(to, from), row| {
                            mix(&mut to[row], from.value(row, entities[row]));
                        })
                        .map(Some),
                    _ => on_one_thread!((array.read_write(), $source), |(to, from), row| {
                        mix(&mut to[row], from.value(row, entities[row]));
                    }),
                })
            };
        }
        macro_rules! on_one_thread {
            ($tickets:expr, |$views:pat_param, $row:ident| $code:block) => {{
                let job = world.job($tickets).after(after);
                if shape == Shape::Immediate {
                    job.run_for(ROWS, |$views, $row| $code).map(|()| None)
                } else {
                    job.schedule_for(ROWS, move |$views, $row| $code).map(Some)
                }
            }};
        }
        at!(self, from,
            Read => with_source!(ReadLookup::<Read>::new()),
            read => with_source!(read.read_only()))
    }
}
