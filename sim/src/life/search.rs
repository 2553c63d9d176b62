//! Idiom: find in parallel, and then decide on one thread. Two seekers must not take one place, and
//! a parallel job may not write through a lookup anyway.

use std::marker::PhantomData;

use ashlar_ecs::{
    BufferElement, BufferLookupMut, Component, Enableable, EnabledMut, Entity, EntityQuery,
    NativeList, Query, System, SystemResult, SystemState, With, Without, state_fields, ticket,
};

use crate::components::{
    Capacity, College, Company, CurrentBuilding, Damaged, Deleted, Employee, Homeless, Occupation,
    Pupil, Renter, Residential, School, SeeksCollege, SeeksJob, SeeksSchool,
};
use crate::ports::RandomSeed;

/// A kind of place that is looked for.
pub(crate) trait Search: Default + Send + 'static {
    /// The names of the job that finds places and of the job that assigns them.
    const JOBS: [&str; 2];
    /// Enabled on an entity that looks for a place. Switching it moves no entity to another chunk.
    type Seeker: Component + Enableable;
    /// Marks a building that has such places.
    type Holder: Component;
    /// An element of the holder's list of occupants.
    type Occupant: BufferElement;
    /// The seeker's reference to the holder.
    type Link: Component;

    const OCCUPANT: fn(Entity) -> Self::Occupant;
    const LINK: fn(Entity) -> Self::Link;
}

macro_rules! searches {
    ($($search:ident: $seeker:ty, $holder:ty, $occupant:ident, $link:ident, $names:expr;)*) => {$(
        #[derive(Default)]
        pub(crate) struct $search;

        impl Search for $search {
            const JOBS: [&str; 2] = $names;
            type Seeker = $seeker;
            type Holder = $holder;
            type Occupant = $occupant;
            type Link = $link;
            const OCCUPANT: fn(Entity) -> $occupant = $occupant;
            const LINK: fn(Entity) -> $link = $link;
        }
    )*};
}

searches! {
    ForHome: Homeless, Residential, Renter, CurrentBuilding, ["FindHomesJob", "MoveInJob"];
    ForJob: SeeksJob, Company, Employee, Occupation, ["FindWorkplacesJob", "HireJob"];
    ForSchool: SeeksSchool, School, Pupil, Occupation, ["FindSchoolsJob", "EnrolChildrenJob"];
    ForCollege: SeeksCollege, College, Pupil, Occupation, ["FindCollegesJob", "EnrolStudentsJob"];
}

/// Gives each seeker a place with a random holder, while any is free.
#[derive(Default)]
pub(crate) struct SearchSystem<S> {
    holders: EntityQuery,
    search: PhantomData<S>,
}

struct Vacancy {
    holder: Entity,
    free: u32,
}

impl<S: Search> System for SearchSystem<S> {
    state_fields!(holders, search);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        let seekers = state.query().all::<(S::Seeker, S::Link)>().none::<Deleted>();
        let seekers = seekers.named("seekers").build()?;
        self.holders = state
            .query()
            .all::<(S::Holder, Capacity, S::Occupant)>()
            .none::<Damaged>()
            .named("holders")
            .build()?;
        state.require_for_update(&seekers)?;
        Ok(state.require_for_update(&self.holders)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let [finding, deciding] = S::JOBS;
        let mut random = RandomSeed::next(state)?.get_random(0);

        let vacancies = NativeList::temporary(self.holders.count_ignoring_filters(state)?);
        state
            .entity_job::<(Entity, &Capacity, &[S::Occupant])>()
            .matching(&self.holders)
            .with(vacancies.parallel_writer())
            .named(finding)
            .schedule_parallel(|(holder, capacity, occupants), vacancies| {
                if let free @ 1.. = capacity.free(occupants) {
                    vacancies.push(Vacancy { holder, free });
                }
            })?;

        let views = ticket::<(
            Query<(Entity, &mut S::Link, EnabledMut<S::Seeker>, With<S::Seeker>, Without<Deleted>)>,
            BufferLookupMut<S::Occupant>,
        )>();
        state.job((vacancies.read_write(), views)).named(deciding).schedule(
            move |(vacancies, (seekers, mut occupants))| {
                for (seeker, link, seeking, ..) in seekers {
                    let pick = random.next_int(vacancies.len() as i32) as usize;
                    let Some(Vacancy { holder, free }) = vacancies.get_mut(pick) else { break };

                    occupants.get_mut(*holder).expect("it was listed").push(S::OCCUPANT(seeker));
                    *link = S::LINK(*holder);
                    seeking.set(false);
                    *free -= 1;
                    if *free == 0 {
                        vacancies.swap_remove(pick);
                    }
                }
            },
        )?;
        Ok(())
    }
}
