//! Two keys may be the same, and the read-only view inside a writable one cannot be taken out.

use ashlar_ecs::*;
use ashlar_tests::*;

fn lookup(mut health: ComponentLookupMut<Health>, one: Entity, other: Entity) {
    std::mem::swap(&mut health[one], &mut health[other]);
}

fn buffers(mut items: BufferAccessorMut<Item>) {
    let read = &items[0];
    items.try_get_mut(0).unwrap().clear();
    let _ = read[0];
}

fn batch(mut part: BatchSlice<u32>) {
    std::mem::swap(&mut part[0], &mut part[0]);
}

fn inner_lookup<'a>(health: &ComponentLookupMut<'a, Health>) -> ComponentLookup<'a, Health> {
    **health
}

fn inner_buffers<'a>(items: &BufferLookupMut<'a, Item>) -> BufferLookup<'a, Item> {
    **items
}

fn inner_accessor<'a>(items: &BufferAccessorMut<'a, Item>) -> BufferAccessor<'a, Item> {
    **items
}

fn inner_data<'a>(data: &mods::DataMut<'a>) -> mods::Data<'a> {
    **data
}

fn inner_reader<'a>(writer: &mods::Writer<'a, Entity>) -> mods::Reader<'a, Entity> {
    **writer
}

fn main() {}
