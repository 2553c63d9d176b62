//! Two batches that write one entity would be a data race.

use ashlar_ecs::*;
use ashlar_tests::*;

fn main() {
    let _ticket = WriteLookup::<Health>::new().unrestricted();
}
