//! BUF: dynamic buffers. Two of `Item` fit in the chunk.

use ashlar_ecs::*;
use ashlar_tests::*;

fn new_buffer<T: BufferElement>(world: &mut World) -> Result<DynamicBuffer<'_, T>> {
    let entity = world.create_entity(())?;
    world.add_buffer(entity)
}

/// A buffer of the items 0 to `len - 1`.
fn items(world: &mut World, len: u32) -> Result<DynamicBuffer<'_, Item>> {
    let mut buffer = new_buffer(world)?;
    (0..len).for_each(|number| buffer.push(Item(number)));
    Ok(buffer)
}

fn numbers(items: &[Item]) -> Vec<u32> {
    items.iter().map(|item| item.0).collect()
}

#[derive(BufferElement, Clone, Copy)]
struct Element<const SIZE: usize>([u8; SIZE]);

#[test]
fn buf_1_the_internal_capacity_is_128_bytes_unless_overridden() -> TestResult {
    let mut world = World::new();
    assert_eq!(new_buffer::<Element<4>>(&mut world)?.capacity(), 32);
    assert_eq!(new_buffer::<Element<12>>(&mut world)?.capacity(), 10);
    assert_eq!(new_buffer::<Element<129>>(&mut world)?.capacity(), 0);
    assert_eq!(new_buffer::<Item>(&mut world)?.capacity(), 2);
    assert_eq!(new_buffer::<LinkedEntityGroup>(&mut world)?.capacity(), 0);
    Ok(())
}

#[test]
fn buf_1_a_row_holds_a_16_byte_header_and_the_internal_capacity() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    world.add_buffer::<Element<4>>(entity)?;

    // Rows of 144 bytes: 107 need 896 + 15424 = 16320 (CHK-3).
    assert_eq!(world.chunk_of(entity)?.capacity, 107);
    Ok(())
}

#[test]
fn buf_2_a_new_buffer_is_empty_even_in_reused_memory() -> TestResult {
    let mut world = World::new();
    let archetype = world.create_archetype::<Item>()?;
    let used = world.create_entities_of(archetype, 2)?[1];
    world.get_buffer_mut(used)?.extend([Item(1); 9]);
    world.destroy_entity(used)?;

    let fresh = world.create_entity_of(archetype)?;
    let buffer = world.get_buffer_mut::<Item>(fresh)?;
    assert_eq!((buffer.len(), buffer.capacity()), (0, 2));
    Ok(())
}

#[test]
fn buf_2_adding_a_present_buffer_keeps_its_contents() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    world.add_buffer(entity)?.push(Item(7));
    assert_eq!(*world.add_buffer::<Item>(entity)?, [Item(7)]);
    Ok(())
}

#[test]
fn buf_3_growth_takes_the_largest_of_8_twice_the_old_and_what_is_needed() -> TestResult {
    let mut world = World::new();
    let mut buffer = items(&mut world, 2)?;
    assert_eq!(buffer.capacity(), 2);

    buffer.push(Item(2));
    assert_eq!(buffer.capacity(), 8);
    buffer.ensure_capacity(9);
    assert_eq!(buffer.capacity(), 16);
    buffer.ensure_capacity(50);
    assert_eq!(buffer.capacity(), 50);
    assert_eq!(numbers(&buffer), [0, 1, 2]);

    buffer.extend_from_slice(&[Item(0); 200]);
    assert_eq!(buffer.capacity(), 203);
    Ok(())
}

#[test]
fn buf_3_removing_and_clearing_never_shrink() -> TestResult {
    let mut world = World::new();
    let mut buffer = items(&mut world, 9)?;
    buffer.remove_range(0..8)?;
    assert_eq!(buffer.capacity(), 16);
    buffer.clear();
    assert_eq!((buffer.len(), buffer.capacity()), (0, 16));
    Ok(())
}

#[test]
fn buf_4_trimming_shrinks_to_the_length_or_the_internal_capacity() -> TestResult {
    let mut world = World::new();
    let mut buffer = items(&mut world, 5)?;
    buffer.trim_excess();
    assert_eq!((numbers(&buffer), buffer.capacity()), (vec![0, 1, 2, 3, 4], 5));

    buffer.remove_range(0..4)?;
    buffer.trim_excess();
    assert_eq!((numbers(&buffer), buffer.capacity()), (vec![4], 2));
    Ok(())
}

#[test]
fn buf_4_trimming_an_emptied_buffer_without_internal_capacity_leaves_it_usable() -> TestResult {
    let mut world = World::new();
    let mut buffer = new_buffer(&mut world)?;
    buffer.push(LinkedEntityGroup(Entity::NULL));
    buffer.clear();

    buffer.trim_excess();
    assert_eq!(buffer.capacity(), 0);
    buffer.push(LinkedEntityGroup(Entity::NULL));
    assert_eq!((buffer.len(), buffer.capacity()), (1, 8));
    Ok(())
}

#[test]
fn buf_4_a_capacity_below_the_length_is_an_error() -> TestResult {
    let mut world = World::new();
    let mut buffer = items(&mut world, 5)?;
    assert_refused!(buffer.set_capacity(4), Error::CapacityBelowLength { .. });
    assert_eq!(buffer.capacity(), 8);

    buffer.set_capacity(5)?;
    assert_eq!(buffer.capacity(), 5);
    Ok(())
}

#[test]
fn buf_5_removing_and_inserting_keep_order() -> TestResult {
    let mut world = World::new();
    let mut buffer = items(&mut world, 7)?;
    assert_eq!(buffer.remove_at(1)?, Item(1));
    assert_eq!(numbers(&buffer), [0, 2, 3, 4, 5, 6]);
    buffer.remove_range(1..3)?;
    assert_eq!(numbers(&buffer), [0, 4, 5, 6]);
    buffer.insert(1, Item(8))?;
    buffer.insert(5, Item(9))?;
    assert_eq!(numbers(&buffer), [0, 8, 4, 5, 6, 9]);
    Ok(())
}

#[test]
fn buf_5_swap_back_fills_the_gap_with_the_last_elements_in_their_order() -> TestResult {
    let mut world = World::new();
    let mut buffer = items(&mut world, 10)?;
    buffer.remove_range_swap_back(2..5)?;
    assert_eq!(numbers(&buffer), [0, 1, 7, 8, 9, 5, 6]);
    assert_eq!(buffer.remove_at_swap_back(0)?, Item(0));
    assert_eq!(numbers(&buffer), [6, 1, 7, 8, 9, 5]);

    // Fewer elements follow this gap than it is long.
    buffer.remove_range_swap_back(1..4)?;
    assert_eq!(numbers(&buffer), [6, 9, 5]);
    Ok(())
}

#[test]
fn buf_5_an_index_out_of_range_is_an_error() -> TestResult {
    let mut world = World::new();
    let mut buffer = items(&mut world, 3)?;
    assert_refused!(buffer.remove_at(3), Error::OutOfRange { .. });
    assert_refused!(buffer.remove_at_swap_back(3), Error::OutOfRange { .. });
    assert_refused!(buffer.remove_range(2..4), Error::OutOfRange { .. });
    assert_refused!(buffer.remove_range_swap_back(2..4), Error::OutOfRange { .. });
    assert_refused!(buffer.insert(4, Item(0)), Error::OutOfRange { .. });
    assert_eq!(numbers(&buffer), [0, 1, 2]);
    Ok(())
}

/// Unity may leave them undefined.
#[test]
fn buf_6_new_elements_are_zeroed() -> TestResult {
    let mut world = World::new();
    let mut buffer = items(&mut world, 5)?;
    buffer.resize(2);
    buffer.resize(5);
    assert_eq!(numbers(&buffer), [0, 1, 0, 0, 0]);
    Ok(())
}

#[test]
fn buf_6_reinterpreting_aliases_the_elements_and_needs_an_equal_size() -> TestResult {
    #[derive(BufferElement, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Score(u32);

    let mut world = World::new();
    let mut buffer = new_buffer(&mut world)?;
    buffer.extend([Score(1), Score(2)]);

    buffer.reinterpret::<u32>()?[1] += 5;
    assert_eq!(buffer[1].0, 7);
    assert_refused!(buffer.reinterpret::<u16>(), Error::Reinterpretation { .. });
    assert_refused!(buffer.reinterpret::<[u32; 2]>(), Error::Reinterpretation { .. });
    Ok(())
}

#[test]
fn buf_7_an_instance_has_elements_of_its_own() -> TestResult {
    let mut world = World::new();
    let original = world.create_entity(())?;
    world.add_buffer(original)?.extend((0..5).map(Item));
    let instances = world.instantiate_many(original, 2)?;

    world.get_buffer_mut(instances[0])?[0] = Item(9);
    assert_eq!(numbers(world.get_buffer(original)?), [0, 1, 2, 3, 4]);
    world.destroy_entity(original)?;
    assert_eq!(numbers(world.get_buffer(instances[0])?), [9, 1, 2, 3, 4]);
    assert_eq!(numbers(world.get_buffer(instances[1])?), [0, 1, 2, 3, 4]);
    Ok(())
}

#[test]
fn buf_7_an_instances_capacity_is_that_of_a_fresh_buffer_grown_to_the_length() -> TestResult {
    let mut world = World::new();
    for (len, capacity) in [(0, 2), (2, 2), (3, 8), (9, 9)] {
        let original = world.create_entity(())?;
        world.add_buffer::<Item>(original)?.ensure_capacity(50);
        world.get_buffer_mut::<Item>(original)?.resize(len);

        let instance = world.instantiate(original)?;
        assert_eq!(world.get_buffer_mut::<Item>(instance)?.capacity(), capacity);
    }
    Ok(())
}

#[test]
fn buf_7_an_archetype_move_keeps_contents_and_capacity() -> TestResult {
    let mut world = World::new();
    for (len, capacity) in [(2, 2), (9, 16)] {
        let (entity, contents) = (world.create_entity(())?, Vec::from_iter((0..len).map(Item)));
        world.add_buffer(entity)?.extend(contents.iter().copied());

        world.add_component(entity, Health(1))?;
        let buffer = world.get_buffer_mut::<Item>(entity)?;
        assert_eq!((&*buffer, buffer.capacity()), (&*contents, capacity));
    }
    Ok(())
}
