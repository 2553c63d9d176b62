//! A ring's memory stays near one world, and what its frames have changed.

use ashlar_ecs::reflect::TypeDescription;
use ashlar_ecs::*;
use ashlar_tests::*;

const MIB: usize = 1 << 20;

/// The bytes that a ring of 4 holds after these frames. It can still restore all that it has.
fn held_after(
    world: &mut World,
    frames: usize,
    mut frame: impl FnMut(&mut World, usize) -> Result<()>,
) -> usize {
    let (mut ring, mut hashes) = (SnapshotRing::new(4), Vec::new());
    for number in 0..frames {
        frame(world, number).and_then(|()| world.update()).and_then(|()| ring.push(world)).unwrap();
        hashes.extend((number + 4 >= frames).then(|| world.state_hash().unwrap()));
    }
    for (frame, hash) in Vec::from_iter(ring.frames()).into_iter().zip(hashes) {
        ring.restore(world, frame).unwrap();
        assert_eq!(world.state_hash().unwrap(), hash);
    }
    freed_by(|| drop(ring))
}

fn with_buffers(count: usize) -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let units = world.create_entities(vec![(); count])?;
    units.iter().try_for_each(|&unit| world.add_buffer(unit).map(|mut own| own.push(Item(0))))?;
    Ok((world, units))
}

#[test]
fn the_memory_of_a_large_buffer_does_not_spread_to_other_chunks() -> TestResult {
    let (mut world, units) = with_buffers(5000)?;
    world.get_buffer_mut::<Item>(units[0])?.resize(MIB / 4);
    let held = held_after(&mut world, 100, |world, frame| {
        let written = [0, frame * 131 % units.len(), frame * 977 % units.len()];
        written.iter().try_for_each(|&own| {
            world.get_buffer_mut::<Item>(units[own]).map(|mut own| own[0].0 += 1)
        })
    });
    assert!((4 * MIB..7 * MIB).contains(&held), "{held}");
    Ok(())
}

/// The last frame is the one in which the ring moves to less memory, or one near it.
#[test]
fn the_memory_of_busy_frames_is_given_back() -> TestResult {
    for frames in 63..=66 {
        let (mut world, units) = with_buffers(300)?;
        let held = held_after(&mut world, frames, |world, frame| {
            world.get_buffer_mut::<Item>(units[299])?[0].0 += 1;
            if frame <= 20 {
                // It passes through many sizes.
                let mut buffer = world.get_buffer_mut::<Item>(units[0])?;
                buffer.resize((20 - frame) * 20_000);
            }
            Ok(())
        });
        assert!(frames < 64 || held < MIB / 4, "{held} after {frames}");
    }
    Ok(())
}

#[test]
fn rare_types_cost_nothing_in_the_chunks_that_lack_them() -> TestResult {
    let held = |chunks: usize, types: usize| -> Result<usize> {
        let mut world = World::new();
        world.create_entities(vec![Seat(0); 4 * chunks])?;
        for number in 0..types {
            let description =
                TypeDescription::new(&format!("T{number}")).field("v", u32::field_type());
            let rare = world.register_described(&description)?;
            world.create_entities_of_types(&[&rare], 1)?;
        }
        Ok(held_after(&mut world, 2, |_, _| Ok(())))
    };
    let (together, apart) = (held(3000, 300)?, held(3000, 0)? + held(0, 300)?);
    assert!(together < 2 * apart, "{together} against {apart}");
    Ok(())
}
