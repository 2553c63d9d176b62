//! The hooks on one system, and running them (M3, M4).

use std::sync::Arc;

use super::Context;
use super::loaded::{CallSite, Loaded};
use crate::manager::HookScope;
use crate::systems::{SystemResult, catch_panic};

/// A system's own update.
type Original<'a> = &'a mut dyn FnMut(&mut Context<'_>) -> SystemResult;

pub(super) type Hook = dyn Fn(&mut Context<'_>, Next<'_, '_>) -> SystemResult + Send + Sync;

/// Where a hook goes among those on its system. The default has priority 0, and is not exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Link {
    pub(super) priority: i32,
    pub(super) is_exclusive: bool,
}

impl Link {
    /// A lower priority runs first, and so around the others. Equal ones go by the order of loading.
    pub fn priority(self, priority: i32) -> Self {
        Self { priority, ..self }
    }

    /// No other mod may hook the system, whether it is loaded before this one or after.
    pub fn exclusive(self) -> Self {
        Self { is_exclusive: true, ..self }
    }
}

#[derive(Clone)]
pub(super) struct Hooked {
    pub(super) owner: Arc<Loaded>,
    /// The system's index in its world.
    pub(super) system: usize,
    pub(super) link: Link,
    pub(super) hook: Arc<Hook>,
}

pub(super) struct Chain {
    pub(super) system: Arc<str>,
    /// In the order in which they run.
    pub(super) links: Vec<Hooked>,
}

impl Chain {
    pub(super) fn update(&self, context: &mut Context<'_>, original: Original<'_>) -> SystemResult {
        let site = CallSite { system: Arc::clone(&self.system), frame: context.frame() };
        let mut invocation = Invocation { rest: &self.links, original, outcome: Ok(()), site };
        invocation.run_rest(context);
        invocation.outcome
    }
}

/// One update's progress through a chain.
struct Invocation<'a> {
    /// The links that have not been entered.
    rest: &'a [Hooked],
    original: Original<'a>,
    /// The result of the system's own update. It goes straight to the world, so no mod is blamed for
    /// it and none can hide it.
    outcome: SystemResult,
    site: CallSite,
}

impl Invocation<'_> {
    fn run_rest(&mut self, context: &mut Context<'_>) {
        while let Some(link) = self.rest.split_off_first() {
            if link.owner.is_on() {
                return self.enter(link, context);
            }
        }
        self.outcome = catch_panic(|| (self.original)(context)).flatten();
    }

    fn enter(&mut self, link: &Hooked, context: &mut Context<'_>) {
        let positions_before = context.positions().clone();
        let mut has_called_next = false;
        take_has_updated_members(context);
        begin_hook(context);
        let next =
            Next { invocation: self, owner: &link.owner, has_called_next: &mut has_called_next };
        // Formatting and dropping the error run the mod's code too, so they are caught as well.
        let hook = || (link.hook)(context, next).map_err(|error| error.to_string().into());
        if let Err(cause) = catch_panic(hook).flatten() {
            link.owner.fail(&self.site, cause);
        }
        self.end_hook(&link.owner, context);

        // A hook that has updated a group's members has done the original's work.
        if !link.owner.is_on() && !has_called_next && !take_has_updated_members(context) {
            // The others go on as if it had not been there.
            *context.positions() = positions_before;
            self.run_rest(context);
        }
    }

    fn end_hook(&self, owner: &Loaded, context: &mut Context<'_>) {
        context.note_positions(false);
        let scope = context.jobs.with_running_system(|system| system.hook.take());
        let Some(mut scope) = scope.flatten() else { return };
        match context.mark_leftovers(&mut scope) {
            Ok(None) => {}
            Ok(Some((entity, component))) => owner.fail(
                &self.site,
                format_args!("it wrote the replicated `{component}` of {entity}, and did not call `mark_changed`"),
            ),
            Err(cause) => owner.fail(&self.site, cause),
        }
        if !scope.jobs.is_clear() {
            owner.status.lock().pending.push((self.site.clone(), scope));
        }
    }
}

fn take_has_updated_members(context: &mut Context<'_>) -> bool {
    std::mem::take(&mut context.entry_and_manager().0.has_updated_members)
}

fn begin_hook(context: &mut Context<'_>) {
    context.note_positions(true);
    context.jobs.with_running_system(|system| system.hook = Some(HookScope::default()));
}

/// The rest of a chain: the later hooks, and then the system's own update. A hook that does not
/// [`run`](Self::run) it replaces them.
pub struct Next<'a, 'chain> {
    invocation: &'a mut Invocation<'chain>,
    owner: &'a Loaded,
    has_called_next: &'a mut bool,
}

impl Next<'_, '_> {
    /// Runs it. If the system fails, the world's update reports that, and the hook goes on.
    pub fn run(self, context: &mut Context<'_>) {
        *self.has_called_next = true;
        self.invocation.end_hook(self.owner, context);
        self.invocation.run_rest(context);
        begin_hook(context);
    }
}
