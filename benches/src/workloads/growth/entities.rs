//! Structural changes, buffers, commands and reflection.

use ashlar_ecs::reflect::ComponentType;
use ashlar_ecs::*;

use super::case::{Case, bytes, time};
use super::types::*;

pub const CASES: &[Case] = &[
    time("create and destroy singly", 5000, |world, n, _| {
        let ids = Vec::from_iter((0..n).map(|_| world.create_entity(Plain(0)).unwrap()));
        Ok(ids.into_iter().try_for_each(|id| world.destroy_entity(id).map(drop))?)
    }),
    time("add, set, disable and remove singly", 5000, |world, n, _| {
        for id in plain(world, n)? {
            world.add_component(id, (Awake, Label("a".into())))?;
            world.set_component(id, Plain(1))?;
            world.set_component_enabled::<Awake>(id, false)?;
            world.set_entity_enabled(id, false)?;
            world.remove_component::<Label>(id)?;
        }
        Ok(())
    }),
    time("change a list, and then a query", 5000, |world, n, _| {
        let (ids, all) = (plain(world, n)?, world.query().all::<Plain>().build()?);
        world.each(&ids[..]).add_component((Aim(ids[0]), Label("a".into())))?;
        world.each(&all).remove_component::<Aim>()?;
        Ok(world.each(&all).destroy()?)
    }),
    time("destroy observed managed values at once", 5000, |world, n, _| {
        world.on_remove::<Label>(|_, _, _| Ok(()))?;
        let ids = world.create_entities(vec![Label("a".into()); n])?;
        Ok(world.each(&ids[..]).destroy()?)
    }),
    time("leave residues and clean them up", 5000, |world, n, _| {
        let ids = world.create_entities(vec![(Plain(0), Lease(0)); n])?;
        world.each(&ids[..]).destroy()?;
        Ok(ids.into_iter().try_for_each(|id| world.remove_component::<Lease>(id).map(drop))?)
    }),
    time("instantiate singly, and as a set", 2000, |world, n, _| {
        let prefab = world.create_entity((Prefab, Aim(Entity::NULL), buffer([Item(0); 4])))?;
        let ids = Vec::from_iter((0..n).map(|_| world.instantiate(prefab).unwrap()));
        Ok(world.instantiate_set(&ids).map(drop)?)
    }),
    time("copy and move to another world", 2000, |world, n, _| {
        let first = world.create_entity(())?;
        let (ids, mut other) = (world.create_entities(vec![Aim(first); n])?, World::new());
        other.copy_entities_from(world, &ids)?;
        let all = world.query().all::<Aim>().build()?;
        Ok(other.move_entities_from(world, &all).map(drop)?)
    }),
    time("copy to another world singly", 2000, |world, n, _| {
        let (ids, mut other) = (world.create_entities(vec![Aim(Entity::NULL); n])?, World::new());
        Ok(ids.into_iter().try_for_each(|id| other.copy_entities_from(world, &[id]).map(drop))?)
    }),
    time("distinct shared values", 10_000, |world, n, _| {
        for (id, value) in plain(world, n)?.into_iter().zip(1..) {
            world.add_shared_component(id, Region(value))?;
        }
        assert_eq!(world.unique_shared_components::<Region>().len(), n + 1);
        Ok(())
    }),
    time("distinct managed shared values", 1000, |world, n, _| {
        let create = |value: usize| world.create_entity(Material(value.to_string()));
        let ids = (0..n).map(create).collect::<Result<Vec<_>>>()?;
        Ok(ids.into_iter().try_for_each(|id| world.destroy_entity(id).map(drop))?)
    }),
    time("new archetypes", 1000, |world, n, _| Ok(spread(world, n).map(drop)?)),
    time("register and resolve types", 500, |world, n, _| {
        for of in described(world, n)? {
            ComponentType::resolve(world, of.name())?;
        }
        Ok(())
    }),
    bytes("bytes of rare types among many chunks", 300, |world, n, _| {
        plain(world, 100 * n)?;
        for of in described(world, n)? {
            world.create_entities_of_types(&[&of], 1)?;
        }
        Ok(())
    }),
    time("push to a buffer and pop", 10_000, |world, n, _| {
        let id = world.create_entity(buffer([Item(0)]))?;
        (0..n).for_each(|_| world.get_buffer_mut(id).unwrap().push(Item(0)));
        (0..n).for_each(|_| _ = world.get_buffer_mut::<Item>(id).unwrap().pop());
        Ok(())
    }),
    time("push and remove_at by reflection", 15_000, |world, n, _| {
        let id = world.create_entity(buffer([Item(0)]))?;
        let item = ComponentType::resolve(world, "Item")?;
        for _ in 0..n {
            world.component_mut(id, &item)?.expect("it has one").push()?;
        }
        for last in (0..=n).rev() {
            world.component_mut(id, &item)?.expect("it has one").remove_at(last)?;
        }
        Ok(())
    }),
    time("commands with placeholders", 3000, |world, n, _| {
        let commands = EntityCommandBuffer::new();
        let mut last = commands.record()?.create_entity(buffer([Item(0)]));
        let first = last;
        for _ in 0..n {
            let mut writer = commands.record()?;
            last = writer.create_entity(Aim(last));
            writer.add_component(last, Label("a".into()));
            writer.append_to_buffer(first, Item(1));
        }
        Ok(commands.playback(world).map(drop)?)
    }),
    time("a command buffer for each entity", 2000, |world, n, _| {
        for id in plain(world, n)? {
            let commands = EntityCommandBuffer::new();
            commands.record()?.add_component(id, Flag);
            commands.playback(world)?;
        }
        Ok(())
    }),
];
