//! The game's `FlowUtils`.

use std::ops::AddAssign;

use ashlar_ecs::{BufferLookup, ComponentLookup, Entity};

use super::math::clamp_int;
use crate::components::{Citizen, Employee, HouseholdCitizen, Renter, SpawnableBuildingData};

/// Takes one consumer's fair part of `supply`, and its `demand` off `total_demand`. Returns what
/// it took. It does nothing for a demand that is not positive, and no input makes it panic.
///
/// - **Quirk:** with supply above total demand it takes more than was asked, so cap the supply at
///   the total demand first.
/// - **Quirk:** `· 100` wraps above 21,474,836, so keep both totals below that.
/// - **Ours:** where the ratio is 0 the game divides by zero; we take the quotient as 0.
///
/// ```
/// # use ashlar_sim::ports::consume_from_total;
/// let (mut supply, mut total_demand) = (200, 400);
/// assert_eq!(consume_from_total(100, &mut supply, &mut total_demand), 50);
/// assert_eq!((supply, total_demand), (150, 300));
/// ```
#[doc(alias = "ConsumeFromTotal")]
pub fn consume_from_total(demand: i32, supply: &mut i32, total_demand: &mut i32) -> i32 {
    if demand <= 0 {
        return 0;
    }
    let ratio = total_demand.wrapping_mul(100) / demand;
    let fair_part = if ratio == 0 { 0 } else { supply.wrapping_mul(100).wrapping_div(ratio) };
    let others_demand = total_demand.wrapping_sub(demand);
    let taken = clamp_int(fair_part, supply.wrapping_sub(others_demand), *supply);
    *supply = supply.wrapping_sub(taken);
    *total_demand = others_demand;
    taken
}

/// How much a building consumes for the people in it: more for each of them, and less the higher
/// its level and their education.
#[doc(alias = "GetRenterConsumptionMultiplier")]
pub fn renter_consumption_multiplier(
    prefab: Entity,
    renters: &[Renter],
    household_citizens: &BufferLookup<HouseholdCitizen>,
    employees: &BufferLookup<Employee>,
    citizens: &ComponentLookup<Citizen>,
    spawnable_data: &ComponentLookup<SpawnableBuildingData>,
) -> f32 {
    let mut people = People::default();
    for &Renter(renter) in renters {
        // A household's buffer counts even when it is empty.
        if let Some(members) = household_citizens.try_get(renter) {
            members.iter().for_each(|member| people += People::one(citizens.try_get(member.0)));
        } else if let Some(workers) = employees.try_get(renter) {
            workers.iter().for_each(|worker| people += People::one(citizens.try_get(worker.0)));
        }
    }
    people.multiplier(prefab, spawnable_data)
}

/// The sums of [`renter_consumption_multiplier`]. They wrap, so their order makes no difference.
#[derive(Clone, Copy, Default)]
pub(crate) struct People {
    count: i32,
    education: i32,
}

impl People {
    /// An entry without a [`Citizen`] counts for nobody.
    #[inline]
    pub(crate) fn one(citizen: Option<&Citizen>) -> Self {
        citizen.map_or_else(Self::default, |one| Self { count: 1, education: one.education.into() })
    }

    #[inline]
    pub(crate) fn multiplier(
        self,
        prefab: Entity,
        spawnable_data: &ComponentLookup<SpawnableBuildingData>,
    ) -> f32 {
        if self.count == 0 {
            return 0.0;
        }
        let level = spawnable_data.try_get(prefab).map_or(5.0, |data| f32::from(data.level));
        let (people, education) = (self.count as f32, self.education as f32);
        5.0 * people / (level + 0.5 * (education / people))
    }
}

impl AddAssign for People {
    #[inline]
    fn add_assign(&mut self, others: Self) {
        self.count = self.count.wrapping_add(others.count);
        self.education = self.education.wrapping_add(others.education);
    }
}
