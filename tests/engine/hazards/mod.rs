//! Kinds of fault that have shipped in other engines. Each test is named after its hazard.

mod access;
mod caches;
mod commands;
mod copies;
mod jobs;
mod storage;
mod swapped_managers;
mod sync_points;
mod tokens;

use ashlar_ecs::mods::{self, Context, Link, Loader, Mod, Next, Off};
use ashlar_ecs::{AnyComponent, Result, SystemResult, World};
use ashlar_tests::TestResult;

type Step<'a> = &'a dyn Fn(&mut World) -> Result<()>;

/// `T`, as a mod finds it.
fn resolved<T: AnyComponent>(world: &mut World) -> TestResult<mods::ComponentType> {
    world.register_components::<T>()?;
    Ok(mods::ComponentType::resolve(world, &T::stable_name())?)
}

/// Hooks the world's newest system.
fn hook<F>(world: &mut World, code: F) -> Result<(), Off>
where
    F: Fn(&mut Context, Next) -> SystemResult + Clone + Send + Sync + 'static,
{
    struct OneHook<F>(F);

    impl<F> Mod for OneHook<F>
    where
        F: Fn(&mut Context, Next) -> SystemResult + Clone + Send + Sync + 'static,
    {
        fn name(&self) -> &str {
            "one hook"
        }

        fn init(&self, loader: &mut Loader) -> Result<(), Off> {
            let newest = loader.systems().pop().expect("a world has systems");
            loader.hook(&newest, Link::default(), self.0.clone())
        }
    }

    world.load_mod(&OneHook(code))
}
