//! Only a struct with one lifetime is a parameter, and one that writes is no condition's.

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(SystemParam)]
enum Either {
    Clock(Time),
}

#[derive(SystemParam)]
struct TwoLifetimes<'w, 's>(CommandWriter<'w>, Own<'s, u32>);

#[derive(SystemParam)]
struct Patients<'w>(Query<'w, &'static mut Health>);

fn idle() {}

fn misuse() {
    _ = idle.run_if(|_: Patients| true);
}

fn main() {}
