//! The game's `BuildingUtils`.

use ashlar_ecs::{ComponentLookup, Entity};

use super::random::Random;
use crate::components::{OutsideConnectionData, PrefabRef, TransferType};

/// Draws a way to travel by its share, and then one of the `connections` that allow it.
///
/// **Quirk:** `random` is a copy. The caller's generator does not advance, so whatever it draws
/// next sees the same numbers.
#[doc(alias = "GetRandomOutsideConnectionByParameters")]
pub fn random_outside_connection(
    connections: &[Entity],
    connection_data: &ComponentLookup<OutsideConnectionData>,
    prefab_refs: &ComponentLookup<PrefabRef>,
    mut random: Random,
    arrival_shares: [f32; 4],
) -> Option<Entity> {
    let drawn = random.next_float();
    let mut running_sum = 0.0;
    let (transfer, _) = TransferType::ALL.into_iter().zip(arrival_shares).find(|&(_, share)| {
        running_sum += share;
        drawn < running_sum
    })?;

    let allows_transfer = |connection: &Entity| {
        let data =
            prefab_refs.try_get(*connection).and_then(|prefab| connection_data.try_get(prefab.0));
        data.is_some_and(|data| data.allows(transfer))
    };
    let mut candidates = connections.iter().copied().filter(allows_transfer);
    let count = candidates.clone().count();
    candidates.nth(random.next_int(count as i32) as usize)
}
