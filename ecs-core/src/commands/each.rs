//! Recording one change to many entities.

use std::marker::PhantomData;

use super::command::{Action, Argument, Attachment, Target};
use super::writer::CommandWriter;
use crate::query::{Targets, TargetsKind};
use crate::raw::{ComponentSet, SharedComponent};
use crate::storage::Bundle;

impl<'a> CommandWriter<'a> {
    /// Begins one command for a list of entities, or for the matches of a query.
    ///
    /// A query is evaluated when the command plays, with its filter as it is then (ECB-11). To
    /// capture its entities now, pass its [`to_entity_array`](crate::EntityQuery::to_entity_array).
    /// A list may hold this buffer's placeholders.
    #[doc(alias = "EntityQueryCaptureMode")]
    pub fn each<'t>(&mut self, targets: impl Into<Targets<'t>>) -> EachCommand<'_, 'a> {
        let targets = match targets.into().0 {
            TargetsKind::List(entities) => Attachment::Entities(entities.iter().copied().collect()),
            TargetsKind::Query(query) => Attachment::Query(query.clone()),
        };
        EachCommand { writer: self.reborrow(false), targets, _borrowed: PhantomData }
    }
}

/// One command for many entities. Each method plays as that of [`Each`](crate::Each) does.
#[must_use = "choose the command to record"]
pub struct EachCommand<'w, 'a> {
    pub(super) writer: CommandWriter<'w>,
    targets: Attachment,
    _borrowed: PhantomData<&'w mut CommandWriter<'a>>,
}

impl EachCommand<'_, '_> {
    /// Destroys them.
    #[track_caller]
    pub fn destroy(self) {
        self.record(Action::Destroy, Argument::NONE);
    }

    /// Adds a type, or a tuple of them, with zeroed values.
    #[track_caller]
    pub fn add_zeroed<S: ComponentSet>(self) {
        self.record(Action::AddZeroed, Argument::of_set::<S>());
    }

    /// Adds a component or a [`Bundle`], and overwrites what is there.
    #[track_caller]
    pub fn add_component<B: Bundle>(mut self, components: B) {
        let targets = Target::Many(self.writer.stream().attach(self.targets));
        self.writer.record_bundle(Action::Add, targets, components);
    }

    /// Removes a type, or a tuple of them.
    #[track_caller]
    pub fn remove_component<S: ComponentSet>(self) {
        self.record(Action::Remove, Argument::of_set::<S>());
    }

    /// Adds a shared component, or sets it where it is there.
    #[track_caller]
    pub fn add_shared_component<T: SharedComponent>(self, value: T) {
        self.record_shared(Action::AddShared, value);
    }

    /// Sets a shared component.
    #[track_caller]
    pub fn set_shared_component<T: SharedComponent>(self, value: T) {
        self.record_shared(Action::SetShared, value);
    }

    #[track_caller]
    fn record_shared<T: SharedComponent>(mut self, action: Action, value: T) {
        let targets = Target::Many(self.writer.stream().attach(self.targets));
        self.writer.record_shared(action, targets, value);
    }

    #[track_caller]
    fn record(mut self, action: Action, argument: Argument) {
        let (may_miss, stream) = (self.writer.may_miss, self.writer.stream());
        let targets = Target::Many(stream.attach(self.targets));
        stream.push(action, targets, may_miss, argument);
    }
}
