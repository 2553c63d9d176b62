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
    for frames in 64..=66 {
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
        assert!(held < MIB / 4, "{held} after {frames}");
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

struct Surveyor {
    heights: Vec<f32>,
    notes: Notes,
    turns: u32,
}

#[derive(State, Clone, Default)]
struct Notes {
    #[state(skip)]
    scribble: u32,
}

impl System for Surveyor {
    state_fields!(turns, heights, notes);

    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        self.turns += 1;
        Ok(())
    }
}

fn with_surveyor(len: usize) -> Result<World> {
    let mut world = World::new();
    world.add_system(Surveyor { heights: vec![0.0; len], notes: Notes::default(), turns: 0 })?;
    Ok(world)
}

#[test]
fn a_systems_field_is_kept_once_for_as_long_as_it_stays_the_same() -> TestResult {
    let held = held_after(&mut with_surveyor(MIB / 4)?, 40, |world, frame| {
        world.system_mut::<Surveyor>()?.heights[0] = frame.min(10) as f32;
        Ok(())
    });
    assert!((MIB..MIB + MIB / 2).contains(&held), "{held}");
    Ok(())
}

#[test]
fn a_systems_field_comes_back_with_what_the_state_hash_leaves_out() -> TestResult {
    let (mut world, mut ring) = (with_surveyor(100)?, SnapshotRing::new(12));
    // NaNs that differ, each for three frames.
    let bits = |frame: u64| f32::NAN.to_bits() + frame as u32 / 3;
    for frame in 0..12 {
        let surveyor = world.system_mut::<Surveyor>()?;
        (surveyor.heights[7], surveyor.notes.scribble) =
            (f32::from_bits(bits(frame)), frame as u32);
        ring.push(&mut world).and_then(|()| world.update())?;
    }
    for frame in (0..12).rev() {
        ring.restore(&mut world, frame)?;
        let Surveyor { heights, notes, turns } = world.system()?;
        assert_eq!(
            [heights[7].to_bits(), notes.scribble, *turns],
            [bits(frame), frame as u32, frame as u32]
        );
    }
    Ok(())
}
