//! An input as a series of choices. Any bytes are valid, and past their end each choice is the first.

pub struct Choices<'a>(pub &'a [u8]);

impl Choices<'_> {
    pub fn are_left(&self) -> bool {
        !self.0.is_empty()
    }

    /// `limit` is at most 256.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0.split_off_first().map_or(0, |&byte| usize::from(byte) % limit)
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == chances - 1
    }

    pub fn among<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    pub fn up_to<T>(&mut self, most: usize, mut one: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(most + 1)).map(|_| one(self)).collect()
    }
}
