//! The items of one queue, with and without their type.

use std::any::Any;
use std::collections::{VecDeque, vec_deque};

use crate::error::{Error, Result};
use crate::schema::state::{Codecs, HandleCollector, Holds, State, StateHasher, charge};
use crate::schema::value::Value;
use crate::storage::Store;

/// What a world knows about its component types.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'w> {
    pub(crate) store: &'w Store,
    pub(crate) codecs: &'w Codecs,
}

/// How to treat items that are state.
pub struct ItemCodec<E> {
    pub(crate) clone: fn(&E) -> E,
    pub(crate) hash: fn(&E, Schema, &mut StateHasher) -> Result<()>,
    pub(crate) save: fn(&E, Schema) -> Result<Value>,
    /// It is given the name for its errors.
    pub(crate) load: fn(&Value, Schema, &str) -> Result<E>,
    pub(crate) visit: fn(vec_deque::Iter<E>, Schema, &mut HandleCollector),
}

impl<E: State + Clone> ItemCodec<E> {
    pub(crate) const OF_STATE: Self = Self {
        clone: E::clone,
        hash: |item, _, hasher| {
            item.hash_state(hasher);
            Ok(())
        },
        save: |item, _| Ok(item.to_state()),
        load: |value, _, name| E::from_part(value).map_err(|cause| Error::conversion(name, cause)),
        visit: |items, _, collector| {
            if Holds::of(E::describe).may_hold_handles {
                items.for_each(|item| item.visit_handles(collector));
            }
        },
    };
}

impl<E> Clone for ItemCodec<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for ItemCodec<E> {}

pub(crate) struct Queue<E> {
    /// The number of the oldest item.
    first: u64,
    pub(crate) items: VecDeque<E>,
    /// `None` if the items cannot be state.
    codec: Option<ItemCodec<E>>,
}

impl<E: Send + Sync + 'static> Queue<E> {
    pub(crate) fn stored(items: VecDeque<E>, codec: Option<ItemCodec<E>>) -> StoredQueue {
        Box::new(Self { first: 0, items, codec })
    }

    #[inline]
    pub(crate) fn of(queue: &dyn AnyQueue) -> &Self {
        (queue as &dyn Any).downcast_ref().expect("a queue is found by its type")
    }

    #[inline]
    pub(crate) fn of_mut(queue: &mut dyn AnyQueue) -> &mut Self {
        (queue as &mut dyn Any).downcast_mut().expect("a queue is found by its type")
    }
}

impl<E> Queue<E> {
    #[inline]
    pub(crate) fn since(&self, number: u64) -> vec_deque::Iter<'_, E> {
        self.items.range((number - self.first) as usize..)
    }

    fn codec(&self) -> ItemCodec<E> {
        self.codec.expect("a local queue is never copied")
    }
}

/// A queue as the store holds it.
pub(crate) type StoredQueue = Box<dyn AnyQueue>;

/// Each `start` is the number of an item that it has, or its end. A queue that is passed to another
/// has the same type.
pub trait AnyQueue: Any + Send + Sync {
    fn first(&self) -> u64;

    /// The number that the next item will get.
    fn end(&self) -> u64;

    fn drop_before(&mut self, start: u64);

    /// Frees memory if most of it is unused.
    fn shrink(&mut self);

    /// Takes the items of `other` that `picks` chooses by their places.
    fn append(&mut self, other: StoredQueue, picks: &mut dyn FnMut(usize) -> bool);

    /// Takes the items of `old` that come before its own, unless that would leave a gap.
    fn take_earlier(&mut self, old: &mut dyn AnyQueue);

    /// An empty queue of the same type.
    fn blank(&self) -> StoredQueue;

    fn copy(&self, start: u64) -> StoredQueue;

    #[allow(private_interfaces)]
    fn hash(&self, start: u64, schema: Schema, hasher: &mut StateHasher) -> Result<()>;

    #[allow(private_interfaces)]
    fn visit(&self, start: u64, schema: Schema, collector: &mut HandleCollector);

    #[allow(private_interfaces)]
    fn save(&self, start: u64, schema: Schema) -> Result<Vec<Value>>;

    /// Another queue of the same type.
    #[allow(private_interfaces)]
    fn load(&self, first: u64, items: &[Value], schema: Schema, name: &str) -> Result<StoredQueue>;
}

#[allow(private_interfaces)]
impl<E: Send + Sync + 'static> AnyQueue for Queue<E> {
    fn first(&self) -> u64 {
        self.first
    }

    fn end(&self) -> u64 {
        self.first + self.items.len() as u64
    }

    fn drop_before(&mut self, start: u64) {
        let count = start - std::mem::replace(&mut self.first, start);
        self.items.drain(..count as usize);
    }

    fn shrink(&mut self) {
        if self.items.capacity() / 8 > self.items.len() {
            self.items.shrink_to(4 * self.items.len());
        }
    }

    fn append(&mut self, mut other: StoredQueue, picks: &mut dyn FnMut(usize) -> bool) {
        let items = Self::of_mut(&mut *other).items.drain(..).enumerate();
        self.items.extend(items.filter(|&(place, _)| picks(place)).map(|(_, item)| item));
    }

    fn take_earlier(&mut self, old: &mut dyn AnyQueue) {
        if (old.first()..=old.end()).contains(&self.first) {
            let old = Self::of_mut(old);
            let earlier = old.items.drain(..(self.first - old.first) as usize);
            earlier.rev().for_each(|item| self.items.push_front(item));
            std::mem::swap(&mut self.first, &mut old.first);
        }
    }

    fn blank(&self) -> StoredQueue {
        Self::stored(VecDeque::new(), self.codec)
    }

    fn copy(&self, start: u64) -> StoredQueue {
        let items = self.since(start).map(self.codec().clone).collect();
        Box::new(Self { first: start, items, codec: self.codec })
    }

    fn hash(&self, start: u64, schema: Schema, hasher: &mut StateHasher) -> Result<()> {
        let hash = self.codec().hash;
        hasher.number(self.end() - start);
        self.since(start).try_for_each(|item| hash(item, schema, hasher))
    }

    fn visit(&self, start: u64, schema: Schema, collector: &mut HandleCollector) {
        (self.codec().visit)(self.since(start), schema, collector);
    }

    fn save(&self, start: u64, schema: Schema) -> Result<Vec<Value>> {
        // Saving counts the memory that loading will take (F10).
        charge(self.since(start).len().saturating_mul(size_of::<E>()));
        self.since(start).map(|item| (self.codec().save)(item, schema)).collect()
    }

    fn load(&self, first: u64, items: &[Value], schema: Schema, name: &str) -> Result<StoredQueue> {
        if !charge(items.len().saturating_mul(size_of::<E>())) {
            return Err(Error::conversion(name, "they do not fit in the memory that is allowed"));
        }
        let items = items.iter().map(|item| (self.codec().load)(item, schema, name));
        Ok(Box::new(Self { first, items: items.collect::<Result<_>>()?, codec: self.codec }))
    }
}
