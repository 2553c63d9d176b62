//! The owners of recycled memory behave as the standard ones do.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ashlar_jobs::host::{RecycledArc, RecycledBox, RecycledVec};

use crate::common::OnDrop;

#[derive(Clone, Debug, PartialEq)]
#[repr(align(128))]
struct Padded(usize);

#[derive(Clone, Debug, PartialEq)]
#[repr(align(512))]
struct OverAligned(usize);

fn agrees_with_a_vec<T: Clone + Debug + PartialEq, const INLINE: usize>(make: fn(usize) -> T) {
    let (mut ours, mut model) = (RecycledVec::<T, INLINE>::new(), Vec::new());
    for step in 0..600 {
        match step % 97 {
            13..=15 => assert_eq!(ours.pop(), model.pop()),
            50 => {
                let (mut keep, mut again) = ((0..).map(|n| n % 3 > 0), (0..).map(|n| n % 3 > 0));
                ours.retain(|_| keep.next().unwrap());
                model.retain(|_| again.next().unwrap());
            }
            96 => {
                ours.truncate(step / 3);
                model.truncate(step / 3);
            }
            _ => {
                ours.push(make(step));
                model.push(make(step));
            }
        }
        assert!(ours.as_ptr().is_aligned());
        assert_eq!(*ours.clone(), *model);
    }
}

#[test]
fn h5_a_vector_holds_elements_of_any_layout() {
    agrees_with_a_vec::<_, 0>(|step| step.to_string());
    agrees_with_a_vec::<_, 3>(|step| step.to_string());
    agrees_with_a_vec::<_, 0>(|step| [step as u8; 3]);
    agrees_with_a_vec::<_, 0>(|_| ());
    agrees_with_a_vec::<_, 2>(|_| ());
    agrees_with_a_vec::<_, 0>(Padded);
    agrees_with_a_vec::<_, 1>(OverAligned);
}

#[test]
fn a_vector_may_outgrow_the_largest_block() {
    let numbers: RecycledVec<u64> = (0..1_500_000).filter(|_| true).collect();
    assert!(numbers.iter().copied().eq(0..1_500_000));
}

#[test]
fn h7_a_panicking_destructor_drops_nothing_twice() {
    let witness = Arc::new(());
    let element = |panics: bool| (Arc::clone(&witness), OnDrop(move || assert!(!panics)));
    let mut vector: RecycledVec<_> = [false, true, false].map(element).into_iter().collect();
    assert!(catch_unwind(AssertUnwindSafe(|| vector.clear())).is_err());
    assert!(vector.is_empty());
    assert!(catch_unwind(|| drop(RecycledBox::new(element(true)))).is_err());
    assert_eq!(Arc::strong_count(&witness), 1);
}

#[test]
fn the_last_owner_drops_a_shared_value_on_whichever_thread() {
    let witness = Arc::new(());
    let values: Vec<_> = (0..2000).map(|_| RecycledArc::new(Arc::clone(&witness))).collect();
    std::thread::scope(|scope| {
        for owners in [values.clone(), values] {
            scope.spawn(move || drop(owners));
        }
    });
    assert_eq!(Arc::strong_count(&witness), 1);
}

#[test]
fn a_drain_drops_the_elements_that_were_not_taken() {
    let witness = Arc::new(());
    let mut vector: RecycledVec<_, 2> = (0..5).map(|n| (n, Arc::clone(&witness))).collect();
    assert!(vector.drain().take(2).map(|(n, _)| n).eq(0..2));
    assert!(vector.is_empty());
    assert_eq!(Arc::strong_count(&witness), 1);
}
