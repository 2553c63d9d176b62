//! Linked groups, relations, observers and events.

use ashlar_ecs::*;

use super::case::{Case, time, total_bytes};
use super::types::*;

#[derive(Relation, Clone, Copy)]
#[relation(hierarchy, destroy_source)]
struct PartOf(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(many)]
struct Knows(Entity);

/// One source that knows `n` targets.
fn one_to_many(world: &mut World, n: usize) -> Result<(Entity, Vec<Entity>)> {
    let targets = plain(world, n)?;
    Ok((world.create_entity(buffer(targets.iter().copied().map(Knows)))?, targets))
}

/// `n` sources that know one target.
fn many_to_one(world: &mut World, n: usize) -> Result<(Vec<Entity>, Entity)> {
    let target = world.create_entity(())?;
    Ok((world.create_entities((0..n).map(|_| buffer([Knows(target)])))?, target))
}

pub const CASES: &[Case] = &[
    time("link one member at a time", 1000, |world, n, _| {
        let root = world.create_entity(())?;
        Ok(plain(world, n)?.into_iter().try_for_each(|member| world.link(root, &[member]))?)
    }),
    time("instantiate, disable and destroy a linked group", 2000, |world, n, _| {
        let root = world.create_entity(())?;
        let members = world.create_entities(vec![Aim(root); n])?;
        world.link(root, &members)?;
        let clone = world.instantiate(root)?;
        world.set_entity_enabled(clone, false)?;
        Ok(world.destroy_entity(clone).map(drop)?)
    }),
    time("a wide hierarchy: link, clone, unlink singly", 2000, |world, n, _| {
        let (root, parts) = (world.create_entity(())?, plain(world, n)?);
        parts.iter().try_for_each(|&part| world.add_component(part, PartOf(root)).map(drop))?;
        world.instantiate(root)?;
        Ok(parts.iter().try_for_each(|&part| world.remove_component::<PartOf>(part).map(drop))?)
    }),
    time("a deep hierarchy: link, walk, destroy", 2000, |world, n, _| {
        let chain = plain(world, n)?;
        for pair in chain.windows(2) {
            world.add_component(pair[1], PartOf(pair[0]))?;
        }
        assert_eq!(world.related::<PartOf>()?.descendants(chain[0]).count(), n - 1);
        Ok(world.destroy_entity(chain[0]).map(drop)?)
    }),
    time("a source with many targets dies", 2000, |world, n, _| {
        let (source, _) = one_to_many(world, n)?;
        Ok(world.destroy_entity(source).map(drop)?)
    }),
    time("all targets of a source die at once", 1000, |world, n, _| {
        let (_, targets) = one_to_many(world, n)?;
        Ok(world.each(&targets[..]).destroy()?)
    }),
    time("a target with many sources dies", 2000, |world, n, _| {
        let (_, target) = many_to_one(world, n)?;
        Ok(world.destroy_entity(target).map(drop)?)
    }),
    time("all sources of a target die at once", 2000, |world, n, _| {
        let (sources, _) = many_to_one(world, n)?;
        Ok(world.each(&sources[..]).destroy()?)
    }),
    time("all sources of a target unlink, last first", 2000, |world, n, _| {
        let (sources, target) = many_to_one(world, n)?;
        Ok(sources
            .iter()
            .rev()
            .try_for_each(|&id| world.unrelate::<Knows>(id, target).map(drop))?)
    }),
    time("observers that make changes", 2000, |world, n, _| {
        world.on_add::<Plain>(|world, id| Ok(world.add_component(id, Flag).map(drop)?))?;
        world
            .on_destroy::<(Plain, Flag)>(|world, _, _| Ok(world.create_entity(()).map(drop)?))?;
        let ids = plain(world, n)?;
        Ok(world.each(&ids[..]).destroy()?)
    }),
    time("frames of Added and Removed", 2000, |world, n, _| {
        world.add_system(|mut added: Added<Plain>, mut removed: Removed<Plain>| {
            assert_eq!(added.read().count(), removed.read().count() + 1);
        })?;
        for _ in 0..n {
            let ids = plain(world, 2)?;
            world.destroy_entity(ids[0])?;
            world.update()?;
        }
        Ok(())
    }),
    time("frames of events that one reader leaves", 2000, |world, n, _| {
        world.add_system(|mut pings: EventWriter<Ping>| pings.extend((0..10).map(Ping)))?;
        world.add_system(|mut pings: EventReader<Ping>| assert_eq!(pings.read().count(), 10))?;
        world.add_system(|mut pings: EventReader<Ping>| _ = pings.read().next())?;
        Ok((0..n).try_for_each(|_| world.update())?)
    }),
    total_bytes("bytes after frames of events", 1000, |world, n, _| {
        plain(world, 100_000)?;
        world.add_system(|mut pings: EventWriter<Ping>| pings.extend((0..1000).map(Ping)))?;
        world.add_system(|mut pings: EventReader<Ping>| pings.clear())?;
        Ok((0..n).try_for_each(|_| world.update())?)
    }),
];
