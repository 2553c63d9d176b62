//! A job is a struct with named fields.

use ashlar_ecs::*;

#[derive(JobData)]
struct Unnamed(ReadOnly<u32>);

#[derive(JobData)]
enum Choice {
    This,
    That,
}

#[derive(JobData)]
struct Misspelt {
    #[job(copy)]
    step: u32,
}

fn main() {}
