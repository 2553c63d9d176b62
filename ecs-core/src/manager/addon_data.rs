//! Where add-ons keep what they need for each world.

use std::any::Any;
use std::cell::{RefCell, RefMut};

/// One value of each type that has been asked for. None of it is part of the world's state.
#[derive(Default)]
pub(crate) struct AddonData(RefCell<Vec<Box<dyn Any + Send>>>);

impl AddonData {
    /// Borrows the value of type `T`, which starts as its default. Borrow one value at a time.
    pub(crate) fn get<T: Any + Send + Default>(&self) -> RefMut<'_, T> {
        RefMut::map(self.0.borrow_mut(), |values| {
            let index = values.iter().position(|value| value.is::<T>()).unwrap_or_else(|| {
                values.push(Box::new(T::default()));
                values.len() - 1
            });
            values[index].downcast_mut().expect("it was found by its type")
        })
    }
}
