//! H5, H7 to H10, H13 and H15, where a world is restored, loaded or replicated.

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::*;
use ashlar_tests::*;

use super::tokens::{Mint, Token, numbers, panics};

type Rewind = Box<dyn FnMut(&mut World) -> Result<()>>;

/// Each remembers a world, and gives the way back to that.
const REWINDS: [fn(&mut World) -> Result<Rewind>; 3] = [
    |world| {
        let snapshot = world.snapshot()?;
        Ok(Box::new(move |world| world.restore(&snapshot)))
    },
    |world| {
        let (mut ring, frame) = (SnapshotRing::new(2), world.frame());
        ring.push(world)?;
        Ok(Box::new(move |world| ring.restore(world, frame)))
    },
    |world| {
        let save = world.save()?;
        Ok(Box::new(move |world| world.load(&save)))
    },
];

fn waiting_buffer(world: &mut World) -> Result<EntityCommandBuffer> {
    Ok(world.system_mut::<EntityCommandBufferSystem<EndSimulation>>()?.create_command_buffer())
}

#[derive(Component, Clone, Copy)]
#[repr(align(256))]
struct Aligned(u8);

#[derive(Component, Clone, Copy)]
#[repr(align(1024))]
struct AlignedTag;

#[derive(Component, Clone, Copy)]
#[repr(C, packed)]
struct Packed(bool, Entity);

#[derive(BufferElement, Clone, Copy)]
#[component(internal_capacity = 1)]
#[repr(align(128))]
struct AlignedElement(u8);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
#[repr(align(512))]
struct AlignedShared(u8);

type Awkward = (Aligned, AlignedTag, Packed, AlignedElement, AlignedShared);

fn create_awkward(world: &mut World) -> Result<()> {
    for number in 0..4 {
        let entity = world.create_entity((Aligned(number), AlignedTag))?;
        world.add_component(entity, Packed(true, entity))?;
        world.add_buffer(entity)?.extend((0..number).map(AlignedElement));
        world.add_shared_component(entity, AlignedShared(number / 2))?;
    }
    Ok(())
}

fn assert_awkward(world: &mut World) -> Result<()> {
    /// The compiler assumes that a reference is aligned, so the address is hidden from it.
    fn is_aligned<T>(address: *const T) -> bool {
        std::hint::black_box(address).is_aligned()
    }
    let mut seen = Vec::new();
    world.for_each::<(
        Entity,
        (&Aligned, &AlignedTag, &Packed),
        (&[AlignedElement], Shared<AlignedShared>),
    )>(|(entity, (value, tag, &Packed(flag, own)), (elements, shared))| {
        assert!(is_aligned(value) && is_aligned(tag));
        assert!(is_aligned(elements.as_ptr()) && is_aligned(shared));
        assert!(elements.iter().map(|element| element.0).eq(0..value.0));
        assert_eq!((flag, own, shared.0), (true, entity, value.0 / 2));
        seen.push(value.0);
    })?;
    seen.sort_unstable();
    assert_eq!(seen, [0, 1, 2, 3]);
    world.check_invariants()
}

#[test]
fn h5_awkward_layouts_come_back_aligned_and_whole() -> TestResult {
    for remember in REWINDS {
        let mut world = World::new();
        create_awkward(&mut world)?;
        let (mut rewind, everything) = (remember(&mut world)?, world.universal_query());
        world.each(&everything).destroy()?;
        rewind(&mut world)?;
        assert_awkward(&mut world)?;
    }
    Ok(())
}

#[test]
fn h5_awkward_layouts_reach_a_client_and_another_world() -> TestResult {
    let [mut world, mut mirror, mut other] = [(); 3].map(|()| World::new());
    mirror.create_entity(()).and(other.create_entity(()))?;
    create_awkward(&mut world)?;
    let mut server = ReplicationServer::new::<Awkward>(&mut world)?;
    let mut client = ReplicationClient::new::<Awkward>(&mut mirror)?;
    server.capture(&mut world)?;
    client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
    assert_awkward(&mut mirror)?;

    move_all(&mut world, &mut other)?;
    Ok(assert_awkward(&mut other)?)
}

#[test]
fn h7_a_restore_or_a_load_is_complete_though_a_destructor_panics() -> TestResult {
    for remember in REWINDS {
        let mint = Mint::default();
        let (mut world, entities) = mint.fill(World::new(), 6)?;
        let (mut rewind, hash) = (remember(&mut world)?, world.state_hash()?);
        world.set_component(entities[0], mint.token(9))?;
        world.destroy_entity(entities[5])?;

        mint.fail_to_drop(9);
        assert!(panics(|| rewind(&mut world)));
        assert_eq!((numbers(&mut world)?, world.state_hash()?), (vec![1, 2, 3, 4, 5, 6], hash));
        drop((world, rewind));
        assert_eq!(mint.alive(), 0);
    }
    Ok(())
}

#[test]
fn h8_a_restore_or_a_load_that_cannot_make_a_value_changes_nothing() -> TestResult {
    for remember in REWINDS {
        let mint = Mint::default();
        let (mut world, entities) = mint.fill(World::new(), 6)?;
        let mut rewind = remember(&mut world)?;
        world.each(&entities[1..]).destroy()?;
        let hash = world.state_hash()?;

        mint.fail_to_make(6);
        assert!(panics(|| rewind(&mut world)));
        assert_eq!((numbers(&mut world)?, world.state_hash()?), (vec![1], hash));
        rewind(&mut world)?;
        assert_eq!(numbers(&mut world)?, [1, 2, 3, 4, 5, 6]);
        drop((world, rewind));
        assert_eq!(mint.alive(), 0);
    }
    Ok(())
}

#[test]
fn h7_a_ring_survives_a_panic_in_a_copy_that_it_makes_or_drops() -> TestResult {
    // The push clones the 30, and drops its copy of the 10.
    for (fail, number) in [(Mint::fail_to_make as fn(&Mint, u32), 30), (Mint::fail_to_drop, 10)] {
        let (mint, mut ring) = (Mint::default(), SnapshotRing::new(2));
        let (mut world, entities) = mint.fill(World::new(), 5)?;
        for value in [10, 20, 30] {
            world.update()?;
            world.set_component(entities[4], mint.token(value))?;
            if value < 30 {
                ring.push(&mut world)?;
            }
        }
        fail(&mint, number);
        assert!(panics(|| ring.push(&mut world)));

        ring.push(&mut world)?;
        for (frame, value) in [(2, 20), (3, 30)] {
            ring.restore(&mut world, frame)?;
            assert_eq!(numbers(&mut world)?, [1, 2, 3, 4, value]);
        }
        drop((world, ring));
        assert_eq!(mint.alive(), 0);
    }
    Ok(())
}

#[test]
fn h7_a_delta_can_be_applied_again_after_a_destructor_or_a_codec_has_panicked() -> TestResult {
    let drop_fails = Mint::fail_to_drop as fn(&Mint, u32);
    for (fail, number) in [(drop_fails, 1), (drop_fails, 2), (Mint::fail_to_make, 9)] {
        let (theirs, mint) = (Mint::default(), Mint::default());
        let (mut world, entities) = theirs.fill(World::new(), 3)?;
        let (mut mirror, _) = mint.fill(World::new(), 0)?;
        let mut server = ReplicationServer::new::<Token>(&mut world)?;
        let mut client = ReplicationClient::new::<Token>(&mut mirror)?;
        server.capture(&mut world)?;
        client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;

        world.destroy_entity(entities[0])?;
        world.set_component(entities[1], theirs.token(9))?;
        server.capture(&mut world)?;
        let delta = server.delta_since(&world, client.acknowledgement())?;
        fail(&mint, number);
        assert!(panics(|| client.apply(&mut mirror, &delta)));
        mirror.check_invariants()?;

        assert_eq!(client.apply(&mut mirror, &delta)?, DeltaOutcome::Applied);
        assert_eq!((numbers(&mut mirror)?, mint.alive()), (vec![3, 9], 2));
    }
    Ok(())
}

/// A world whose one slot is free, and has one version left.
fn with_a_worn_slot() -> Result<World> {
    const RECYCLINGS: u32 = 1234;
    let mut world = World::new();
    for _ in 0..RECYCLINGS {
        let entity = world.create_entity(())?;
        world.destroy_entity(entity)?;
    }
    // The list of slots: its length, and the version as LEB128.
    let slots = [1, (2 * RECYCLINGS % 128) as u8 | 0x80, (2 * RECYCLINGS / 128) as u8];
    let mut bytes = world.save()?.into_bytes();
    let place = bytes.windows(3).position(|bytes| bytes == slots).expect("the save lists them");
    bytes.splice(place + 1..place + 3, [0xfe, 0xff, 0xff, 0xff, 0x0f]);

    let len = bytes.len();
    bytes[12..20].copy_from_slice(&(len as u64).to_le_bytes());
    let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[..len - 8]);
    bytes[len - 8..].copy_from_slice(&checksum.to_le_bytes());
    world.load(&Save::from_bytes(bytes)?).map(|()| world)
}

#[test]
fn h9_a_slots_last_version_and_its_retirement_both_come_back() -> TestResult {
    for remember in REWINDS {
        let mut world = with_a_worn_slot()?;
        let last = world.create_entity(Health(1))?;
        assert_eq!((last.index(), last.version()), (0, u32::MAX));
        let mut to_life = remember(&mut world)?;
        world.destroy_entity(last)?;
        let mut to_retirement = remember(&mut world)?;

        to_life(&mut world)?;
        assert_eq!(world.get_component::<Health>(last)?, Health(1));
        to_retirement(&mut world)?;
        assert_eq!(world.create_entity(Health(2))?.index(), 1);
        // A retired slot 0 has the null entity's bits.
        for dead in [last, Entity::NULL] {
            assert!(!world.exists(dead) && !world.destroy_entity(dead)?);
            assert!(world.component_lookup::<Health>()?.try_get(dead).is_none());
        }
        world.check_invariants()?;
    }
    Ok(())
}

#[test]
fn h9_a_client_follows_a_slot_into_retirement() -> TestResult {
    let (mut world, mut mirror) = (with_a_worn_slot()?, World::new());
    let mut server = ReplicationServer::new::<Health>(&mut world)?;
    let mut client = ReplicationClient::new::<Health>(&mut mirror)?;
    for health in [Health(1), Health(2)] {
        let entity = world.create_entity(health)?;
        server.capture(&mut world)?;
        client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
        assert_eq!(mirror.get_singleton::<Health>()?, health);
        world.destroy_entity(entity)?;
    }
    Ok(())
}

#[test]
fn h10_a_write_after_the_version_has_wrapped_is_undone_and_sent() -> TestResult {
    for remember in REWINDS {
        let (mut world, mut mirror) = (World::new(), World::new());
        world.set_global_system_version(Version::new(u32::MAX - 1));
        let entity = world.create_entity(Health(1))?;
        let mut rewind = remember(&mut world)?;
        let mut server = ReplicationServer::new::<Health>(&mut world)?;
        let mut client = ReplicationClient::new::<Health>(&mut mirror)?;
        let mut sent = |world: &mut World| {
            server.capture(world)?;
            client.apply(&mut mirror, &server.delta_since(world, client.acknowledgement())?)?;
            mirror.get_singleton::<Health>()
        };
        assert_eq!(sent(&mut world)?, Health(1));

        world.update()?;
        assert!(world.global_system_version().get() < 1000);
        world.set_component(entity, Health(2))?;
        assert_eq!(sent(&mut world)?, Health(2));
        rewind(&mut world)?;
        assert_eq!(sent(&mut world)?, Health(1));
    }
    Ok(())
}

#[test]
fn h13_a_restore_or_a_load_drops_the_values_of_the_commands_that_it_abandons() -> TestResult {
    for remember in REWINDS {
        let mint = Mint::default();
        let (mut world, entities) = mint.fill(World::new(), 2)?;
        waiting_buffer(&mut world)?.record()?.set_component(entities[0], mint.token(7));
        let mut rewind = remember(&mut world)?;
        let before = mint.alive();
        waiting_buffer(&mut world)?.record()?.set_component(entities[1], mint.token(8));

        rewind(&mut world)?;
        assert_eq!(mint.alive(), before);
        world.update()?;
        assert_eq!(numbers(&mut world)?, [2, 7]);
        drop((world, rewind));
        assert_eq!(mint.alive(), 0);
    }
    Ok(())
}

#[test]
fn h15_a_waiting_command_whose_target_has_died_still_spares_the_new_occupant() -> TestResult {
    for remember in REWINDS {
        let mut world = World::new();
        let target = world.create_entity(Health(1))?;
        waiting_buffer(&mut world)?.record()?.destroy_entity(target);
        waiting_buffer(&mut world)?.record()?.set_component(target, Health(9));
        world.destroy_entity(target)?;
        let occupant = world.create_entity(Health(2))?;
        assert_eq!(occupant.index(), target.index());

        remember(&mut world)?(&mut world)?;
        let report = world.update().unwrap_err().to_string();
        assert!(report.contains("set_component") && report.contains(&target.to_string()));
        assert_eq!(world.get_component::<Health>(occupant)?, Health(2));
    }
    Ok(())
}
