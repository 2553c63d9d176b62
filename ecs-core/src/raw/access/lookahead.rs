//! Looking up a stream of entities with many cache misses in flight.
//!
//! One lookup is a chain of loads: the entity's record, its row, and perhaps a buffer's elements. In a
//! large world each misses the cache. So the items queue in a ring, and each of those loads is started
//! as a prefetch well before the next needs it.
//!
//! ```text
//! in ── prefetch the record ── find the row, prefetch it ── prefetch the elements ── out
//!       128 from the front     64 from the front            32 from the front
//! ```

use std::mem::{ManuallyDrop, MaybeUninit};

use ashlar_jobs::host::RecycledBox;

use crate::id::Entity;
use crate::raw::memory::{prefetch, prefetch_range};
use crate::raw::store::{FEWEST_TO_PREFETCH, Record, prefetch_record};

const RING: usize = 128;
const ROWS_AHEAD: usize = 64;
const ELEMENTS_AHEAD: usize = 32;

/// The ring costs more than a plain prefetch, and pays only in a world of more entities than this.
const SMALL_WORLD: usize = 1 << 17;
/// The processor overlaps this many lookups by itself.
const SHORT_STREAM: usize = 8;
/// The ring is built on the stack, which larger items could overflow.
const MOST_ITEM_BYTES: usize = 256;

/// Finds entities' rows in one store.
pub(super) trait Finder {
    type Row: Copy;
    type Found;

    /// How many lookups share one turn of a loop. Unrolling takes a tenth off one that is only a few
    /// instructions.
    const UNROLLED: usize = 4;

    fn records(&self) -> &[Record];

    fn find(&self, entity: Entity) -> Option<Self::Row>;

    fn prefetch_row(&self, row: Self::Row);

    /// # Safety
    /// `find` gave the row, and nobody writes it meanwhile.
    #[inline(always)]
    unsafe fn prefetch_elements(&self, _row: Self::Row) {}

    /// # Safety
    /// `find` gave the row.
    unsafe fn lend(&self, row: Self::Row) -> Self::Found;
}

/// Pairs each item with what the finder has for its entity.
pub(super) struct Lookahead<I: Iterator, Key, F: Finder> {
    items: I,
    entity_of: Key,
    finder: F,
    /// With none, each item is looked up as it comes.
    queue: Option<Queue<I::Item, F::Row>>,
}

struct Queue<Item, Row> {
    /// The `len` items from `front` on are set, going round the ring.
    front: usize,
    len: usize,
    phase: Phase,
    /// Boxed, so that the other fields can stay in registers.
    ring: ManuallyDrop<RecycledBox<Ring<Item, Row>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Filling,
    /// The ring is full, and each item that leaves is replaced.
    Flowing,
    /// The stream has ended.
    Draining,
}

/// A slot keeps its entity and row after its item has left. Finding or prefetching those again does no
/// harm, and saves a branch in each step.
struct Ring<Item, Row> {
    items: [MaybeUninit<Item>; RING],
    entities: [Entity; RING],
    /// Each is `None`, or was given by `find`.
    rows: [Option<Row>; RING],
}

impl<Item, Row: Copy> Ring<Item, Row> {
    #[inline(never)]
    fn empty() -> RecycledBox<Self> {
        let items = [const { MaybeUninit::uninit() }; RING];
        RecycledBox::new(Self { items, entities: [Entity::NULL; RING], rows: [None; RING] })
    }

    /// Queues an item and prefetches its record. Gives the slot's previous item.
    #[inline(always)]
    fn put(
        &mut self,
        slot: usize,
        item: Item,
        entity: Entity,
        records: &[Record],
    ) -> MaybeUninit<Item> {
        prefetch_record(records, entity);
        self.entities[slot % RING] = entity;
        std::mem::replace(&mut self.items[slot % RING], MaybeUninit::new(item))
    }

    #[inline(always)]
    fn find_row(&mut self, slot: usize, finder: &impl Finder<Row = Row>) {
        let row = finder.find(self.entities[slot % RING]);
        self.rows[slot % RING] = row.inspect(
            #[inline(always)]
            |&row| finder.prefetch_row(row),
        );
    }
}

impl<Item, Row: Copy> Queue<Item, Row> {
    #[inline(always)]
    fn new() -> Self {
        Self { front: 0, len: 0, phase: Phase::Filling, ring: ManuallyDrop::new(Ring::empty()) }
    }

    /// Moves on by one item.
    ///
    /// # Safety
    /// It is always given the same finder. Nobody writes a row that `prefetch_elements` reads.
    #[inline(always)]
    unsafe fn next<F: Finder<Row = Row>>(
        &mut self,
        items: &mut impl Iterator<Item = Item>,
        entity_of: &impl Fn(&Item) -> Entity,
        finder: &F,
    ) -> Option<(Item, Option<F::Found>)> {
        if self.phase == Phase::Filling {
            std::hint::cold_path();
            self.fill(items, entity_of, finder);
        }
        let front = self.front;
        let item = if self.phase == Phase::Flowing
            && let Some(newest) = items.next()
        {
            let entity = entity_of(&newest);
            let oldest = self.ring.put(front, newest, entity, finder.records());
            self.front = (front + 1) % RING;
            // SAFETY: the ring is full, so the front item was set. Its slot is now the last.
            unsafe { oldest.assume_init() }
        } else {
            std::hint::cold_path();
            self.phase = Phase::Draining;
            self.pop()?
        };
        let row = self.ring.rows[front % RING];
        self.ring.find_row(front + ROWS_AHEAD, finder);
        if let Some(row) = self.ring.rows[(front + ELEMENTS_AHEAD) % RING] {
            // SAFETY: this finder gave the row, and nobody writes it.
            unsafe { finder.prefetch_elements(row) };
        }
        // SAFETY: this finder gave the row.
        Some((
            item,
            row.map(
                #[inline(always)]
                |row| unsafe { finder.lend(row) },
            ),
        ))
    }

    /// No item has left yet, so the front is slot 0.
    #[inline(always)]
    fn fill(
        &mut self,
        items: &mut impl Iterator<Item = Item>,
        entity_of: &impl Fn(&Item) -> Entity,
        finder: &impl Finder<Row = Row>,
    ) {
        while self.len < RING
            && let Some(item) = items.next()
        {
            let entity = entity_of(&item);
            self.ring.put(self.len, item, entity, finder.records());
            self.len += 1;
        }
        self.phase = if self.len == RING { Phase::Flowing } else { Phase::Draining };
        for slot in 0..ROWS_AHEAD.min(self.len) {
            self.ring.find_row(slot, finder);
        }
    }
}

impl<Item, Row> Queue<Item, Row> {
    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        let front = self.front;
        (self.len, self.front) = (self.len.checked_sub(1)?, (front + 1) % RING);
        // SAFETY: the item was set, and no longer counts as set.
        Some(unsafe { self.ring.items[front % RING].assume_init_read() })
    }
}

impl<Item, Row> Drop for Queue<Item, Row> {
    #[inline(always)]
    fn drop(&mut self) {
        /// It takes the box by value, since a call that is given the queue's address pins it in memory.
        #[inline(never)]
        fn release<T>(_: RecycledBox<T>) {}

        while std::mem::needs_drop::<Item>() && self.pop().is_some() {}
        // SAFETY: this is the box's last use.
        release(unsafe { ManuallyDrop::take(&mut self.ring) });
    }
}

impl<I: Iterator, Key: Fn(&I::Item) -> Entity, F: Finder> Lookahead<I, Key, F> {
    /// # Safety
    /// During each call of `next`, and between the visits of a fold, nobody writes a row that
    /// `prefetch_elements` reads.
    #[inline(always)]
    pub(super) unsafe fn new(items: I, entity_of: Key, finder: F) -> Self {
        let is_short = items.size_hint().1.is_some_and(|most| most <= SHORT_STREAM);
        let is_worthwhile = !is_short && finder.records().len() > SMALL_WORLD;
        let queue = (is_worthwhile && size_of::<I::Item>() <= MOST_ITEM_BYTES).then(Queue::new);
        Self { items, entity_of, finder, queue }
    }
}

#[inline(always)]
fn look_up_at_once<Item, F: Finder>(
    item: Item,
    entity_of: &impl Fn(&Item) -> Entity,
    finder: &F,
) -> (Item, Option<F::Found>) {
    let row = finder.find(entity_of(&item));
    // SAFETY: this finder gave the row.
    (
        item,
        row.map(
            #[inline(always)]
            |row| unsafe { finder.lend(row) },
        ),
    )
}

impl<I: Iterator, Key: Fn(&I::Item) -> Entity, F: Finder> Iterator for Lookahead<I, Key, F> {
    type Item = (I::Item, Option<F::Found>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Self { items, entity_of, finder, queue } = self;
        match queue {
            // SAFETY: the finder is the queue's own, and the caller of `new` keeps writers away.
            Some(queue) => unsafe { queue.next(items, entity_of, finder) },
            None => Some(look_up_at_once(items.next()?, entity_of, finder)),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let queued = self.queue.as_ref().map_or(0, |queue| queue.len);
        let has_ended = self.queue.as_ref().is_some_and(|queue| queue.phase == Phase::Draining);
        let (least, most) = if has_ended { (0, Some(0)) } else { self.items.size_hint() };
        (least.saturating_add(queued), most.and_then(|most| most.checked_add(queued)))
    }

    #[inline(always)]
    fn fold<B, V: FnMut(B, Self::Item) -> B>(self, mut folded: B, mut visit: V) -> B {
        let Self { mut items, entity_of, finder, queue } = self;
        if let Some(queue) = queue {
            return apart(
                #[inline(always)]
                move || {
                    let (mut queue, mut items, finder) = (queue, items, finder);
                    // SAFETY: the finder is the queue's own, and the caller of `new` keeps writers away.
                    while let Some(next) = unsafe { queue.next(&mut items, &entity_of, &finder) } {
                        folded = visit(folded, next);
                    }
                    folded
                },
            );
        }
        loop {
            for _ in 0..F::UNROLLED {
                let Some(item) = items.next() else { return folded };
                folded = visit(folded, look_up_at_once(item, &entity_of, &finder));
            }
        }
    }
}

/// Starts the loads of a whole block of lookups: all the records, and then all the rows.
#[inline(always)]
pub(super) fn prefetch_block(entities: impl Iterator<Item = Entity> + Clone, finder: &impl Finder) {
    let records = finder.records();
    if records.len() >= FEWEST_TO_PREFETCH {
        for entity in entities.clone() {
            prefetch_record(records, entity);
        }
        entities.filter_map(|entity| finder.find(entity)).for_each(|row| finder.prefetch_row(row));
    }
}

/// Starts to load the first few cache lines of `elements`. The processor goes on from there.
#[inline(always)]
pub(crate) fn prefetch_slice<T>(elements: &[T]) {
    const MOST_BYTES: usize = 1024;
    prefetch_range(elements.as_ptr().cast::<u8>(), size_of_val(elements).min(MOST_BYTES));
}

/// Runs `code` as a function of its own, so that it and its caller's loop each have all the registers.
#[inline(never)]
fn apart<R>(code: impl FnOnce() -> R) -> R {
    code()
}

/// Prefetches a row of `size` bytes, or the first two cache lines of a larger one.
#[inline(always)]
pub(super) fn prefetch_row(first: *const u8, size: usize) {
    if size > 0 {
        prefetch(first);
    }
    // Columns nearly always begin on a cache line, so a small power of two lies within one.
    if size > 64 || size > 0 && !size.is_power_of_two() {
        prefetch(first.wrapping_add((size - 1).min(64)));
    }
}
