//! What an owner may do, and how programs of that are drawn.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// The first places are component types, and the rest are containers.
pub const COMPONENT_TYPES: usize = 3;
pub const PLACES: usize = 5;
/// Three chunks of four, and a part of one.
pub const ROWS: usize = 14;

pub type Values = [u32; ROWS];

#[derive(Clone, Debug)]
pub enum Step {
    Job {
        transfer: Transfer,
        after: Vec<Age>,
    },
    Complete(Vec<Age>),
    /// It may run jobs, and must change no verdict.
    Poll(Age),
    Read(usize),
    Write(usize),
    ChangeStructure,
}

/// One of the jobs scheduled so far, where 0 is the newest. It may stand for none.
pub type Age = usize;

/// A job that [mixes](mix) each row of one place into that row of another.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub from: usize,
    pub to: usize,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Single,
    Parallel,
    Immediate,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Done,
    Saw(Values),
    Aliased,
    Conflict,
    HeldByJob,
}

pub fn first_values(place: usize) -> Values {
    std::array::from_fn(|row| (place * ROWS + row) as u32)
}

/// It neither commutes nor forgets, so a job that is out of order, repeated or lost shows.
pub fn mix(written: &mut u32, read: u32) {
    *written = (written.wrapping_mul(0x9E37_79B1) ^ read).rotate_left(7).wrapping_add(1);
}

pub fn transfer(places: usize) -> impl Strategy<Value = Transfer> {
    use Shape::{Immediate, Parallel, Single};
    let shape = select(&[Single, Single, Parallel, Parallel, Parallel, Immediate]);
    (0..places, 0..places, shape).prop_map(|(from, to, shape)| Transfer { from, to, shape })
}

pub fn step() -> impl Strategy<Value = Step> {
    let ages = || vec(prop_oneof![0..2_usize, 0..8_usize], 0..4);
    prop_oneof![
        40 => (transfer(PLACES), ages()).prop_map(|(transfer, after)| Step::Job { transfer, after }),
        2 => ages().prop_map(Step::Complete),
        3 => (0..4_usize).prop_map(Step::Poll),
        3 => (0..PLACES).prop_map(Step::Read),
        2 => (0..PLACES).prop_map(Step::Write),
        1 => Just(Step::ChangeStructure),
    ]
}
