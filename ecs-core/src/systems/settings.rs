//! What is said about a system as it is added, and the system that carries it (G10).

use std::any::TypeId;

use super::condition::Condition;
use super::fields::{Declared, SystemField};
use super::function::AnyFunction;
use super::order::UpdateOrder;
use super::state::SystemState;
use super::system::{GroupId, System, SystemResult};
use super::waiting::WaitingCommands;
use crate::error::{Cause, Result};
use crate::manager::EntityManager;
use crate::query::QueryBuilder;

/// Whether the transition that a system is for is under way.
pub(super) type Trigger = Box<dyn Fn(&EntityManager) -> Result<bool> + Send>;

type DescribeQuery = fn(QueryBuilder<'_>) -> QueryBuilder<'_>;

#[derive(Default)]
pub(super) struct Settings {
    pub(super) name: Option<String>,
    pub(super) order: UpdateOrder,
    pub(super) interval: Option<u32>,
    pub(super) offset: Option<u32>,
    pub(super) is_local: bool,
    pub(super) has_local_captures: bool,
    pub(super) queries: Vec<(&'static str, DescribeQuery)>,
    /// What it requires for update, and the views that it will borrow.
    pub(super) declarations: Vec<fn(&mut SystemState) -> Result<()>>,
    /// If there are any, one must hold.
    pub(super) triggers: Vec<Trigger>,
    /// All must hold.
    pub(super) conditions: Vec<Condition>,
}

/// Stands in the world for `system`, and answers for it where a setting says otherwise.
pub(super) struct WithSettings {
    system: Box<dyn System>,
    settings: Box<Settings>,
}

impl WithSettings {
    pub(super) fn new(mut system: Box<dyn System>, mut settings: Box<Settings>) -> Self {
        if settings.has_local_captures {
            system.declare_captures_local();
            settings.conditions.iter_mut().for_each(|own| own.predicate.declare_captures_local());
        }
        Self { system, settings }
    }
}

impl System for WithSettings {
    /// The system comes first, so that its own first query is the one that mods get a cursor for.
    fn on_create(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        self.system.on_create(state)?;
        for &(name, describe) in &self.settings.queries {
            describe(state.query()).named(name).build()?;
        }
        for condition in &mut self.settings.conditions {
            <dyn AnyFunction>::create(&mut *condition.predicate, state)?;
        }
        Ok(self.settings.declarations.iter().try_for_each(|declare| declare(state))?)
    }

    fn on_start_running(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        self.system.on_start_running(state)
    }

    fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        self.system.on_update(state)
    }

    fn on_stop_running(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        self.system.on_stop_running(state)
    }

    fn on_destroy(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        self.system.on_destroy(state)
    }

    fn update_interval(&self, group: GroupId) -> u32 {
        self.settings.interval.unwrap_or_else(|| self.system.update_interval(group))
    }

    fn update_offset(&self, group: GroupId) -> Option<u32> {
        self.settings.offset.or_else(|| self.system.update_offset(group))
    }

    fn update_order(&self) -> UpdateOrder {
        self.system.update_order().and(self.settings.order.clone())
    }

    fn name(&self) -> String {
        self.settings.name.clone().unwrap_or_else(|| self.system.name())
    }

    fn is_local(&self) -> bool {
        self.settings.is_local || self.system.is_local()
    }

    fn type_path(&self) -> &'static str {
        self.system.type_path()
    }

    fn identity(&self) -> TypeId {
        self.system.identity()
    }

    fn wrapped(&self) -> Option<&dyn System> {
        Some(&*self.system)
    }

    fn wrapped_mut(&mut self) -> Option<&mut dyn System> {
        Some(&mut *self.system)
    }

    fn has_conditions(&self) -> bool {
        !(self.settings.triggers.is_empty() && self.settings.conditions.is_empty())
    }

    fn conditions_hold(&mut self, state: &mut SystemState<'_>) -> Result<bool, Cause> {
        let mut holds = self.settings.triggers.is_empty();
        for trigger in &self.settings.triggers {
            holds = holds || trigger(state)?;
        }
        for condition in &mut self.settings.conditions {
            holds = holds && condition.holds(state)?;
        }
        Ok(holds)
    }

    /// Only the conditions that have state are counted, so that others can come and go between saves.
    fn declared_fields(&self) -> Option<Declared<'_>> {
        let (mut fields, mut number) = (self.system.declared_fields()?, 1);
        for condition in &self.settings.conditions {
            let own =
                <dyn AnyFunction>::fields(&*condition.predicate, &format!("condition {number}: "))?;
            number += usize::from(!own.is_empty());
            fields.extend(own);
        }
        Some(fields)
    }

    fn state_fields_mut(&mut self) -> Vec<&mut dyn SystemField> {
        let mut fields = self.system.state_fields_mut();
        for condition in &mut self.settings.conditions {
            fields.extend(<dyn AnyFunction>::fields_mut(&mut *condition.predicate));
        }
        fields
    }

    fn waiting_commands(&self) -> Option<&WaitingCommands> {
        self.system.waiting_commands()
    }

    fn waiting_commands_mut(&mut self) -> Option<&mut WaitingCommands> {
        self.system.waiting_commands_mut()
    }
}
