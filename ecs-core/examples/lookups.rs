//! Lookups reach the components of other entities by id. A job is given a ticket, which opens into
//! the lookup while the job runs. Any job may read through one, but only a job on one thread may
//! write.
//!
//! Run it with `cargo run -p ashlar-ecs --example lookups`.

use ashlar_ecs::{
    Component, ComponentLookup, ComponentLookupMut, Entity, Scheduler, World, ticket,
};

#[derive(Component, Clone, Copy)]
struct Rent(u32);

#[derive(Component, Clone, Copy)]
struct Income(u32);

#[derive(Component, Clone, Copy)]
struct Tenant {
    home: Entity,
    owes: u32,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::with_scheduler(Scheduler::with_all_cores()?);
    let flats = world.create_entity((Rent(30), Income(0)))?;
    let ruin = world.create_entity((Rent(5), Income(0)))?;
    world.create_entities([flats, flats, ruin].map(|home| Tenant { home, owes: 0 }))?;
    world.destroy_entity(ruin)?;

    // An id can outlive its entity, so `try_get` is the careful way to follow one.
    let billing = world
        .entity_job::<&mut Tenant>()
        .with(ticket::<ComponentLookup<Rent>>())
        .schedule_parallel(|tenant, rents| {
            tenant.owes = rents.try_get(tenant.home).map_or(0, |rent| rent.0);
        })?;

    // Two tenants may share a home, so `schedule_parallel` would not compile here.
    let job = world.entity_job::<&Tenant>().with(ticket::<ComponentLookupMut<Income>>());
    let collecting = job.after(&billing).schedule(|tenant, incomes| {
        if let Some(income) = incomes.try_get_mut(tenant.home) {
            income.0 += tenant.owes;
        }
    })?;

    // The main thread's lookups never wait for a job. They are refused until it is completed.
    let refusal = world.component_lookup::<Income>().err().expect("a job writes `Income`");
    println!("too early: {refusal}");
    collecting.complete()?;

    let owed = Vec::from_iter(world.iter::<&Tenant>()?.map(|tenant| tenant.owes));
    let earned = world.component_lookup::<Income>()?[flats].0;
    println!("the tenants owe {owed:?}, and the flats earn {earned}");
    assert_eq!((owed, earned), (vec![30, 30, 0], 60));
    Ok(())
}
