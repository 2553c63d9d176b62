//! A slice of elements ends when its own buffer, or another of its type, may have grown.

use ashlar_ecs::*;
use ashlar_tests::*;

fn its_own(mut items: DynamicBuffer<Item>) -> Item {
    let slice = &items[..];
    items.push(Item(1));
    slice[0]
}

fn another(mut items: BufferLookupMut<Item>, one: Entity, other: Entity) -> Result<Item> {
    let slice = &items[one];
    items.get_mut(other)?.push(Item(1));
    Ok(slice[0])
}

fn main() {}
