//! Which of the world's [handles](super::handles) each loaded one takes the place of.
//!
//! Before a value is loaded, its saved tree is walked beside that of the value which it replaces.
//! Each saved part that stands where a handle does is noted by its address, which is all that
//! [`from_state`](super::State::from_state) has to go by.

use std::cell::RefCell;
use std::sync::Arc;

use super::handles::{Handle, collecting};
use super::lists::packing_lists;
use crate::map::Map;
use crate::schema::context::with_context;
use crate::schema::value::Value;

/// A handle in the value that is being replaced.
pub(crate) struct Present<H> {
    pub(super) handle: H,
    /// Whether it is in a system's field whose queries are still those of `on_create`, both now and
    /// in the save. The program then decides what they match, and not the save.
    pub(super) is_from_on_create: bool,
}

#[derive(Default)]
struct Pairing {
    /// Whether the present value's tree is being made.
    is_listing: bool,
    handles: Vec<Arc<dyn Handle>>,
    /// By the address of a saved part, an index among the handles.
    by_part: Map<usize, u32>,
    /// By the address of a saved struct and a field that it lacks, the handles in that field.
    by_missing_field: Map<(usize, String), Vec<u32>>,
    /// The handles in the missing field whose blank value is being made.
    missing: Vec<u32>,
    is_from_on_create: bool,
}

const MAP: &str = "(map)";

thread_local!(static PAIRING: RefCell<Option<Pairing>> = const { RefCell::new(None) });

fn address(part: &Value) -> usize {
    std::ptr::from_ref(part).addr()
}

/// Runs `load`, which loads `saved` in the place of the value whose state `present` gives.
pub(crate) fn replacing<R>(
    present: impl FnOnce() -> Option<Value>,
    saved: &Value,
    is_from_on_create: bool,
    load: impl FnOnce() -> R,
) -> R {
    let listing = Pairing { is_listing: true, ..Pairing::default() };
    let ((present, handles), _) =
        with_context(&PAIRING, listing, || collecting(|| packing_lists(true, present)));
    let mut pairing = Pairing { handles, is_from_on_create, ..Pairing::default() };
    if let Some(present) = present.filter(|_| !pairing.handles.is_empty()) {
        pairing.pair(&present, saved);
    }
    with_context(&PAIRING, pairing, load).0
}

/// What ends a map's entries in the present value's tree, so that they are matched by key and not by position.
pub(super) fn map_mark() -> Option<Value> {
    with_pairing(|pairing| pairing.is_listing.then(|| Value::Variant(MAP.to_owned())))
}

impl Pairing {
    #[inline]
    fn pair(&mut self, present: &Value, saved: &Value) {
        match (present, saved) {
            (&Value::Reference(index), _) => _ = self.by_part.insert(address(saved), index),
            (Value::Optional(Some(own)), Value::Optional(Some(saved))) => self.pair(own, saved),
            (Value::DataVariant(name, own), Value::DataVariant(other, saved)) if name == other => {
                self.pair(own, saved);
            }
            (Value::List(own), Value::List(saved)) => match own.split_last() {
                Some((Value::Variant(mark), entries)) if mark == MAP => {
                    let by_key: Map<_, _> = entries.iter().map(|own| (key_of(own), own)).collect();
                    for saved in saved {
                        by_key.get(&key_of(saved)).inspect(|own| self.pair(own, saved));
                    }
                }
                _ => own.iter().zip(saved).for_each(|(own, saved)| self.pair(own, saved)),
            },
            (Value::Struct(fields), Value::Struct(_)) => {
                for (name, own) in fields {
                    let Some(saved) = saved.field(name) else {
                        let field = (address(saved), name.clone());
                        handles_in(own, self.by_missing_field.entry(field).or_default());
                        continue;
                    };
                    self.pair(own, saved);
                }
            }
            _ => {}
        }
    }
}

fn key_of(entry: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Value::List(pair) = entry {
        pair.first().inspect(|key| key.write_tagged(&mut bytes));
    }
    bytes
}

/// Lists the handles in `value`, but for those in options and enums, whose blank values may have none.
fn handles_in(value: &Value, indices: &mut Vec<u32>) {
    match value {
        &Value::Reference(index) => indices.push(index),
        Value::List(elements) => elements.iter().for_each(|each| handles_in(each, indices)),
        Value::Struct(fields) => fields.iter().for_each(|(_, each)| handles_in(each, indices)),
        _ => {}
    }
}

fn with_pairing<R>(code: impl FnOnce(&mut Pairing) -> Option<R>) -> Option<R> {
    PAIRING.with_borrow_mut(|pairing| code(pairing.as_mut()?))
}

pub(super) fn present_at<H: Handle + Clone>(saved: &Value) -> Option<Present<H>> {
    with_pairing(|pairing| {
        let index = pairing.by_part.remove(&address(saved))?;
        let handle = pairing.handles.get(index as usize)?.downcast().cloned()?;
        Some(Present { handle, is_from_on_create: pairing.is_from_on_create })
    })
}

/// Runs `blank` for a field that the struct `saved` lacks.
pub(super) fn blank_for_missing<T>(saved: &Value, field: &str, blank: fn() -> T) -> T {
    with_pairing(|pairing| {
        let own = pairing.by_missing_field.remove(&(address(saved), field.to_owned()));
        own.map(|own| pairing.missing = own)
    });
    let blank = blank();
    with_pairing(|pairing| Some(std::mem::take(&mut pairing.missing)));
    blank
}

/// The next handle of this type in the missing field whose blank value is being made.
pub(crate) fn present_in_missing_field<H: Handle + Clone>() -> Option<H> {
    with_pairing(|Pairing { handles, missing, .. }| {
        let typed = |&index: &u32| handles.get(index as usize)?.downcast::<H>();
        let next = missing.iter().position(|index| typed(index).is_some())?;
        typed(&missing.remove(next)).cloned()
    })
}
