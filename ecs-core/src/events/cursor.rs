//! How far one reader has come.

use std::cell::Cell;
use std::sync::Arc;

use ashlar_jobs::Batch;
use ashlar_jobs::host::{Lane, LaneMut, Plan};
use ashlar_jobs::sync::{AtomicU64, Ordering};

use crate::id::Entity;

/// A reader's items are `initial`, and then those of its queue from `base` on. Clones share their progress.
#[derive(Clone)]
pub struct Cursor {
    /// For a new reader of additions, the entities that had the type already.
    pub(super) initial: Option<Arc<[Entity]>>,
    pub(super) base: u64,
    /// How many of those items it has read or lost. A job changes it only under a claim.
    taken: Arc<AtomicU64>,
    pub(crate) lost: u64,
}

impl Cursor {
    pub(crate) fn new(initial: &[Entity], base: u64, lost: u64) -> Self {
        let initial = (!initial.is_empty()).then(|| initial.into());
        Self { initial, base, taken: Arc::new(AtomicU64::new(0)), lost }
    }

    #[inline]
    pub(crate) fn taken(&self) -> u64 {
        self.taken.load(Ordering::Relaxed)
    }

    #[inline]
    pub(crate) fn set_taken(&self, taken: u64) {
        self.taken.store(taken, Ordering::Relaxed);
    }

    /// What comes after the first `taken` items: the rest of `initial`, and the queue from this number on.
    #[inline]
    pub(super) fn after(&self, taken: u64) -> (&[Entity], u64) {
        let initial = self.initial.as_deref().unwrap_or_default();
        let from_initial = taken.min(initial.len() as u64);
        (&initial[from_initial as usize..], self.base.wrapping_add(taken - from_initial))
    }

    pub(crate) fn unread(&self) -> (&[Entity], u64) {
        self.after(self.taken())
    }
}

/// One thread's share of a job that reads. Every batch starts where the reader stood when the job
/// started, and the reader ends as far as any came. Neither depends on timing.
pub struct CursorLane {
    cursor: Cursor,
    /// By the running batch.
    taken: Cell<u64>,
    /// By the earlier batches.
    furthest: u64,
}

impl Lane for CursorLane {
    type Container = Cursor;
    type View<'job> = Bookmark<'job>;

    #[inline]
    fn split(cursor: &mut Cursor, plan: Plan) -> impl Iterator<Item = Self> {
        let taken = cursor.taken();
        let lane = move |_| Self { cursor: cursor.clone(), taken: taken.into(), furthest: taken };
        (0..plan.lanes).map(lane)
    }

    #[inline]
    fn open<'job>(mut lane: LaneMut<'job, Self>, _: &Batch) -> Bookmark<'job> {
        lane.furthest = lane.furthest.max(lane.taken.replace(lane.cursor.taken()));
        Bookmark::OfBatch(lane)
    }

    #[inline]
    fn merge(cursor: &mut Cursor, lanes: impl Iterator<Item = Self>, _: bool) {
        let reached = lanes.map(|lane| lane.furthest.max(lane.taken.get()));
        cursor.set_taken(reached.fold(cursor.taken(), u64::max));
    }
}

/// A cursor, as a view moves it.
pub enum Bookmark<'w> {
    OnMainThread(&'w Cursor),
    OfBatch(LaneMut<'w, CursorLane>),
}

impl Bookmark<'_> {
    #[inline]
    pub(super) fn cursor(&self) -> &Cursor {
        match self {
            Self::OnMainThread(cursor) => cursor,
            Self::OfBatch(lane) => &lane.cursor,
        }
    }

    #[inline]
    pub(super) fn taken(&self) -> u64 {
        match self {
            Self::OnMainThread(cursor) => cursor.taken(),
            Self::OfBatch(lane) => lane.taken.get(),
        }
    }

    /// It never moves back, even if two views share the cursor.
    #[inline]
    pub(super) fn advance_to(&self, taken: u64) {
        let taken = taken.max(self.taken());
        match self {
            Self::OnMainThread(cursor) => cursor.set_taken(taken),
            Self::OfBatch(lane) => lane.taken.set(taken),
        }
    }
}
