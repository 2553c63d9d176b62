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

use std::mem::MaybeUninit;

use crate::id::Entity;
use crate::raw::memory::prefetch;
use crate::raw::store::Record;

const RING: usize = 128;
const ROWS_AHEAD: usize = 64;
const ELEMENTS_AHEAD: usize = 32;
/// The queue moves by so many items at a time, so that each stage is a tight loop.
const STEP: usize = 16;

/// The records and rows of so many entities stay in the caches, where the ring would only cost time.
const SMALL_WORLD: usize = 1 << 16;
/// The processor overlaps so many lookups by itself.
const SHORT_STREAM: usize = 8;

/// Finds entities' rows in one store.
pub(super) trait Finder: Copy {
    type Row: Copy;
    type Found;

    fn records(&self) -> &[Record];

    fn find(self, entity: Entity) -> Option<Self::Row>;

    fn prefetch_row(self, row: Self::Row);

    /// # Safety
    /// `find` gave the row, and nobody writes it meanwhile.
    #[inline(always)]
    unsafe fn prefetch_elements(self, _row: Self::Row) {}

    /// # Safety
    /// `find` gave the row.
    unsafe fn lend(self, row: Self::Row) -> Self::Found;
}

/// Pairs each item with what the finder has for its entity.
pub(super) struct Lookahead<I: Iterator, Key, F: Finder> {
    source: Source<I, Key>,
    finder: F,
    is_direct: bool,
    queue: Queue<I::Item, F::Row>,
}

struct Source<I, Key> {
    items: I,
    entity_of: Key,
    has_ended: bool,
}

/// Items are numbered as they come, and lie in the ring at their number modulo its length.
/// `front <= ready <= warmed <= found <= back <= front + RING`, until it is dropped.
struct Queue<Item, Row> {
    front: u64,
    /// Those before this may leave.
    ready: u64,
    /// Those before this have had their elements prefetched.
    warmed: u64,
    found: u64,
    back: u64,
    /// Those from `front` to `back` are set.
    items: [MaybeUninit<Item>; RING],
    /// Those from `front` to `found` are set, each to what `find` gave.
    rows: [MaybeUninit<Option<Row>>; RING],
}

#[inline(always)]
fn slot(number: u64) -> usize {
    number as usize % RING
}

impl<I: Iterator, Key: Fn(&I::Item) -> Entity, F: Finder> Lookahead<I, Key, F> {
    /// # Safety
    /// During each call of `next`, and between the visits of a fold, nobody writes a row that
    /// `prefetch_elements` reads.
    #[inline(always)]
    pub(super) unsafe fn new(items: I, entity_of: Key, finder: F) -> Self {
        let is_short = items.size_hint().1.is_some_and(|most| most <= SHORT_STREAM);
        let is_direct = is_short || finder.records().len() <= SMALL_WORLD;
        let source = Source { items, entity_of, has_ended: false };
        let (items, rows) =
            ([const { MaybeUninit::uninit() }; RING], [MaybeUninit::uninit(); RING]);
        let queue = Queue { front: 0, ready: 0, warmed: 0, found: 0, back: 0, items, rows };
        Self { source, finder, is_direct, queue }
    }
}

#[inline(always)]
fn find_at_once<F: Finder>(finder: F, entity: Entity) -> Option<F::Found> {
    // SAFETY: `find` gave the row.
    Some(unsafe { finder.lend(finder.find(entity)?) })
}

impl<Item, Row: Copy> Queue<Item, Row> {
    /// Fills the ring, and takes each item through the stages that it has reached. False if it is empty.
    #[inline(never)]
    fn advance(
        &mut self,
        source: &mut Source<impl Iterator<Item = Item>, impl Fn(&Item) -> Entity>,
        &finder: &impl Finder<Row = Row>,
    ) -> bool {
        let full = if source.has_ended { self.back } else { self.front + RING as u64 };
        for number in self.back..full {
            let Some(item) = source.items.next() else {
                source.has_ended = true;
                break;
            };
            let index = (source.entity_of)(&item).index as usize;
            prefetch(finder.records().as_ptr().wrapping_add(index));
            self.items[slot(number)].write(item);
            self.back = number + 1;
        }
        let [found, warmed, ready] = [ROWS_AHEAD, ELEMENTS_AHEAD, STEP]
            .map(|ahead| self.back.min(self.front + ahead as u64));
        for number in self.found..found {
            // SAFETY: the number lies between `front` and `back`.
            let row = finder
                .find((source.entity_of)(unsafe { self.items[slot(number)].assume_init_ref() }));
            self.rows[slot(number)].write(row.inspect(
                #[inline(always)]
                |&row| finder.prefetch_row(row),
            ));
        }
        for number in self.warmed..warmed {
            // SAFETY: the number lies between `front` and the new `found`.
            if let Some(row) = unsafe { self.rows[slot(number)].assume_init() } {
                // SAFETY: `find` gave the row, and the caller of `Lookahead::new` keeps writers away.
                unsafe { finder.prefetch_elements(row) };
            }
        }
        (self.found, self.warmed, self.ready) = (found, warmed, ready);
        self.front < ready
    }

    /// # Safety
    /// `number` is `front`, and is below `ready`. The finder is the one that `advance` was given.
    #[inline(always)]
    unsafe fn pop<F: Finder<Row = Row>>(
        &mut self,
        number: u64,
        finder: F,
    ) -> (Item, Option<F::Found>) {
        self.front = number + 1;
        // SAFETY: both were set, and no longer count as set.
        let (item, row) = unsafe {
            (self.items[slot(number)].assume_init_read(), self.rows[slot(number)].assume_init())
        };
        // SAFETY: this finder's `find` gave the row.
        (
            item,
            row.map(
                #[inline(always)]
                |row| unsafe { finder.lend(row) },
            ),
        )
    }
}

impl<Item, Row> Drop for Queue<Item, Row> {
    #[inline(always)]
    fn drop(&mut self) {
        for number in self.front..self.back {
            // SAFETY: the item is set, and this is its last use.
            unsafe { self.items[slot(number)].assume_init_drop() };
        }
    }
}

impl<I: Iterator, Key: Fn(&I::Item) -> Entity, F: Finder> Iterator for Lookahead<I, Key, F> {
    type Item = (I::Item, Option<F::Found>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Self { source, finder, is_direct, queue } = self;
        if *is_direct {
            let item = source.items.next()?;
            let found = find_at_once(*finder, (source.entity_of)(&item));
            return Some((item, found));
        }
        if queue.front == queue.ready && !queue.advance(source, finder) {
            return None;
        }
        // SAFETY: the front item is ready.
        Some(unsafe { queue.pop(queue.front, *finder) })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let Source { items, has_ended, .. } = &self.source;
        let (least, most) = if *has_ended { (0, Some(0)) } else { items.size_hint() };
        let queued = (self.queue.back - self.queue.front) as usize;
        (least.saturating_add(queued), most.and_then(|most| most.checked_add(queued)))
    }

    #[inline(always)]
    fn fold<B, V: FnMut(B, Self::Item) -> B>(self, mut folded: B, mut visit: V) -> B {
        let Self { source, finder, is_direct, queue } = self;
        if is_direct {
            let Source { items, entity_of, .. } = source;
            return items.fold(
                folded,
                #[inline(always)]
                move |folded, item| {
                    let found = find_at_once(finder, entity_of(&item));
                    visit(folded, (item, found))
                },
            );
        }
        // Only copies are lent, so that the loop above can keep the originals in registers.
        let (mut queue, mut source, lent_finder) = (queue, source, finder);
        while queue.advance(&mut source, &lent_finder) {
            for number in queue.front..queue.ready {
                // SAFETY: each `pop` moves `front` on by one.
                folded = visit(folded, unsafe { queue.pop(number, finder) });
            }
        }
        folded
    }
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
