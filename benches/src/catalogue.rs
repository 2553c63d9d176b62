//! Every row of every table: its workload, size and target, and who takes part.

use ashlar_sim::calendar::{FRAMES_PER_DAY, FRAMES_PER_YEAR};

use crate::contestants::*;
use crate::data::{body, unit, vehicle};
use crate::harness::entry::Entry;
use crate::harness::{Method, Role, Runner, Workload};
use crate::workloads::game::{frame, payloads, reach, spawning, state};
use crate::workloads::growth::{self, Cost};
use crate::workloads::schedule::{Placement, THREADS};
use crate::workloads::snapshots::Written;
use crate::workloads::upkeep::Sparks;
use crate::workloads::{
    changes, city, commands, gameplay, iterate, lookup, resident, schedule, snapshots, structure,
    upkeep,
};

pub struct Table {
    /// The word that selects the whole table.
    pub key: &'static str,
    pub title: &'static str,
    pub caption: &'static str,
    pub workloads: Vec<Workload>,
    /// For the geometric mean of the ratios.
    pub mean_target: Option<f64>,
}

pub fn tables() -> Vec<Table> {
    const AGAINST_PEERS: &str = "Nanoseconds an entity, unless the row names another unit. \
        The ratio is Ashlar's figure over the best peer's, of which sparsey is not one.";
    const AGAINST_BASELINE: &str = "Nanoseconds an entity, unless the row names another unit. \
        The baseline is what follows \"over\" in the row's name.";
    const AGAINST_MEMCPY: &str = "Nanoseconds an entity, for 1,000,000 of `Pos` and `Vel`. \
        The baseline is one `memcpy` of their components and ids, 32 MB.";
    const FOR_A_CITIZEN: &str = "Nanoseconds a turn, or bytes, for each citizen at the start. \
        The baseline is what follows \"over\" in the row's name.";
    const AT_TWO_SIZES: &str = "Nanoseconds or bytes for each unit of work, at ten times the size \
        of the baseline. A row of bytes \"after\" something gives them in all.";
    let table = |key, title, caption, workloads| Table {
        key,
        title,
        caption,
        workloads,
        mean_target: None,
    };
    vec![
        Table { mean_target: Some(0.8), ..table("game", "Game workloads", AGAINST_PEERS, game()) },
        Table { mean_target: Some(0.5), ..table("core", "Core workloads", AGAINST_PEERS, core()) },
        table("further", "Further workloads", AGAINST_PEERS, further()),
        table("gameplay", "Gameplay code", AGAINST_PEERS, gameplay()),
        table("baseline", "Against a baseline", AGAINST_BASELINE, against_baselines()),
        table("rollback", "Rollback", AGAINST_MEMCPY, rollback()),
        table("city", "The city", FOR_A_CITIZEN, whole_city()),
        table("shapes", "Other shapes", AGAINST_PEERS, other_shapes()),
        table("growth", "Cost follows the work", AT_TWO_SIZES, growth()),
    ]
}

/// Runs `$entry` with `W` standing for Ashlar, for each of the peers, and for those that are only shown.
macro_rules! lineup {
    ($($peer:ident),* $(; $sparse:ident $(, $limit:ident)?)? => $entry:expr) => {
        vec![
            lineup!(@runner Ashlar, Subject, $entry),
            $(#[cfg(feature = "peers")] lineup!(@runner $peer, Rival, $entry),)*
            $(
                #[cfg(feature = "peers")] lineup!(@runner $sparse, Bystander, $entry),
                $(lineup!(@runner $limit, Bystander, $entry),)?
            )?
        ]
    };
    (@runner $contestant:ident, $role:ident, $entry:expr) => {{
        type W = $contestant;
        Runner { name: <W as Named>::NAME, role: Role::$role, enter: Box::new(|| $entry) }
    }};
}

/// sparsey has no command buffers.
macro_rules! with_commands {
    ($entry:expr) => {
        lineup!(Bevy, Hecs, Flecs, Legion => $entry)
    };
}

macro_rules! each_ecs {
    ($entry:expr) => {
        lineup!(Bevy, Hecs, Flecs, Legion; Sparsey => $entry)
    };
}

macro_rules! everyone {
    ($entry:expr) => {
        lineup!(Bevy, Hecs, Flecs, Legion; Sparsey, Vecs => $entry)
    };
}

const MILLION: usize = 1_000_000;

#[rustfmt::skip]
fn game() -> Vec<Workload> {
    const MANY: usize = 100_000;
    let row = |name, target: f64, runners| Workload::new(name, target, runners).rounds(15);
    vec![
        row("seven systems over 1,000", 0.7, each_ecs!(frame::on_one_thread::<W>(1000))).passes(500),
        row("seven systems over 256,000", 0.7, each_ecs!(frame::on_one_thread::<W>(256_000))).passes(3),
        row("seven systems over 256,000 on two threads", 0.7, each_ecs!(frame::on_two_threads::<W>(256_000)))
            .passes(6).method(Method::TimeWithWorkers),
        row("two optional components, 100,000", 0.5, each_ecs!(frame::optional::<W>(MANY))).passes(20),
        row("create empty and add four, 100,000", 1.0, each_ecs!(spawning::assemble::<W>(MANY))).rounds(9),
        row("propagate 100,000 transforms", 0.9, each_ecs!(reach::transforms::<W>(MANY))).passes(2),
        row("100,000 bullets, 5% replaced, on two threads", 0.8, each_ecs!(spawning::bullets::<W>(MANY)))
            .passes(6).method(Method::TimeWithWorkers),
        row("give 100,000 one of 5,000 shared values", 1.2,
            each_ecs!(payloads::give_shared::<W>(MANY, 5000))).rounds(9),
        row("walk 100,000 with 5,000 shared values", 0.8,
            each_ecs!(payloads::walk_shared::<W>(MANY, 5000))).passes(20),
        row("sum 100,000 spilled buffers", 1.0, each_ecs!(payloads::spilled_buffers::<W>(MANY))).passes(2),
        row("create and destroy 100,000 with a String", 1.0,
            each_ecs!(payloads::create_and_destroy_named::<W>(MANY))).rounds(9),
        row("walk 100,000 with a String", 1.0, each_ecs!(payloads::walk_named::<W>(MANY))).passes(10),
        row("save 100,000", 1.0, each_ecs!(state::save::<W>(MANY))).passes(2),
        row("load 100,000", 1.3, each_ecs!(state::load::<W>(MANY))),
        row("hash 100,000 after one write", 0.2, each_ecs!(state::hash_after_one_write::<W>(MANY))).passes(4),
        row("create, query and drop a world of 100", 1.5, each_ecs!(spawning::small_world::<W>(100))).passes(50),
        row("read three components by entity, 100,000", 0.9,
            each_ecs!(reach::three_components::<W>(MANY))).passes(3),
        // The others cannot copy a world.
        row("a frame of 100,000 with 1% churn, into a ring", 0.9,
            lineup!(Hecs, Legion => state::churn_into_ring::<W>(MANY))).passes(4),
    ]
}

#[rustfmt::skip]
fn core() -> Vec<Workload> {
    let row = Workload::new;
    vec![
        row("iterate 10,000", 0.5, everyone!(iterate::bodies::<W>(10_000))).passes(300),
        row("iterate 1,000,000", 0.8, everyone!(iterate::bodies::<W>(MILLION))).passes(4),
        row("iterate 26 archetypes of 20", 0.6,
            everyone!(iterate::small_archetypes::<W>(26, 20))).passes(4000),
        row("iterate 1,000 archetypes of 100", 1.0,
            everyone!(iterate::small_archetypes::<W>(1000, 100))).passes(30),
        row("read by entity 10,000", 1.0, everyone!(lookup::read::<W>(10_000))).passes(50),
        row("read by entity 1,000,000", 0.5, everyone!(lookup::read::<W>(MILLION))),
        row("renter walk, a citizen", 0.4, everyone!(lookup::renter_walk::<W>(100_000))).rounds(15),
        row("create 100,000 in one call", 1.0,
            everyone!(structure::create_in_one_call::<W>(100_000))).passes(2),
        row("create 100,000 one by one", 0.6,
            everyone!(structure::create_one_by_one::<W, _>(100_000, unit))),
        row("destroy 100,000, shuffled", 1.0, each_ecs!(structure::destroy_shuffled::<W>(100_000))),
        row("remove and add 10,000", 1.0, each_ecs!(structure::remove_and_add::<W>(10_000))).passes(2),
        row("record and play 100,000 creations", 0.7, with_commands!(commands::create::<W>(100_000))),
    ]
}

#[rustfmt::skip]
fn further() -> Vec<Workload> {
    let row = Workload::new;
    vec![
        row("record and play 100,000 with two sets each", 1.0,
            with_commands!(commands::create_and_set::<W>(100_000))).rounds(11),
        row("add a tag to a query of 1,000,000", 0.01,
            each_ecs!(structure::tag_a_query::<W>(MILLION))).rounds(3),
        // The filters of flecs and legion pass whole archetypes, so they would find everything.
        row("find the 1% changed of 1,000,000", 0.1,
            lineup!(Bevy, Hecs => changes::find_one_percent::<W>(MILLION))).passes(3).rounds(11),
        row("100 systems on the main thread, a system", 1.0,
            lineup!(Bevy, Flecs, Legion => schedule::chains::<W>(Placement::MainThread))).passes(200),
        row("100 systems with jobs on two threads, a system", 1.0,
            lineup!(Bevy, Flecs, Legion => schedule::chains::<W>(Placement::Workers)))
            .passes(50).method(Method::TimeWithWorkers),
        row("10,000 empty jobs, a job", 1.0, lineup!(Bevy, Rayon => schedule::empty_jobs::<W>(10_000)))
            .passes(3).method(Method::TimeWithWorkers),
        row("a trickle of jobs on one worker, processor time a job", 1.0,
            lineup!(Rayon => schedule::trickle::<W>(1))).passes(50).rounds(9).method(Method::ProcessorTime),
        row("a trickle of jobs on eight workers, processor time a job", 1.0,
            lineup!(Rayon => schedule::trickle::<W>(8))).passes(50).rounds(9).method(Method::ProcessorTime),
        row("400 ns of arithmetic on two threads", 1.05, everyone!(schedule::arithmetic::<W>(50_000)))
            .method(Method::TimeWithWorkers),
        row("resident bytes an entity, 1,000,000", 1.1, everyone!(resident::bodies::<W>(MILLION)))
            .method(Method::Memory),
    ]
}

#[rustfmt::skip]
fn gameplay() -> Vec<Workload> {
    let row = Workload::new;
    vec![
        row("a for loop over 10,000", 1.0,
            lineup!(Bevy, Hecs, Legion => gameplay::for_loop::<W>(10_000))).passes(200),
        row("a for loop over 1,000,000", 1.0,
            lineup!(Bevy, Hecs, Legion => gameplay::for_loop::<W>(MILLION))).passes(4),
        row("a for loop over 10,000 of one f32", 1.0,
            lineup!(Bevy, Hecs, Legion => gameplay::for_loop_of_one_float::<W>(10_000))).passes(500),
        row("100 function systems, a system", 1.0,
            lineup!(Bevy => schedule::chains::<W>(Placement::Functions))).passes(200),
        row("write and read 1,000,000 events, an event", 1.0,
            lineup!(Bevy => gameplay::events::<W>(1_000_000))).passes(4),
        row("add a component that is observed, 100,000", 1.0, lineup!(Bevy => gameplay::observer::<W>(100_000))),
        row("link, walk and destroy a hierarchy of 100,000", 0.8,
            lineup!(Bevy => gameplay::hierarchy::<W>(100_000))).rounds(11),
    ]
}

#[rustfmt::skip]
fn against_baselines() -> Vec<Workload> {
    const TEN_MILLION: usize = 10 * MILLION;
    let row = Workload::new;
    vec![
        row("50% of 1,000,000 enabled, over a bit mask", 1.25,
            against_vecs(everyone!(iterate::enabled::<W>(MILLION, 50)))).passes(3),
        row("1% of 1,000,000 enabled, over a bit mask", 1.25,
            against_vecs(everyone!(iterate::enabled::<W>(MILLION, 1)))).passes(30),
        row("a chunk_job of 10,000, over for_each", 1.1,
            pair(|| upkeep::chunk_job(10_000), || iterate::bodies::<Ashlar>(10_000))).passes(300),
        row("an entity_job on 26 archetypes of 20, over for_each", 1.5,
            pair(|| upkeep::entity_job(26, 20), || iterate::small_archetypes::<Ashlar>(26, 20))).passes(4000),
        row("iterate 1,000,000 after churn, over fresh", 1.5,
            pair(|| upkeep::after_churn(MILLION, 200), || upkeep::after_churn(MILLION, 0))).passes(4),
        row("a frame that creates and destroys, over a quiet one", 1.25,
            pair(|| upkeep::frame(100_000, Sparks::ComeAndGo), || upkeep::frame(100_000, Sparks::Stay)))
            .passes(4),
        row("a query among 10,000 archetypes, over 10", 1.2,
            pair(|| upkeep::among_archetypes(1000, 10_000), || upkeep::among_archetypes(1000, 10)))
            .passes(3000),
        row("linear: iterate 10,000,000, over 1,000,000", 1.5,
            pair(|| iterate::bodies::<Ashlar>(TEN_MILLION), || iterate::bodies::<Ashlar>(MILLION)))
            .passes(3).rounds(9),
        // What leaving the cache costs anyone.
        Workload::new("linear: the same on Vecs", None, vec![
            Runner { name: Vecs::NAME, role: Role::Subject, enter: Box::new(|| iterate::bodies::<Vecs>(TEN_MILLION)) },
            baseline(|| iterate::bodies::<Vecs>(MILLION)),
        ]).passes(3).rounds(9),
        row("linear: create 10,000,000, over 1,000,000", 1.5, pair(
            || structure::create_one_by_one::<Ashlar, _>(TEN_MILLION, unit),
            || structure::create_one_by_one::<Ashlar, _>(MILLION, unit),
        )).rounds(3),
        row("linear: record and play 10,000,000, over 1,000,000", 1.5,
            pair(|| commands::create::<Ashlar>(TEN_MILLION), || commands::create::<Ashlar>(MILLION)))
            .rounds(3),
        row("linear: resident bytes of 10,000,000, over 1,000,000", 1.5,
            pair(|| resident::bodies::<Ashlar>(TEN_MILLION), || resident::bodies::<Ashlar>(MILLION)))
            .method(Method::Memory),
        row("resident bytes after destroying 10,000,000, over before", 0.25,
            pair(|| resident::after_mass_destroy(TEN_MILLION), || resident::bodies::<Ashlar>(TEN_MILLION)))
            .method(Method::Memory),
        row("a cheap job of 10,000 on two threads, over one", 1.1,
            pair(|| upkeep::cheap_job(10_000, THREADS), || upkeep::cheap_job(10_000, 1)))
            .passes(300).method(Method::TimeWithWorkers),
        row("a cheap job of 1,000,000 on two threads, over one", 1.1,
            pair(|| upkeep::cheap_job(MILLION, THREADS), || upkeep::cheap_job(MILLION, 1)))
            .passes(6).method(Method::TimeWithWorkers),
    ]
}

#[rustfmt::skip]
fn rollback() -> Vec<Workload> {
    let row = |name, target: f64, subject: fn() -> Entry| Workload::new(name, target, pair(subject, || snapshots::memcpy(MILLION))).passes(2);
    vec![
        row("take a new snapshot", 1.5, || snapshots::take(MILLION)),
        row("push to a ring, every chunk rewritten", 1.5, || snapshots::push(MILLION, Written::Everything)),
        row("restore, every chunk rewritten", 1.5, || snapshots::restore(MILLION, Written::Everything)),
        row("push to a ring, 1% of chunks written", 0.1, || snapshots::push(MILLION, Written::OnePercent)),
        row("restore, 1% of chunks written", 0.1, || snapshots::restore(MILLION, Written::OnePercent)),
    ]
}

#[rustfmt::skip]
fn whole_city() -> Vec<Workload> {
    const UNTIL_FULL: u32 = 3 * FRAMES_PER_DAY;
    let row = |name, target: f64, runners| Workload::new(name, target, runners).passes(8).rounds(11).method(Method::TimeWithWorkers);
    vec![
        row("a million on two threads, over one", 1.0 / 1.6, pair(|| city::turns(THREADS), || city::turns(1))),
        row("a million, over a tenth of it, on one thread", 1.5,
            pair(|| city::turns_at_scale(1, 1), || city::turns_at_scale(10, 1))),
        row("a million, over a tenth of it, on two threads", 1.5,
            pair(|| city::turns_at_scale(1, THREADS), || city::turns_at_scale(10, THREADS))),
        Workload::new("resident bytes of the full town a year on, over before", 1.1,
            pair(|| city::town_after(UNTIL_FULL + FRAMES_PER_YEAR), || city::town_after(UNTIL_FULL)))
            .method(Method::Memory),
    ]
}

#[rustfmt::skip]
fn other_shapes() -> Vec<Workload> {
    let row = |name, runners| Workload::new(name, 1.0, runners).rounds(11);
    vec![
        row("iterate 100", everyone!(iterate::small_archetypes::<W>(1, 100))).passes(20_000),
        row("iterate 100,000", everyone!(iterate::bodies::<W>(100_000))).passes(30),
        row("iterate 10,000, four components wide", everyone!(iterate::four_wide::<W>(10_000))).passes(200),
        row("iterate 10,000, six components wide", everyone!(iterate::six_wide::<W>(10_000))).passes(200),
        row("iterate 10,000 of one f32", everyone!(iterate::one_float::<W>(10_000))).passes(2000),
        row("iterate 10,000 of a 64-byte matrix", everyone!(iterate::matrices::<W>(10_000))).passes(200),
        row("write by entity 10,000", everyone!(lookup::write::<W>(10_000))).passes(50),
        row("write by entity 1,000,000", everyone!(lookup::write::<W>(MILLION))).rounds(7),
        row("get one component from the world, 10,000",
            everyone!(lookup::read_one_off::<W>(10_000))).passes(30),
        row("create 100,000 one by one, two components",
            everyone!(structure::create_one_by_one::<W, _>(100_000, body))),
        row("create 100,000 one by one, eight components",
            everyone!(structure::create_one_by_one::<W, _>(100_000, vehicle))),
        row("destroy 100,000 one by one, shuffled",
            each_ecs!(structure::destroy_shuffled_one_by_one::<W>(100_000))),
        row("destroy 100,000 in order", each_ecs!(structure::destroy_in_order::<W>(100_000))),
        row("add and remove a tag, 10,000", each_ecs!(structure::add_and_remove_tag::<W>(10_000))).passes(2),
        row("destroy and create in a warm world of 100,000",
            each_ecs!(structure::turnover::<W>(100_000))).passes(4),
        row("record and play 100,000 destructions, shuffled", with_commands!(commands::destroy::<W>(100_000))),
        row("record and play 100,000 additions", with_commands!(commands::add::<W>(100_000))),
        // legion has no prefabs, and cloning one entity takes longer the more there are.
        row("instantiate 100,000 in one call",
            lineup!(Bevy, Hecs, Flecs => structure::instantiate_in_one_call::<W>(100_000))),
        row("instantiate 10,000 one by one",
            lineup!(Bevy, Hecs, Flecs => structure::instantiate_one_by_one::<W>(10_000))).passes(2),
    ]
}

/// The larger size falls out of a cache or two, so its time gets more slack than its memory.
fn growth() -> Vec<Workload> {
    let row = |case: &'static growth::Case| {
        let sizes = pair(move || growth::at_scale(case, 10), move || growth::at_scale(case, 1));
        match case.cost {
            Cost::Time => Workload::new(case.name, 2.5, sizes).rounds(5),
            _ => Workload::new(case.name, 1.5, sizes).method(Method::Memory),
        }
    };
    growth::cases().map(row).collect()
}

fn pair(
    subject: impl Fn() -> Entry + 'static,
    yardstick: impl Fn() -> Entry + 'static,
) -> Vec<Runner> {
    vec![
        Runner { name: Ashlar::NAME, role: Role::Subject, enter: Box::new(subject) },
        baseline(yardstick),
    ]
}

fn baseline(enter: impl Fn() -> Entry + 'static) -> Runner {
    Runner { name: "baseline", role: Role::Rival, enter: Box::new(enter) }
}

/// Makes the `Vec`s the baseline, and only shows the peers.
fn against_vecs(runners: Vec<Runner>) -> Vec<Runner> {
    let recast = |runner: Runner| match runner.role {
        Role::Subject => runner,
        _ if runner.name == Vecs::NAME => baseline(runner.enter),
        _ => Runner { role: Role::Bystander, ..runner },
    };
    runners.into_iter().map(recast).collect()
}
