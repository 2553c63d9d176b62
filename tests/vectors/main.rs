//! Every kind of loop gives the bits of a plain one, at every width of vectors (G4).

use std::hint::black_box;
use std::iter::zip;

use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
struct Body {
    position: [f32; 3],
    tally: u32,
}

#[derive(Component, Clone, Copy)]
struct Push(f32);

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Awake;

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct Group(usize);

/// It has what a wider unit could round, order or convert differently: a product and a sum that could
/// fuse, a division, a root, a branch, a clamp of either zero, and a conversion that saturates.
#[inline(always)]
fn step(body: &mut Body, push: &Push) {
    let [x, y, z] = body.position;
    body.position[0] = x * push.0 + y;
    if z > push.0 {
        body.position[1] = (y / z).abs().sqrt();
    }
    body.position[2] = z.max(push.0).min(0.0);
    body.tally = body.tally.wrapping_mul(31).wrapping_add((x * 1e9) as u32);
}

/// Rust leaves a NaN's sign and payload open.
fn bits(body: &Body) -> ([u32; 3], u32) {
    (body.position.map(|value| if value.is_nan() { f32::NAN } else { value }.to_bits()), body.tally)
}

fn scramble(number: usize) -> usize {
    ((number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}

fn awkward_float(number: usize) -> f32 {
    const SPECIAL: [f32; 8] = [0.0, -0.0, 0.0, -0.0, 1e-40, f32::INFINITY, f32::NAN, f32::MAX];
    let roll = scramble(number);
    SPECIAL.get(roll % 24).copied().unwrap_or((roll % 20_001) as f32 / 3000.0 - 3.3)
}

/// Chunks of every length, whose masks are full, in long runs, scattered and empty.
fn rows() -> impl Iterator<Item = (Body, Push, Group, bool)> {
    let places = (1..=130).flat_map(|len| (0..len).map(move |row| (len, row)));
    places.enumerate().map(|(number, (len, row))| {
        let body =
            Body { position: [0, 1, 2].map(|axis| awkward_float(4 * number + axis)), tally: 1 };
        let is_awake =
            [true, row % 43 != len % 43, scramble(number) % 2 == 1, row > 0, false][len % 5];
        (body, Push(awkward_float(4 * number + 3)), Group(len), is_awake)
    })
}

type Data = (&'static mut Body, &'static Push);
type Loop = fn(&mut World, &EntityQuery) -> Result<()>;

fn step_chunk((bodies, pushes): (&mut [Body], &[Push]), chunk: &ArchetypeChunk) {
    match chunk.all_rows_match() {
        true => zip(bodies, pushes).for_each(|(body, push)| step(body, push)),
        false => {
            chunk.matching_rows().into_iter().for_each(|row| step(&mut bodies[row], &pushes[row]))
        }
    }
}

const LOOPS: [(&str, Loop); 9] = [
    ("for_each", |world, query| query.for_each::<Data>(world, |(body, push)| step(body, push))),
    ("a fold", |world, query| {
        query.iter_mut::<Data>(world).map(|rows| rows.for_each(|(body, push)| step(body, push)))
    }),
    ("a fold after `next`", |world, query| {
        let mut rows = query.iter_mut::<Data>(world)?;
        for (body, push) in rows.by_ref().take(500) {
            step(body, push);
        }
        rows.for_each(|(body, push)| step(body, push));
        Ok(())
    }),
    ("an entity job that is run", |world, query| {
        world.entity_job::<Data>().matching(query).run(|(body, push), ()| step(body, push))
    }),
    ("an entity job", |world, query| {
        world
            .entity_job::<Data>()
            .matching(query)
            .schedule(|(body, push), ()| step(body, push))
            .map(drop)
    }),
    ("a parallel entity job", |world, query| {
        let job = world.entity_job::<Data>().matching(query);
        job.schedule_parallel(|(body, push), ()| step(body, push)).map(drop)
    }),
    ("a chunk job that is run", |world, query| {
        world.chunk_job(query, Columns::<Data>::new()).run(step_chunk)
    }),
    ("a chunk job", |world, query| {
        world.chunk_job(query, Columns::<Data>::new()).schedule(step_chunk).map(drop)
    }),
    ("a parallel chunk job", |world, query| {
        world.chunk_job(query, Columns::<Data>::new()).schedule_parallel(step_chunk).map(drop)
    }),
];

/// More than a loop needs to try each width and settle on one.
const STEPS: usize = 30;

fn check_loops(width: Option<VectorWidth>, is_masked: bool) -> Result<()> {
    let mut world = World::with_scheduler(Scheduler::with_workers(2).expect("threads can start"));
    let (mut entities, mut expected) = (Vec::new(), Vec::new());
    for (body, push, group, is_awake) in rows() {
        let entity = world.create_entity((body, push, group, Awake))?;
        world.set_component_enabled::<Awake>(entity, is_awake)?;
        entities.push(entity);
        let mut stepped = body;
        if is_awake || !is_masked {
            step(black_box(&mut stepped), black_box(&push));
        }
        expected.push(bits(&stepped));
    }
    let query = world.query().all_mut::<Body>().all::<Push>();
    let query = if is_masked { query.all::<Awake>() } else { query }.build()?;
    let start = world.snapshot()?;
    for (name, run) in LOOPS {
        for _ in 0..if width.is_none() { STEPS } else { 1 } {
            world.restore(&start)?;
            run(&mut world, &query)?;
            world.complete_all_jobs()?;
            let bodies = world.component_lookup::<Body>()?;
            let differs =
                zip(&entities, &expected).position(|(&entity, &own)| bits(&bodies[entity]) != own);
            assert_eq!(differs, None, "{name} at {width:?}, masked: {is_masked}");
        }
    }
    Ok(())
}

/// A sum of floats depends on their order. So does the sign of a greatest zero, until 0.0 is added.
fn check_folds(width: Option<VectorWidth>) -> Result<()> {
    let finite = || (0..1000).map(awkward_float).filter(|value| value.abs() < 10.0);
    let mut world = World::new();
    world.create_entities(finite().map(Push).collect::<Vec<_>>())?;
    let pushes = || world.iter::<&Push>().map(|pushes| pushes.map(|push| push.0));
    let sum = finite().fold(0.0, |sum, value| black_box(sum + value));
    assert_eq!(pushes()?.fold(0.0, |sum, value| sum + value).to_bits(), sum.to_bits(), "{width:?}");
    let greatest =
        pushes()?.map(|value| if value > 0.0 { -value } else { value }).fold(-9.0, f32::max);
    assert_eq!((greatest + 0.0).to_bits(), 0, "{width:?}");
    Ok(())
}

fn check_that_timing_chooses_no_zero() -> Result<()> {
    let mut world = World::new();
    let zeros =
        (0..5000).map(|number| Push(if scramble(number).is_multiple_of(2) { 0.0 } else { -0.0 }));
    let entities = world.create_entities(zeros)?;
    // Ten different orders, since one may have the same answer at every width.
    for &entity in &entities[..10] {
        let greatest =
            |_| Ok(world.iter::<&Push>()?.fold(-9.0f32, |most, push| most.max(push.0)).to_bits());
        VectorWidth::pin(None);
        let answers = (0..STEPS).map(greatest).collect::<Result<Vec<_>>>()?;
        assert_eq!(answers, [answers[0]; STEPS]);
        world.destroy_entity(entity)?;
    }
    Ok(())
}

fn check_array_job(width: Option<VectorWidth>) -> Result<()> {
    let (scheduler, bodies) =
        (Scheduler::default(), NativeArray::from(Vec::from_iter(rows().map(|row| row.0))));
    scheduler
        .job(bodies.per_batch())
        .schedule_parallel_batches(rows().count(), 100, |mut own, batch| {
            batch.range().for_each(|index| step(&mut own[index], &Push(-0.7)));
        })?
        .complete()?;
    for (body, (mut expected, ..)) in zip(bodies.read()?.iter(), rows()) {
        step(black_box(&mut expected), black_box(&Push(-0.7)));
        assert_eq!(bits(body), bits(&expected), "{width:?}");
    }
    Ok(())
}

/// One test, since the pin is the whole process's.
#[test]
fn g4_every_loop_gives_the_same_bits_at_every_width() -> Result<()> {
    println!("this processor's widest is {:?}", VectorWidth::widest());
    let pinned = [VectorWidth::Baseline, VectorWidth::Avx2, VectorWidth::Avx512].map(Some);
    for width in pinned.into_iter().chain([None]) {
        VectorWidth::pin(width);
        check_loops(width, false)?;
        check_loops(width, true)?;
        check_folds(width)?;
        check_array_job(width)?;
    }
    check_that_timing_chooses_no_zero()
}
