//! Component types that have no Rust type.

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::descriptor::TypeKey;
use super::field::FieldInfo;
use super::shape::Shape;

/// A plain component, a tag or a buffer element. Making its descriptor panics unless the fields fit
/// the layout (T1).
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Described {
    pub(crate) name: String,
    pub(crate) fields: Vec<FieldInfo>,
    pub(crate) layout: Layout,
    pub(crate) nominal_size: usize,
    /// `None` unless it is a buffer element.
    pub(crate) internal_capacity: Option<usize>,
    pub(crate) marks: Marks,
}

/// What `#[component(..)]` would say of a Rust type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Marks {
    pub(crate) enableable: bool,
    pub(crate) cleanup: bool,
    pub(crate) is_local: bool,
}

/// The process's described types.
struct Keys {
    by_name: BTreeMap<&'static str, Vec<(&'static Described, &'static TypeKey)>>,
    count: usize,
}

impl Described {
    /// Equal descriptions have one key, which lasts as long as the process.
    pub(crate) fn key(self) -> &'static TypeKey {
        // The lock is std's even under loom, since it outlives each run of a model.
        static ALL: Mutex<Keys> = Mutex::new(Keys { by_name: BTreeMap::new(), count: 0 });
        assert_eq!(self.layout, self.layout.pad_to_align(), "values lie side by side");
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        let mut namesakes = all.by_name.get(&*self.name).into_iter().flatten();
        if let Some(&(_, key)) = namesakes.find(|(known, _)| **known == self) {
            return key;
        }
        let described = &*Box::leak(Box::new(self));
        let key = &*Box::leak(Box::new(TypeKey::described(described, all.count)));
        all.by_name.entry(&described.name).or_default().push((described, key));
        all.count += 1;
        key
    }

    pub(super) fn shape(&self) -> Shape {
        match (self.internal_capacity, self.layout.size()) {
            (Some(internal_capacity), _) => Shape::Buffer { internal_capacity },
            (None, 0) => Shape::Tag,
            (None, _) => Shape::Value,
        }
    }
}
