//! Real observers and systems for those that a [`Game`] describes, and the journal that they keep.

use ashlar_ecs::{
    Added, AnyComponent, Entity, EntityManager, Event, EventReader, EventWriter, IntoSystem,
    Removed, RemovedAs, RemovedValueOf, RemovedValues, Res, ResMut, Resource, Result, SystemHandle,
    SystemResult, SystemState, With, World, ticket,
};

use super::components::{Flag, Order, Plain, Shown, ToValue};
use super::deferred::record_and_play;
use super::direct::apply;
use super::observe::id_of;
use crate::model::game::{
    Entry, Feed, Game, Happening, Item, MOST_REACTIONS, Observer, Reaction, Reader, Role, System,
};
use crate::model::language::{Recording, Value};
use crate::model::types::Type;

#[derive(Event, Clone)]
#[event(backlog = 4)]
pub struct Signal {
    pub about: Entity,
    pub order: Order,
}

/// The entries that are state, as text.
#[derive(Resource, Clone, Default)]
pub struct Journal {
    lines: Vec<String>,
    reactions: usize,
}

/// The local entries, each with the number of the journal's lines that came before it.
#[derive(Resource, Default)]
#[resource(local)]
struct LocalJournal(Vec<(usize, Entry)>);

/// Both journals in the order of writing, without the local entries that are not `wanted`.
pub fn take_journal(world: &mut World, wanted: impl Fn(&Entry) -> bool) -> Result<Vec<String>> {
    let mut lines = std::mem::take(world.resource_mut::<Journal>()?).lines;
    let LocalJournal(local) = std::mem::take(world.resource_mut()?);
    for (place, entry) in local.into_iter().rev().filter(|(_, entry)| wanted(entry)) {
        lines.insert(place.min(lines.len()), format!("{entry:?}"));
    }
    Ok(lines)
}

fn enter_locally(world: &mut EntityManager, entry: Entry) -> Result<()> {
    let place = world.resource::<Journal>()?.lines.len();
    world.resource_mut::<LocalJournal>()?.0.push((place, entry));
    Ok(())
}

pub fn set_up(world: &mut World, game: &Game) -> Result<Vec<SystemHandle>> {
    world.insert_resource(Journal::default())?;
    world.insert_resource(LocalJournal::default())?;
    for (place, &observer) in game.observers.iter().enumerate() {
        with_type!(observer.ty, observed T => add_observer::<T>(world, place, observer))?;
    }
    game.systems
        .iter()
        .enumerate()
        .map(|(place, &system)| add_system(world, place, system))
        .collect()
}

fn add_observer<T>(world: &mut World, place: usize, observer: Observer) -> Result<()>
where
    T: AnyComponent<Kind: RemovedAs<T, Value: Shown>>,
{
    let plain = move |world: &mut EntityManager, entity| {
        observe(world, place, observer, (id_of(entity), Vec::new()))
    };
    let with_value = move |world: &mut EntityManager, entity, value: &RemovedValueOf<T>| {
        observe(world, place, observer, (id_of(entity), value.shown()))
    };
    match (observer.happening, observer.is_local()) {
        (Happening::Added, false) => world.on_add::<T>(plain),
        (Happening::Removed, false) => world.on_remove::<T>(with_value),
        (Happening::Destroyed, false) => world.on_destroy::<T>(with_value),
        (Happening::Added, true) => world.on_add_local::<T>(plain),
        (Happening::Removed, true) => world.on_remove_local::<T>(with_value),
        (Happening::Destroyed, true) => world.on_destroy_local::<T>(with_value),
    }
}

fn observe(
    world: &mut EntityManager,
    place: usize,
    observer: Observer,
    item: Item,
) -> SystemResult {
    let may_react = world.resource::<Journal>()?.reactions < MOST_REACTIONS;
    let outcome = observer.op(&item).filter(|_| may_react).map(|op| {
        if observer.records {
            record_and_play(world, &Recording::of(op)).remove(0)
        } else {
            apply(world, &op)
        }
    });
    let entry = Entry::Observed { observer: place, item, outcome };
    if observer.is_local() {
        return Ok(enter_locally(world, entry)?);
    }
    let journal = world.resource_mut::<Journal>()?;
    journal.lines.push(format!("{entry:?}"));
    journal.reactions += 1;
    if observer.reaction == Reaction::Fail { Err("as planned".into()) } else { Ok(()) }
}

/// Evaluates `$body` with `$View` as the view of a feed, and `$item` as a function of what it gives.
macro_rules! with_feed {
    ($feed:expr, $View:ident, $item:ident => $body:expr) => {
        match $feed {
            Feed::Signals => {
                type $View<'w> = EventReader<'w, Signal>;
                let $item = |it: &Signal| (id_of(it.about), vec![it.order.to_value().rename(id_of)]);
                $body
            }
            Feed::Added(ty) => with_type!(ty, listed T => {
                type $View<'w> = Added<'w, T>;
                let $item = |entity| (id_of(entity), Vec::new());
                $body
            }),
            Feed::Removed(ty) => with_type!(ty, listed T => {
                type $View<'w> = Removed<'w, T>;
                let $item = |entity| (id_of(entity), Vec::new());
                $body
            }),
            Feed::RemovedValues(ty) => with_type!(ty, listed T => {
                type $View<'w> = RemovedValues<'w, T>;
                let $item = |(entity, value): (_, &RemovedValueOf<T>)| (id_of(entity), value.shown());
                $body
            }),
        }
    };
}

/// The views of the feeds share no trait.
macro_rules! read {
    ($view:ident, $item:ident, $reader:expr, $appetite:expr) => {{
        let mut items = Vec::new();
        for read in $view.read().take($appetite) {
            items.push($item(read));
        }
        Entry::Read { reader: $reader, items, left: $view.len(), lost: $view.lost() }
    }};
}

pub fn read_as_host(world: &mut World, feed: Feed) -> Result<()> {
    let entry = with_feed!(feed, View, item => {
        let mut view = world.borrow::<View>()?;
        read!(view, item, Reader::Host(feed), usize::MAX)
    });
    enter_locally(world, entry)
}

fn add_system(world: &mut World, place: usize, system: System) -> Result<SystemHandle> {
    let (name, reader) = (format!("system {place}"), Reader::System(place));
    let config = match system.role {
        Role::Writer => write_signals.with_name(name),
        Role::Reader { feed, appetite, is_local: false } => with_feed!(feed, View, item => {
            let update = move |mut view: View, mut journal: ResMut<Journal>| {
                journal.lines.push(format!("{:?}", read!(view, item, reader, appetite)));
            };
            update.with_name(name).local_captures()
        }),
        Role::Reader { feed, appetite, is_local: true } => with_feed!(feed, View, item => {
            let update = move |mut view: View, state: Res<Journal>, mut own: ResMut<LocalJournal>| {
                own.0.push((state.lines.len(), read!(view, item, reader, appetite)));
            };
            update.with_name(name).local_system()
        }),
    };
    world.add_system(config.with_interval(system.interval).with_offset(system.offset))
}

fn write_signals(state: &mut SystemState) -> SystemResult {
    let job = state.entity_job::<(Entity, &Plain, With<Flag>)>();
    job.with(ticket::<EventWriter<Signal>>()).schedule_parallel(
        |(about, plain, ()), signals| {
            signals.write(Signal::new(about, Value::Number(plain.0)));
        },
    )?;
    Ok(())
}

impl Signal {
    pub(super) fn new(about: Entity, value: Value<Entity>) -> Self {
        Self { about, order: super::components::FromValue::from_value(value) }
    }
}
