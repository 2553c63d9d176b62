//! Which of the world's [handles](super::handles) each loaded one takes the place of.
//!
//! Before a value is loaded, its saved tree is walked beside that of the value which it replaces.
//! Each saved part that stands where a handle does is noted by its address, which is all that
//! [`from_state`](super::State::from_state) has to go by.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::handles::Handle;
use super::references::{collecting, with_context};
use crate::schema::value::Value;

/// A handle in the value that is being replaced.
pub(crate) struct Present<H> {
    pub(super) handle: H,
    /// Whether it is in a system's field whose queries are still those of `on_create`, both now and
    /// in the save. What those match is then the program's to say, and not the save's.
    pub(super) is_the_programs: bool,
}

#[derive(Default)]
struct Places {
    /// Whether the present value's tree is being made.
    is_listing: bool,
    handles: Vec<Arc<dyn Handle>>,
    /// By the address of a saved part, a place among the handles.
    by_part: BTreeMap<usize, u32>,
    /// By the address of a saved struct and a field that it lacks, the handles in that field.
    by_lacking_field: BTreeMap<(usize, String), Vec<u32>>,
    /// Those of the field that is being made blank.
    lacking: Vec<u32>,
    is_the_programs: bool,
}

const MAP: &str = "(map)";

thread_local!(static PLACES: RefCell<Option<Places>> = const { RefCell::new(None) });

fn address(part: &Value) -> usize {
    std::ptr::from_ref(part).addr()
}

/// Runs `load`, which loads `saved` in the place of the value whose state `present` gives.
pub(crate) fn replacing<R>(
    present: impl FnOnce() -> Option<Value>,
    saved: &Value,
    is_the_programs: bool,
    load: impl FnOnce() -> R,
) -> R {
    let listing = Places { is_listing: true, ..Places::default() };
    let ((present, handles), _) = with_context(&PLACES, listing, || collecting(present));
    let mut places = Places { handles, is_the_programs, ..Places::default() };
    if let Some(present) = present.filter(|_| !places.handles.is_empty()) {
        places.pair(&present, saved);
    }
    with_context(&PLACES, places, load).0
}

/// What ends a map's entries in the present value's tree, so that they go by key and not by place.
pub(super) fn map_mark() -> Option<Value> {
    with_places(|places| places.is_listing.then(|| Value::Variant(MAP.to_owned())))
}

impl Places {
    fn pair(&mut self, present: &Value, saved: &Value) {
        match (present, saved) {
            (&Value::Reference(place), _) => _ = self.by_part.insert(address(saved), place),
            (Value::Optional(Some(own)), Value::Optional(Some(saved))) => self.pair(own, saved),
            (Value::List(own), Value::List(saved)) => match own.split_last() {
                Some((Value::Variant(mark), entries)) if mark == MAP => {
                    let by_key: BTreeMap<_, _> =
                        entries.iter().map(|own| (key_of(own), own)).collect();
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
                        handles_in(own, self.by_lacking_field.entry(field).or_default());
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

/// Those in options are left out, since a blank option has none.
fn handles_in(value: &Value, places: &mut Vec<u32>) {
    match value {
        &Value::Reference(place) => places.push(place),
        Value::List(elements) => elements.iter().for_each(|each| handles_in(each, places)),
        Value::Struct(fields) => fields.iter().for_each(|(_, each)| handles_in(each, places)),
        _ => {}
    }
}

fn with_places<R>(code: impl FnOnce(&mut Places) -> Option<R>) -> Option<R> {
    PLACES.with_borrow_mut(|places| code(places.as_mut()?))
}

pub(super) fn present_at<H: Handle + Clone>(saved: &Value) -> Option<Present<H>> {
    with_places(|places| {
        let place = places.by_part.remove(&address(saved))?;
        let handle = places.handles.get(place as usize)?.downcast().cloned()?;
        Some(Present { handle, is_the_programs: places.is_the_programs })
    })
}

/// Runs `blank` for a field that the struct `saved` lacks.
pub(super) fn lacking<T>(saved: &Value, field: &str, blank: fn() -> T) -> T {
    with_places(|places| {
        let own = places.by_lacking_field.remove(&(address(saved), field.to_owned()));
        own.map(|own| places.lacking = own)
    });
    let blank = blank();
    with_places(|places| Some(std::mem::take(&mut places.lacking)));
    blank
}

/// The next handle of this type in the field that is being made blank.
pub(crate) fn present_in_lacking_field<H: Handle + Clone>() -> Option<H> {
    with_places(|Places { handles, lacking, .. }| {
        let typed = |&place: &u32| handles.get(place as usize)?.downcast::<H>();
        let next = lacking.iter().position(|place| typed(place).is_some())?;
        typed(&lacking.remove(next)).cloned()
    })
}
