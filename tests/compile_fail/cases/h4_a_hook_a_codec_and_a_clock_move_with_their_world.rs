//! Each is called, and dropped, on whichever thread has the world or the scheduler.

use std::rc::Rc;

use ashlar_ecs::mods::{Link, Loader, Off, SystemInfo};
use ashlar_ecs::*;

#[derive(ManagedComponent, Clone)]
struct Name(String);

fn hook(loader: &mut Loader, system: &SystemInfo, shared: Rc<u32>) -> Result<(), Off> {
    loader.hook(system, Link::default(), move |_, _| Ok(drop(Rc::clone(&shared))))
}

fn codec(world: &mut World, shared: Rc<u8>) -> Result<()> {
    world.register_codec(move |_: &Name| Ok(vec![*shared]), |_| Ok(Name(String::new())))
}

fn clock(scheduler: &Scheduler, shared: Rc<std::time::Duration>) {
    let _ = scheduler.record_with_clock(move || *shared);
}

fn main() {}
