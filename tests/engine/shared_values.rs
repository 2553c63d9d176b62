//! Finding a shared value takes few comparisons, and gives what its `==` gives (SHR-1).

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::num::NonZero;
use std::time::Duration;

use ashlar_ecs::*;
use ashlar_tests::{Health, Team, TestResult, move_all};

thread_local!(static COMPARISONS: Cell<usize> = const { Cell::new(0) });

/// As a type's first field, it counts the calls of that type's derived `==`.
#[derive(Field, Clone, Copy, Default)]
struct Counter;

impl PartialEq for Counter {
    fn eq(&self, _: &Self) -> bool {
        COMPARISONS.set(COMPARISONS.get() + 1);
        true
    }
}

const VALUES: u32 = 500;

fn chunk_count<T: SharedComponent>(world: &mut World) -> Result<usize> {
    let (query, mut count) = (world.query().all::<T>().build()?, 0);
    world.chunk_job(&query, ()).run(|(), _| count += 1)?;
    Ok(count)
}

/// Gives each value to three entities, by different routes, and then loads and moves the world.
fn assert_few_comparisons<T: SharedComponent + Bundle>(value: impl Fn(u32) -> T) -> TestResult {
    COMPARISONS.set(0);
    let (mut world, commands) = (World::new(), EntityCommandBuffer::new());
    for number in 0..VALUES {
        let [direct, deferred] = [world.create_entity(Health(0))?, world.create_entity(Health(0))?];
        world.add_shared_component(direct, value(number))?;
        world.create_entity((Health(0), value(number)))?;
        commands.record()?.add_shared_component(deferred, value(number));
    }
    commands.playback(&mut world)?;
    let (mut loaded, mut moved) = (World::new(), World::new());
    loaded.register_components::<(Health, T)>()?;
    loaded.load(&world.save()?)?;
    move_all(&mut loaded, &mut moved)?;

    for world in [&mut world, &mut moved] {
        assert_eq!(chunk_count::<T>(world)?, VALUES as usize);
    }
    let comparisons = COMPARISONS.get();
    assert!((1..10 * VALUES as usize).contains(&comparisons), "{comparisons} comparisons");
    Ok(())
}

#[test]
fn shr_1_a_derived_equality_is_not_asked_of_every_value() -> TestResult {
    #[derive(SharedComponent, Clone, Copy, PartialEq)]
    struct Number(Counter, u32);

    #[derive(Field, Clone, Copy, PartialEq)]
    enum Depth {
        Sky,
        Below(f32),
    }

    #[derive(Clone, Copy, PartialEq, ashlar_ecs::SharedComponent)]
    struct Layer(Counter, [Option<(u8, Depth)>; 2]);

    #[derive(SharedComponent, Clone)]
    #[derive(PartialEq)]
    #[rustfmt::skip]
    struct Material(Counter, String);

    #[derive(SharedComponent, Clone, PartialEq)]
    struct Recipe(Counter, BTreeMap<NonZero<u8>, Duration>);

    let steps = |number: u32| [(NonZero::<u8>::MAX, Duration::from_secs(number.into()))].into();
    assert_few_comparisons(|number| Recipe(Counter, steps(number)))?;

    assert_few_comparisons(|number| Number(Counter, number))?;
    let layers = |number| [Some((0, Depth::Sky)), Some((1, Depth::Below(number as f32)))];
    assert_few_comparisons(|number| Layer(Counter, layers(number)))?;
    assert_few_comparisons(|number| Material(Counter, number.to_string()))
}

#[test]
fn shr_1_nor_is_a_written_one_whose_hash_is_vouched_for() -> TestResult {
    #[derive(SharedComponent, Clone)]
    #[component(hash)]
    struct AnyCase(String);

    impl PartialEq for AnyCase {
        fn eq(&self, other: &Self) -> bool {
            Counter == Counter && self.0.eq_ignore_ascii_case(&other.0)
        }
    }

    impl Hash for AnyCase {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            self.0.to_ascii_lowercase().hash(hasher);
        }
    }

    let is_upper = Cell::new(false);
    assert_few_comparisons(|number| {
        is_upper.set(!is_upper.get());
        AnyCase(format!("{}{number}", if is_upper.get() { "OAK" } else { "oak" }))
    })
}

/// The number of chunks that these values make.
fn chunks_of<T: SharedComponent>(values: impl IntoIterator<Item = T>) -> Result<usize> {
    let mut world = World::new();
    for value in values {
        let entity = world.create_entity(())?;
        world.add_shared_component(entity, value)?;
    }
    world.check_invariants()?;
    chunk_count::<T>(&mut world)
}

macro_rules! in_degrees {
    ($($type:ident),+) => {$(
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.0 % 360 == other.0 % 360
            }
        }
    )+};
}

#[test]
#[allow(clippy::derived_hash_with_manual_eq, reason = "that mistake must change nothing")]
fn shr_1_a_written_equality_decides_however_many_values_there_are() -> TestResult {
    #[derive(SharedComponent, Clone, Copy /* , PartialEq */)]
    struct Heading(u32);

    #[derive(SharedComponent, Clone, Copy, Hash)]
    struct Bearing(u32);

    #[derive(Field, Clone, Copy)]
    struct Angle(u32);

    #[derive(SharedComponent, Clone, Copy, PartialEq)]
    struct Facing(bool, Angle);

    in_degrees!(Heading, Bearing, Angle);
    assert_eq!(chunks_of((0..800).map(Heading))?, 360);
    assert_eq!(chunks_of((0..800).map(Bearing))?, 360);
    assert_eq!(chunks_of((0..800).map(|degrees| Facing(true, Angle(degrees))))?, 360);
    Ok(())
}

#[test]
#[allow(clippy::derived_hash_with_manual_eq, reason = "that mistake must change nothing")]
fn shr_1_a_hash_that_nobody_vouches_for_never_overrules_equality() -> TestResult {
    #[derive(SharedComponent, Clone, Copy)]
    struct Written(u32);

    impl Hash for Written {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            self.0.hash(hasher);
        }
    }

    #[derive(SharedComponent, Clone, Copy, std::hash::Hash)]
    struct ByPath(u32);

    #[derive(SharedComponent, Clone, Copy, /* for the atlas */ Hash)]
    struct Commented(u32);

    #[derive(Hash)]
    #[derive(SharedComponent, Clone, Copy)]
    #[rustfmt::skip]
    struct Earlier(u32);

    #[derive(Clone, Hash)]
    struct Foreign(u32);

    #[derive(SharedComponent, Clone, PartialEq)]
    struct Holder(Foreign);

    #[derive(Field, Clone, Copy, Hash)]
    struct Angle(u32);

    #[derive(State, Clone, Hash)]
    struct Turn(u32);

    #[derive(SharedComponent, Clone, Copy, PartialEq)]
    struct Facing(Angle);

    #[derive(SharedComponent, Clone, PartialEq)]
    struct Route(Vec<Turn>);

    in_degrees!(Written, ByPath, Commented, Earlier, Foreign, Angle, Turn);
    let counts = [
        chunks_of((0..800).map(Written))?,
        chunks_of((0..800).map(ByPath))?,
        chunks_of((0..800).map(Commented))?,
        chunks_of((0..800).map(Earlier))?,
        chunks_of((0..800).map(|degrees| Holder(Foreign(degrees))))?,
        chunks_of((0..800).map(|degrees| Facing(Angle(degrees))))?,
        chunks_of((0..800).map(|degrees| Route(vec![Turn(degrees)])))?,
    ];
    assert_eq!(counts, [360; 7]);
    Ok(())
}

#[test]
fn shr_1_zeros_are_one_value_and_so_are_plain_nans() -> TestResult {
    #[derive(SharedComponent, Clone, Copy, PartialEq)]
    struct Plain(u8, f64);

    #[derive(SharedComponent, Clone, PartialEq)]
    struct Managed(Vec<f32>);

    assert_eq!(chunks_of([0.0, -0.0, 0.0].map(|zero| Plain(1, zero)))?, 1);
    assert_eq!(chunks_of([f64::NAN, -f64::NAN].map(|nan| Plain(1, nan)))?, 1);
    assert_eq!(chunks_of([-0.0, 0.0].map(|zero| Managed(vec![1.0, zero])))?, 1);
    assert_eq!(chunks_of([f32::NAN; 2].map(|nan| Managed(vec![nan])))?, 2);
    Ok(())
}

#[test]
fn shr_1_the_first_value_within_a_tolerance_wins() -> TestResult {
    #[derive(SharedComponent, Clone, Copy)]
    struct Near(u32);

    impl PartialEq for Near {
        fn eq(&self, other: &Self) -> bool {
            self.0.abs_diff(other.0) <= 1
        }
    }

    let mut world = World::new();
    for (given, kept) in [(2, 2), (1, 0), (4, 4), (3, 2)] {
        let entity = world.create_entity(())?;
        world.add_shared_component(entity, Near(given))?;
        assert_eq!(world.get_shared_component::<Near>(entity)?.0, kept);
    }
    Ok(())
}

#[test]
fn shr_1_a_value_does_not_follow_its_last_chunk_to_another_value() -> TestResult {
    let mut world = World::new();
    let [first, second, third] = world.create_entities([Health(0); 3])?[..] else { unreachable!() };
    world.add_shared_component(first, Team(1))?;
    let members = world.query().all::<Team>().build()?;
    world.each(&members).set_shared_component(Team(2))?;
    world.add_shared_component(second, Team(1))?;
    world.destroy_entity(second)?;
    world.add_shared_component(third, Team(1))?;
    let fourth = world.create_entity(Team(1))?;

    let teams =
        [first, third, fourth].map(|entity| world.get_shared_component::<Team>(entity).ok());
    assert_eq!(teams, [2, 1, 1].map(|team| Some(Team(team))));
    assert!(!world.has_component::<Health>(fourth));
    Ok(world.check_invariants()?)
}
