//! The feature `tracing`.

use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};

use ashlar_ecs::{Scheduler, System, SystemResult, SystemState, World};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

/// Writes each span as `kind name( ... )`.
#[derive(Clone, Default)]
struct Brackets {
    text: Arc<Mutex<String>>,
    panics: bool,
}

impl Subscriber for Brackets {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "ashlar"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let (mut text, kind) = (self.text.lock().unwrap(), span.metadata().name());
        span.record(&mut |_: &_, value: &dyn Debug| write!(text, "{kind} {value:?}").unwrap());
        Id::from_u64(1)
    }

    fn enter(&self, _: &Id) {
        self.text.lock().unwrap().push('(');
    }

    fn exit(&self, _: &Id) {
        assert!(!self.panics);
        self.text.lock().unwrap().push(')');
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
}

struct Mill;

impl System for Mill {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        Ok(state.job(()).named("Grind").schedule(|()| {})?.complete()?)
    }
}

fn one_frame(scheduler: Scheduler, subscriber: Brackets) -> String {
    let mut world = World::with_scheduler(scheduler);
    world.add_system(Mill).unwrap();
    tracing::subscriber::with_default(subscriber.clone(), || world.update()).unwrap();
    subscriber.text.lock().unwrap().clone()
}

#[test]
fn spans_nest_as_frames_systems_and_jobs_do_and_a_subscribers_panic_harms_nothing() {
    for scheduler in [Scheduler::default(), Scheduler::with_chaos(1)] {
        let text = one_frame(scheduler, Brackets::default());
        assert!(
            text.starts_with("frame 0(system ") && text.contains("system Mill(job Grind())"),
            "{text}"
        );
    }
    let text = one_frame(Scheduler::default(), Brackets { panics: true, ..Brackets::default() });
    assert!(text.contains("job Grind("), "{text}");
}
