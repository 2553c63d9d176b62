//! Calls the store and its images as a module with bugs might: at random, with any arguments.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ashlar_macros::{BufferElement, Component, ManagedComponent, SharedComponent};

use crate::raw::*;

/// Zeroed bytes are not valid for it.
#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Flag(bool, NonZero<u8>);

const ON: Flag = Flag(true, NonZero::<u8>::MAX);

#[derive(Component, Clone, Copy)]
struct Wide([u64; 5]);

#[derive(Component, Clone, Copy)]
struct Tag;

#[derive(BufferElement, Clone, Copy)]
#[component(internal_capacity = 1)]
struct Item(u16);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct Team(u8);

/// Its count shows a value that was copied without a clone, or dropped twice.
#[derive(ManagedComponent, Clone)]
#[component(local)]
struct Counted(Arc<()>);

type Types = (Flag, Wide, Tag, Item, Team, Counted, ChunkComponent<Wide>);
const TYPES: usize = 7;
const CALLS: usize = 22;

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn chunk(&mut self) -> ChunkId {
        ChunkId(self.below(5) as u32)
    }

    fn index(&mut self) -> TypeIndex {
        TypeIndex::new(self.below(TYPES + 1) as u32)
    }

    fn rows(&mut self) -> RowRange {
        let len = [0, 1, 1, 1, 2, usize::MAX][self.below(6)];
        RowRange { chunk: self.chunk(), start: self.below(3), len }
    }

    fn value(&mut self) -> ErasedSlice<'static> {
        match self.below(5) {
            0 => ErasedSlice::of(&ON),
            1 => ErasedSlice::of(&Wide([u64::MAX; 5])),
            2 => ErasedSlice::new(&[ON, Flag(false, NonZero::<u8>::MIN)]),
            3 => ErasedSlice::new(&[Item(u16::MAX); 3]),
            _ => ErasedSlice::of(&Team(9)),
        }
    }

    fn managed(&mut self, count: &Arc<()>) -> Vec<Boxed> {
        let len = self.below(5);
        let value = |_| -> Boxed {
            if self.below(9) == 0 { Box::new(7_u8) } else { Box::new(Counted(count.clone())) }
        };
        (0..len).map(value).collect()
    }

    fn shared(&mut self, store: &RawStore) -> Vec<SharedValue> {
        let [index, other] = [4, 6].map(TypeIndex::new);
        let value =
            ChunkValue::blank(&store.types()[if self.below(9) == 0 { other } else { index }]);
        Vec::from_iter((self.below(3) == 0).then(|| SharedValue { index, value: value.into() }))
    }
}

fn new_store() -> RawStore {
    let mut store = RawStore::new();
    store.register_all(&keys_of::<Types>()).unwrap();
    for types in
        [&[0, 1][..], &[0, 1, 2], &[0, 3, 5], &[3, 4, 5, 6], &[5, 3, 0], &[], &[0], &[0, 3]]
    {
        store.add_layout(&Vec::from_iter(types.iter().copied().map(TypeIndex::new)), 4);
    }
    store
}

fn call(
    number: usize,
    [store, other]: [&mut RawStore; 2],
    image: &mut RawImage,
    dice: &mut Dice,
    count: &Arc<()>,
) {
    let (chunk, rows, archetype) = (dice.chunk(), dice.rows(), ArchetypeId(dice.below(9) as u32));
    let (managed, shared) = (&mut dice.managed(count).into_iter(), dice.shared(store));
    let step = dice.below(4) as Step;
    match number {
        0 => _ = store.allocate_chunk(archetype, &shared),
        1 => store.free_chunk(chunk),
        2 => store.relabel_chunk(chunk, archetype, &shared),
        3 if step == 0 => _ = store.create_with(chunk, &[dice.value()], managed),
        3 => _ = store.create_zeroed(chunk, rows.len, managed),
        4 => _ = store.create_clones(rows.first(), chunk, rows.len, managed),
        5 => _ = store.move_rows(rows, chunk, &[dice.value()], managed),
        6 => _ = store.delete_rows(rows),
        7 => _ = store.adopt_rows(other, rows.chunk, chunk),
        8 => store.value_mut(dice.index(), rows.first()).unwrap().write(dice.value()),
        9 => store.overwrite_column(dice.index(), chunk, dice.value()),
        10 => store.reset_slots(&[1, 2, 0, 5]),
        11 => store.create_in_slots(chunk, &[dice.below(5) as u32], &[dice.value()], managed),
        12 => {
            let plan = store.add_bundle_plan(BundleKey::of::<(Flag, Wide)>(), archetype);
            match dice.below(3) {
                0 => _ = store.create_from_bundle((ON, Wide([1; 5])), |_| Some(chunk)),
                1 => store.create_from_bundles(plan, chunk, Tag, &mut std::iter::repeat(Tag)),
                _ => {
                    _ = store.create_from_erased(plan, chunk, ErasedBundle::of(&(ON, Wide([1; 5]))))
                }
            }
        }
        // A write that escapes the dirty epochs.
        13 => store.table(dice.index()).column(chunk).unwrap().set_stamp(Stamp::default()),
        14 => image.capture(store, step).unwrap(),
        15 => image.apply(
            [HistoryEdit::Seek(step), HistoryEdit::DiscardLater, HistoryEdit::DiscardBefore(step)]
                [dice.below(3)],
        ),
        16 => image.restore(store).unwrap(),
        17 => {
            let from = store.chunk(rows.chunk).archetype;
            let owner = if step == 0 { &*other } else { &*store };
            let toggled = TypeIndex::new([2, 2, 1, 5][dice.below(4)]);
            let edge = owner.edge(from, store.chunk(chunk).archetype, toggled);
            let mut counted = Some(Counted(count.clone()));
            let mut gained = match dice.below(3) {
                0 => Gained::Blank,
                1 => Gained::Plain(dice.value()),
                _ => Gained::Managed(&mut counted),
            };
            store.move_along(&edge, rows.first(), chunk, &mut gained);
        }
        18 => {
            let entity = store.chunk(chunk).entities()[rows.start];
            store.prefetch_rows(&[entity; 20]);
            store.delete_entity_if(entity, |_| step > 0);
        }
        19 => {
            let owner = if step == 0 { &*other } else { &*store };
            let plan = owner.plan_row(ArchetypeId(2), &keys_of::<(Counted, Item, Flag)>());
            store.create_written(&plan, chunk, |row| {
                let row = row.put(Counted(count.clone())).put_buffer(&[Item(1); 3]);
                match dice.below(4) {
                    0 => row,
                    1 => row.put(Wide([0; 5])),
                    _ => row.put(ON),
                }
            });
        }
        20 => {
            let (from, to) = (store.chunk(rows.chunk).archetype, store.chunk(chunk).archetype);
            let toggled = [[5, 3], [5, 3], [5, 5], [1, 2]][dice.below(4)].map(TypeIndex::new);
            let edge = store.wide_edge(from, to, &toggled);
            match edge.adds() == (step > 0) {
                true => store.move_gaining(&edge, rows.first(), chunk, |row| {
                    row.put(Counted(count.clone())).put_buffer(&[Item(1); 3])
                }),
                false => store.move_losing(&edge, rows.first(), chunk),
            };
        }
        _ => {
            let plan = store.add_bundle_plan(BundleKey::of::<(Flag, Wide)>(), ArchetypeId(0));
            let (right, wrong) = (ErasedBundle::of(&(ON, Wide([1; 5]))), ErasedBundle::of(&ON));
            store.create_from_erased_list(
                plan,
                chunk,
                &[right, if step == 0 { wrong } else { right }],
            );
        }
    }
}

/// Reads every value, and gives the number of managed ones.
fn read_all(store: &RawStore) -> usize {
    store.check_rows().unwrap();
    let rows =
        (0..store.chunks().len() as u32).flat_map(|id| store.rows_of(ChunkId(id)).locations());
    let mut managed = 0;
    for (row, index) in rows.flat_map(|row| store.types().indices().map(move |index| (row, index)))
    {
        let (Some(value), descriptor) = (store.value(index, row), &store.types()[index]) else {
            continue;
        };
        if descriptor.shape == Shape::Managed {
            assert!(Arc::strong_count(&value.managed().downcast_ref::<Counted>().unwrap().0) > 1);
            managed += 1;
        } else {
            let mut packed = Vec::new();
            value.values().pack(descriptor, &mut packed);
            ErasedVec::unpack_row(descriptor, &packed).unwrap();
        }
    }
    managed
}

#[test]
fn no_sequence_of_calls_breaks_a_store() {
    // For each call, how often it was refused and how often it went ahead.
    let mut outcomes = [[0; 2]; CALLS];
    for seed in 0..100 {
        let (mut dice, count, mut stores) = (Dice(seed), Arc::new(()), [new_store(), new_store()]);
        let mut images = stores.each_ref().map(RawImage::new);
        for _ in 0..600 {
            let (number, own) = (dice.below(CALLS), usize::from(dice.below(4) == 0));
            let image = &mut images[own ^ usize::from(dice.below(20) == 0)];
            let pair = stores.get_disjoint_mut([own, 1 - own]).unwrap();
            let outcome =
                catch_unwind(AssertUnwindSafe(|| call(number, pair, image, &mut dice, &count)));
            outcomes[number][usize::from(outcome.is_ok())] += 1;
            stores.iter_mut().for_each(RawStore::drop_removed_values);
            assert!(
                stores.iter().map(read_all).sum::<usize>() < Arc::strong_count(&count),
                "seed {seed}"
            );
        }
    }
    assert!(outcomes.as_flattened().iter().all(|&times| times > 0), "{outcomes:?}");
}

/// It has no size, and no value.
#[derive(SharedComponent, Clone, PartialEq)]
struct Impossible(std::convert::Infallible);

#[test]
fn v1_no_bytes_pass_for_a_managed_value_of_no_size() {
    assert!(ErasedVec::empty(TypeKey::of::<Impossible>()).is_none());
    assert!(ErasedVec::empty(TypeKey::of::<Tag>()).is_some());
}

#[test]
#[should_panic = "a managed shared value is of another store"]
fn v4_a_chunk_is_refused_a_managed_shared_value_of_another_store() {
    #[derive(SharedComponent, Clone, PartialEq)]
    struct Material(String);

    let [(mut store, own), (_, foreign)] = [(); 2].map(|()| {
        let mut store = RawStore::new();
        let index = store.register(TypeKey::of::<Material>()).unwrap();
        let value = store.new_managed_shared(index, Box::new(Material("oak".into())));
        (store, value)
    });
    let archetype = store.add_layout(&[own.index], 4);
    let chunk = store.allocate_chunk(archetype, &[own]);
    store.relabel_chunk(chunk, archetype, &[foreign]);
}
