use std::sync::Mutex;

use ashlar_ecs::mods::{Link, Loader, Off};
use ashlar_ecs::EntityManager;

fn init(loader: &mut Loader, kept: &'static Mutex<Option<&'static mut EntityManager>>) -> Result<(), Off> {
    loader.hook(&loader.system("Any")?, Link::default(), move |context, _| {
        *kept.lock().unwrap() = Some(context);
        Ok(())
    })
}

fn main() {}
