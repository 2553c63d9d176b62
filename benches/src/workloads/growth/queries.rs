//! Building queries, and using them.

use ashlar_ecs::*;

use super::case::{Case, Meter, time, total_bytes};
use super::types::*;

/// Tags one entity after another for a moment, in a world of `100 * n`, and asks `ask` meanwhile.
fn between_changes(
    world: &mut World,
    n: usize,
    meter: &mut Meter,
    ask: fn(&mut World, &EntityQuery, Entity) -> Result<bool>,
) -> SystemResult {
    let (ids, query) = (plain(world, 100 * n)?, world.query().all::<Plain>().build()?);
    meter.start();
    for &id in &ids[..n] {
        world.add_component(id, Flag)?;
        assert!(ask(world, &query, id)?);
        world.remove_component::<Flag>(id)?;
    }
    meter.stop();
    Ok(())
}

/// Builds `n` different queries that match the same entities, and uses each once.
fn distinct_queries(world: &mut World, n: usize, entities: usize) -> Result<Vec<EntityQuery>> {
    plain(world, entities)?;
    let types = described(world, 16)?;
    let build = |number| {
        let query = world.query().all::<Plain>().none_types(&subset(&types, number)).build()?;
        assert_eq!(query.count(world)?, entities);
        Ok(query)
    };
    (0..n).map(build).collect()
}

pub const CASES: &[Case] = &[
    time("matches between structural changes", 1000, |world, n, meter| {
        between_changes(world, n, meter, |world, query, id| query.matches(world, id))
    }),
    time("is_empty between structural changes", 1000, |world, n, meter| {
        between_changes(world, n, meter, |world, query, _| Ok(!query.is_empty(world)?))
    }),
    time("a Query's get between structural changes", 1000, |world, n, meter| {
        between_changes(world, n, meter, |world, _, id| {
            Ok(world.borrow::<Query<&Plain>>()?.get(id).is_ok())
        })
    }),
    time("count and gather", 20_000, |world, n, _| {
        plain(world, n)?;
        let query = world.query().all::<Plain>().build()?;
        assert_eq!(query.to_entity_array(world)?.len(), query.count(world)?);
        let values = query.to_component_array::<Plain>(world)?;
        Ok(query.copy_from_component_array(world, &values)?)
    }),
    time("a singleton between new archetypes", 1000, |world, n, _| {
        world.create_singleton(Plain(0))?;
        let types = described(world, 16)?;
        for number in 0..n {
            world.create_entities_of_types(&subset(&types, number), 1)?;
            world.get_singleton::<Plain>()?;
        }
        Ok(())
    }),
    time("distinct queries", 1000, |world, n, _| Ok(distinct_queries(world, n, 100).map(drop)?)),
    total_bytes("bytes after dropping queries", 1000, |world, n, _| {
        drop(distinct_queries(world, n, 100_000)?);
        Ok(world.update()?)
    }),
];
