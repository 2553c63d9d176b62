//! Spreads settlers evenly over the places that there are for them.

use std::marker::PhantomData;

use ashlar_ecs::{Entity, EntityManager, Result, With};

use crate::components::Capacity;
use crate::life::Search;
use crate::ports::Random;

/// Hands out homes, jobs or study places, building by building in the order of their plots. So
/// those who are settled one after another live, work and study near each other, and lie near each
/// other in memory.
pub(super) struct Allotment<S> {
    /// The holder of each place, the next one last.
    places: Vec<Entity>,
    seekers_left: usize,
    search: PhantomData<S>,
}

impl<S: Search> Allotment<S> {
    pub(super) fn new(world: &EntityManager, seekers: usize) -> Result<Self> {
        let mut places = Vec::new();
        for (holder, capacity, ()) in world.iter::<(Entity, &Capacity, With<S::Holder>)>()? {
            places.extend(std::iter::repeat_n(holder, capacity.0 as usize));
        }
        places.reverse();
        Ok(Self { places, seekers_left: seekers, search: PhantomData })
    }

    /// Gives the next seeker a place, or leaves it looking.
    pub(super) fn place(
        &mut self,
        world: &mut EntityManager,
        seeker: Entity,
        random: &mut Random,
    ) -> Result<()> {
        let holder = self.next_holder(random);
        if let Some(holder) = holder {
            world.get_buffer_mut(holder)?.push(S::OCCUPANT(seeker));
            world.set_component(seeker, S::LINK(holder))?;
        }
        world.set_component_enabled::<S::Seeker>(seeker, holder.is_none())
    }

    /// If seekers outnumber places, or places seekers, the surplus is skipped at random, so that
    /// both run out together.
    fn next_holder(&mut self, random: &mut Random) -> Option<Entity> {
        let mut chance = |of: usize, in_all: usize| (random.next_int(in_all as i32) as usize) < of;
        let seekers = self.seekers_left;
        self.seekers_left -= 1;
        if !chance(self.places.len(), seekers) {
            return None;
        }
        while !chance(seekers, self.places.len()) {
            self.places.pop();
        }
        self.places.pop()
    }
}
