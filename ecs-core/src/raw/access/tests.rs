//! The safe interface, misused as a faulty module of the engine might.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ashlar_jobs::host::{Chaining, Launched, PanicSink, panic_message};
use ashlar_jobs::{Access, JobBuilder, JobHandle, Scheduler};

use super::*;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::image::RawImage;
use crate::raw::store::{ChunkId, ChunkMask, RawStore, StoreView, TermPlanId, Version};
use crate::raw::types::{TypeIndex, TypeKey};
use crate::raw::values::{ErasedSlice, FieldOffset};

#[derive(crate::Component, Clone, Copy)]
struct Health(u32);

#[derive(crate::Component, Clone, Copy)]
struct Armor(u8);

const HEALTH: TypeIndex = TypeIndex::new(0);
const FIRST: ChunkId = ChunkId(0);

/// Has no job follow any other.
struct Careless;

impl JobPolicy for Careless {
    fn claiming(&mut self, _: &RawStore, _: TypeIndex, _: Access) {}

    fn dependencies(&mut self, _: Chaining, _: bool) -> Result<&[JobHandle]> {
        Ok(&[])
    }

    fn panic_sink(&mut self) -> Option<&PanicSink> {
        None
    }

    fn scheduled(&mut self, _: &mut Launched, _: Chaining) {}
}

/// Says that the same rows match in every chunk.
impl ChunkFilter for ChunkMask {
    fn deciding_types(&self) -> impl Iterator<Item = TypeIndex> {
        std::iter::empty()
    }

    fn passes_everything(&self) -> bool {
        false
    }

    fn matching_rows(&self, _: &StoreView, _: ListedChunk) -> ChunkMask {
        *self
    }

    fn matches<'a>(
        &'a self,
        _: &'a StoreView<'a>,
        all: &'a [ListedChunk],
    ) -> impl Iterator<Item = (usize, Self)> {
        std::iter::repeat_n(*self, all.len()).enumerate()
    }
}

/// One chunk of three entities with `Health`, and the first of them.
fn three_entities() -> (RawStore, Entity) {
    let mut store = RawStore::new();
    assert_eq!(store.register(TypeKey::of::<Health>()).unwrap(), HEALTH);
    let archetype = store.add_layout(&[HEALTH], 128);
    let chunk = store.allocate_chunk(archetype, &[]);
    store.create_zeroed(chunk, 3, &mut std::iter::empty());
    let first = store.chunk(chunk).entities()[0];
    (store, first)
}

fn list_of(numbers: &[u32]) -> Arc<ChunkList> {
    let mut list = ChunkList::default();
    list.required.push(HEALTH);
    list.refill(0)
        .extend(numbers.iter().map(|&id| ListedChunk { id: ChunkId(id), description: 0 }));
    Arc::new(list)
}

/// With no workers, the job stays in flight until it is completed.
fn schedule<T>(store: &mut RawStore, scheduler: &Scheduler, ticket: T) -> Result<JobHandle>
where
    T: for<'w> crate::Bind<WorldHost<'w>>,
{
    JobBuilder::new(WorldHost::new(store, scheduler, &mut Careless, ()), ticket).schedule(|_| {})
}

fn visit_all<Q: QueryData>(store: &mut RawStore, plan: TermPlanId, list: &ChunkList) {
    store.write_query::<Q>(plan).for_each(list.listed(), None::<&ChunkMask>, |_| {});
}

#[track_caller]
fn assert_panics<R>(expected: &str, misuse: impl FnOnce() -> R) {
    let payload = catch_unwind(AssertUnwindSafe(|| drop(misuse()))).expect_err("it is refused");
    let message = panic_message(&*payload);
    assert!(message.contains(expected), "{message}");
}

#[test]
fn s7_nothing_changes_the_store_while_a_job_is_in_flight() {
    let changes: [fn(&mut RawStore, Entity); 15] = [
        |store, _| _ = store.allocate_chunk(store.chunk(FIRST).archetype, &[]),
        |store, _| store.free_chunk(FIRST),
        |store, _| store.relabel_chunk(FIRST, store.chunk(FIRST).archetype, &[]),
        |store, _| _ = store.create_zeroed(FIRST, 1, &mut std::iter::empty()),
        |store, _| _ = store.delete_rows(store.rows_of(FIRST)),
        |store, entity| _ = store.delete_entity_if(entity, |_| true),
        |store, _| store.reserve_ids(1000),
        |store, _| store.reset_slots(&[]),
        |store, _| store.rewrite_versions(|version| version),
        |store, _| store.set_order_version(FIRST, Version::NEVER),
        |store, entity| _ = store.overwrite(entity, HEALTH, ErasedSlice::of(&Health(1))),
        |store, _| store.overwrite_column(HEALTH, FIRST, ErasedSlice::new(&[Health(1); 3])),
        |store, _| _ = store.value_mut(HEALTH, store.rows_of(FIRST).first()),
        |store, _| _ = RawStore::new().adopt_rows(store, FIRST, FIRST),
        |store, _| _ = RawImage::new(store).capture(store, 0),
    ];
    let (scheduler, (mut store, entity)) = (Scheduler::default(), three_entities());
    let mut image = RawImage::new(&store);
    image.capture(&mut store, 0).unwrap();
    schedule(&mut store, &scheduler, ReadLookup::<Health>::new()).unwrap();
    changes.iter().for_each(|change| assert_panics("in flight", || change(&mut store, entity)));
    assert_panics("in flight", || image.restore(&mut store));
}

#[test]
fn s7_dropping_a_store_completes_its_jobs() {
    let (scheduler, (mut store, _)) = (Scheduler::default(), three_entities());
    let job = schedule(&mut store, &scheduler, ReadLookup::<Health>::new()).unwrap();
    assert!(!format!("{job:?}").contains("Completed"));
    drop(store);
    assert!(format!("{job:?}").contains("Completed"));
}

#[test]
fn a1_a_borrow_that_did_not_wait_for_a_conflicting_job_panics() {
    let (scheduler, (mut store, entity)) = (Scheduler::default(), three_entities());
    let (plan, list) = (store.plan::<&mut Health>().unwrap(), list_of(&[0]));
    let rows = || AsValue::<Health>::NEW;
    let reader = schedule(&mut store, &scheduler, ReadLookup::<Health>::new()).unwrap();
    assert!(store.read_table(rows(), |_, _| Ok(())).unwrap().get(entity).is_some());
    assert_panics("a job uses it", || store.write_table(rows(), |_, _| Ok(())).is_ok());
    assert_panics("a job uses it", || visit_all::<&mut Health>(&mut store, plan, &list));
    assert!(schedule(&mut store, &scheduler, WriteLookup::<Health>::new()).is_err());

    reader.complete().unwrap();
    schedule(&mut store, &scheduler, WriteLookup::<Health>::new()).unwrap();
    assert_panics("a job uses it", || store.read_table(rows(), |_, _| Ok(())).is_ok());
    assert_panics("a job uses it", || store.column_values(HEALTH, FIRST));
    assert_panics("a job uses it", || store.value(HEALTH, store.rows_of(FIRST).first()));
}

#[test]
fn a3_a_parallel_job_is_refused_a_list_with_a_repeated_chunk() {
    let (scheduler, (mut store, _), mut list) =
        (Scheduler::default(), three_entities(), list_of(&[0]));
    let mut schedule = |list: &Arc<ChunkList>| {
        let policy = &mut Careless;
        let host = WorldHost::new(&mut store, &scheduler, policy, OverChunks(list));
        let job = JobBuilder::new(host, WriteColumn::<Health>::new());
        job.schedule_parallel_batches(list.len(), 1, |_, _| {}).unwrap().complete().unwrap();
    };
    schedule(&list);
    Arc::make_mut(&mut list).refill(0).extend([ListedChunk { id: FIRST, description: 0 }; 2]);
    assert_panics("listed twice", || schedule(&list));
}

#[test]
fn a3_no_value_is_lent_for_writing_twice_or_by_a_reader() {
    let (mut store, entity) = three_entities();
    assert!(matches!(store.plan::<(&Health, &mut Health)>(), Err(Error::RepeatedType { .. })));
    let mut reader = store.read_table(AsValue::<Health>::NEW, |_, _| Ok(())).unwrap();
    assert_panics("Access::Write", || reader.get_mut(entity).is_some());
    let mut writer = store.write_table(AsValue::<Health>::NEW, |_, _| Ok(())).unwrap();
    assert_panics("contains", || writer.get_disjoint_mut([entity; 2]).len());
}

#[test]
fn a4_a_mask_reaches_no_row_past_the_end() {
    let ((mut store, _), list, mut visits) = (three_entities(), list_of(&[0]), 0);
    let (plan, all_but_one) = (store.plan::<&Health>().unwrap(), ChunkMask(!1));
    store.write_query::<&Health>(plan).for_each(list.listed(), Some(&all_but_one), |_| visits += 1);
    assert_eq!(visits, 2);

    let (scheduler, policy) = (Scheduler::default(), &mut Careless);
    let host = WorldHost::new(&mut store, &scheduler, policy, OverChunks(&list));
    let job = JobBuilder::new(host, IfMatched::<_, &Health, _, false>::new(all_but_one, ()));
    let outcome = job.run_batches(2, 1, |matched, batch| {
        let (rows, ()) = matched.unwrap();
        rows.for_each(batch, |_| visits += 1);
    });
    assert_eq!(visits, 4);
    assert!(outcome.is_err(), "the second batch has no chunk");
}

#[test]
fn a4_a_chunk_a_plan_or_a_field_of_something_else_is_refused() {
    let (mut store, _) = three_entities();
    let (health, armor) = (store.plan::<&Health>().unwrap(), store.plan::<&Armor>().unwrap());
    let (own, foreign) = (list_of(&[0]), list_of(&[1]));
    assert_panics("out of bounds", || visit_all::<&Health>(&mut store, health, &foreign));
    assert_panics("other query data", || visit_all::<&Armor>(&mut store, health, &own));
    assert_panics("chunks that fit", || visit_all::<&Armor>(&mut store, armor, &own));

    let field = FieldOffset::<u32>::new(&store.types()[HEALTH], "0").ok().unwrap();
    assert_eq!(field.read(ErasedSlice::of(&Health(7)), 0), 7);
    assert_panics("is(key)", || field.read(ErasedSlice::new(&[Armor(0); 4]), 0));
    assert!(FieldOffset::<u64>::new(&store.types()[HEALTH], "0").is_err());

    store.delete_rows(store.rows_of(FIRST));
    store.free_chunk(FIRST);
    assert_panics("chunks that fit", || visit_all::<&Health>(&mut store, health, &own));
}

#[test]
fn a3_an_iterator_that_writes_meets_no_row_twice() {
    /// Gives the first chunk again and again.
    struct Stuck;

    impl ChunkFilter for Stuck {
        fn deciding_types(&self) -> impl Iterator<Item = TypeIndex> {
            std::iter::empty()
        }

        fn passes_everything(&self) -> bool {
            false
        }

        fn matching_rows(&self, _: &StoreView, _: ListedChunk) -> ChunkMask {
            ChunkMask(1)
        }

        fn matches<'a>(
            &'a self,
            _: &'a StoreView<'a>,
            _: &'a [ListedChunk],
        ) -> impl Iterator<Item = (usize, ChunkMask)> {
            std::iter::repeat((0, ChunkMask(1)))
        }
    }

    fn rows<'a, F: ChunkFilter>(
        store: &'a mut RawStore,
        numbers: &[u32],
        filter: F,
    ) -> RowIter<'a, &'static mut Health, F> {
        let chunks = QueryChunks::shared(list_of(numbers), Some(filter));
        let plan = store.plan::<&mut Health>().unwrap();
        RowIter::writing(store.write_query(plan), chunks)
    }

    let (store, _) = &mut three_entities();
    assert_eq!(Vec::from_iter(rows(store, &[0], ChunkMask(!1))).len(), 2);
    assert_panics("listed twice", || rows(store, &[0, 0], ChunkMask(1)).next().is_some());
    assert_panics("in order", || rows(store, &[0], Stuck).count());
    assert!(rows(store, &[0], Stuck).nth(1).is_none());
    assert_panics("a run has a row", || rows(store, &[0], ChunkMask(1 << 9)).next().is_some());
}

#[test]
fn a3_queries_that_cannot_meet_are_kept_apart_whatever_their_lists_say() {
    type Armored = (&'static mut Health, With<Armor>);
    type Bare = (&'static mut Health, Without<Health>);
    let ((mut store, _), list) = (three_entities(), list_of(&[0]));
    let (armored, bare) = (store.plan::<Armored>().unwrap(), store.plan::<Bare>().unwrap());
    assert_panics("chunks that fit", || visit_all::<Armored>(&mut store, armored, &list));
    assert_panics("chunks that fit", || visit_all::<Bare>(&mut store, bare, &list));
}
