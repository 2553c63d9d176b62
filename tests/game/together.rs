//! Where features meet: one game that uses them all, run in twins, and the rules that no single part tests.

use ashlar_ecs::barriers::{BeginSimulation, EndSimulation};
use ashlar_ecs::mods::{Link, Loader, Mod, Off};
use ashlar_ecs::*;
use ashlar_tests::{TestResult, allocated_by, assert_refused, with_workers};

#[derive(Component, Clone, Copy)]
struct Health(u32);

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Burning(u32);

#[derive(Component, Clone, Copy)]
enum Order {
    Idle,
    Chase(Option<Entity>),
}

#[derive(Component, Clone, Copy)]
#[component(cleanup)]
struct Grave;

/// Only local code watches it.
#[derive(Component, Clone, Copy)]
struct Dust(u32);

#[derive(Component, Clone, Copy)]
#[component(local)]
struct Glow(u32);

#[derive(ManagedComponent, Clone)]
struct Name(String, Option<Entity>);

#[derive(SharedComponent, Clone, PartialEq)]
struct Team(String);

#[derive(BufferElement, Clone, Copy)]
struct Friend(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(hierarchy, destroy_source)]
struct PartOf(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(many)]
struct Owes(Entity, u32);

#[derive(Event, Clone)]
struct Hit(Entity, u32);

#[derive(Event, Clone)]
#[event(backlog = 4)]
struct Obituary(String);

#[derive(Field, Clone, Copy, PartialEq)]
enum Season {
    Peace,
    War,
}

#[derive(Resource, Clone)]
struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % sides
    }
}

/// A digest of all that the systems have seen, in order.
#[derive(Resource, Clone, Default)]
struct Ledger(u64);

impl Ledger {
    fn note(&mut self, number: impl Into<u64>) {
        self.0 = self.0.wrapping_mul(31).wrapping_add(number.into());
    }
}

#[derive(Resource, Default)]
#[resource(local)]
struct Screen(usize);

fn act(
    all: Query<(Entity, With<Health>)>,
    mut dice: ResMut<Dice>,
    mut now: CommandWriter,
    mut later: CommandsAt<BeginSimulation>,
) {
    let living = Vec::from_iter(all.iter().map(|(entity, ())| entity));
    for _ in 0..8 {
        let [one, other] = [(); 2].map(|()| living.get(dice.roll(living.len().max(1))).copied());
        let (one, other) = (one.unwrap_or(Entity::NULL), other.unwrap_or(Entity::NULL));
        let commands = if dice.roll(2) == 0 { &mut now as &mut dyn Orders } else { &mut later };
        commands.give(dice.roll(13), one, other);
    }
}

/// The two kinds of writer differ in their lifetimes.
trait Orders {
    fn give(&mut self, kind: usize, one: Entity, other: Entity);
}

impl Orders for CommandsAt<'_, BeginSimulation> {
    fn give(&mut self, kind: usize, one: Entity, other: Entity) {
        (**self).give(kind, one, other);
    }
}

impl Orders for CommandWriter<'_> {
    fn give(&mut self, kind: usize, one: Entity, other: Entity) {
        match kind {
            0 | 1 => {
                let name = Name(format!("{one}"), Some(other));
                let team = Team(["red", "blue"][kind].into());
                let body = self.create_entity((Health(30), name, team, buffer([Friend(one)])));
                self.create_entity((Health(20), Order::Idle, PartOf(body), Glow(0)));
            }
            2 => {
                let mote = self.create_entity(());
                self.add_component(mote, Dust(1));
                self.add_component(mote, Order::Chase(Some(one)));
                self.add_component(mote, Health(9));
            }
            3 => _ = self.create_entity((Health(15), PartOf(one))),
            4 => self.try_relate(one, Owes(other, 5)),
            5 => self.try_add_component(one, (Burning(2), Grave)),
            6 => self.try_set_component_enabled::<Burning>(one, false),
            7 => _ = self.try_instantiate(one),
            8 if !one.is_null() => self.remove_component::<(PartOf, Name)>(one),
            9 if !one.is_null() => self.destroy_entity(one),
            10 => {
                let host = self.create_entity(Dust(2));
                let friends = self.add_buffer::<Friend>(host).id();
                let guest = self.create_entity(Health(7));
                self.reopen_buffer(friends).unwrap().push(Friend(guest));
                self.destroy_entity(host);
            }
            11 => self.try_add_shared_component(one, Team("green".into())),
            _ => _ = self.create_entity(Dust(3)),
        }
    }
}

fn burn(state: &mut SystemState) -> SystemResult {
    let job = state.entity_job::<(Entity, &mut Burning)>().with(ticket::<EventWriter<Hit>>());
    job.schedule_parallel(|(entity, fire), hits| {
        fire.0 += 1;
        hits.write(Hit(entity, fire.0));
    })?;
    Ok(())
}

fn spread(state: &mut SystemState) -> SystemResult {
    let views = ticket::<(Related<PartOf>, EventWriter<Hit>, Res<Dice>)>();
    let job = state.entity_job::<(Entity, Changed<Health>)>().with(views);
    job.schedule_parallel(|(entity, ()), (parts, hits, dice)| {
        hits.extend(parts.descendants(entity).map(|part| Hit(part, dice.0 as u32 % 2)));
    })?;
    Ok(())
}

fn hurt(
    mut hits: EventReader<Hit>,
    mut all: Query<&mut Health>,
    mut end: CommandsAt<EndSimulation>,
) {
    for &Hit(target, damage) in hits.read() {
        let Ok(health) = all.get_mut(target) else { continue };
        health.0 = health.0.saturating_sub(damage);
        if health.0 == 0 {
            end.destroy_entity(target);
        }
    }
}

fn count_hits(state: &mut SystemState) -> SystemResult {
    let views = ticket::<(EventReader<Hit>, ResMut<Ledger>)>();
    state.job(views).schedule(|(mut hits, mut ledger)| {
        hits.read().take(3).for_each(|hit| ledger.note(hit.0.to_bits()));
    })?;
    Ok(())
}

fn census(
    (mut born, mut orphans): (Added<Health>, Removed<PartOf>),
    (mut names, mut friends): (RemovedValues<Name>, RemovedValues<Friend>),
    mut obituaries: EventWriter<Obituary>,
    mut ledger: ResMut<Ledger>,
) {
    born.read().take(5).chain(orphans.read()).for_each(|entity| ledger.note(entity.to_bits()));
    obituaries.extend(names.read().map(|(_, name)| Obituary(name.0.clone())));
    friends.read().for_each(|(_, friends)| ledger.note(friends.len() as u64));
}

fn charge_interest(all: Query<(Entity, With<Owes>)>, mut debts: RelatedMut<Owes>) -> Result<()> {
    all.iter().try_for_each(|(debtor, ())| debts.edit(debtor, |debt| debt.1 += 1))
}

fn bury(graves: Query<(Entity, With<Grave>, Without<Health>)>, mut commands: CommandWriter) {
    graves.iter().for_each(|(grave, ..)| commands.remove_component::<Grave>(grave));
}

fn turn_seasons(mut days: Own<u32>, mut season: ResMut<GameState<Season>>) {
    *days += 1;
    if days.is_multiple_of(5) {
        let next = if *season.get() == Season::War { Season::Peace } else { Season::War };
        season.set(next);
    }
}

fn mourn(
    mut obituaries: EventReader<Obituary>,
    changed: Query<(&Health, Changed<Health>)>,
    mut ledger: ResMut<Ledger>,
) {
    obituaries.read().for_each(|obituary| ledger.note(obituary.0.len() as u64));
    changed.iter().for_each(|(health, ())| ledger.note(health.0));
}

fn tally(
    (mut born, mut hits): (Added<Order>, EventReader<Hit>),
    mut total: Own<u64>,
    mut ledger: ResMut<Ledger>,
) {
    *total += (born.read().count() + hits.read().count()) as u64;
    ledger.note(*total);
}

fn reinforce(state: &mut SystemState, frame: FrameNumber) -> SystemResult {
    if frame.0 % 8 == 6 {
        state.create_system(tally.with_interval(2).in_group::<LateSimulationSystemGroup>())?;
        let midwife = state.create_system(Midwife)?;
        state.add_to_group::<PresentationSystemGroup>(midwife)?;
    }
    Ok(())
}

struct Medic;

impl Mod for Medic {
    fn name(&self) -> &str {
        "medic"
    }

    fn init(&self, loader: &mut Loader) -> Result<(), Off> {
        loader.hook(&loader.system("hurt")?, Link::default(), |context, next| {
            let hits = context.borrow::<EventReader<Hit>>()?.len();
            if let Some(first) = context.cursor()?.next()?.map(|row| row.entity()) {
                context.add_component(first, (Health(hits as u32), Order::Idle))?;
            }
            next.run(context);
            Ok(())
        })
    }
}

fn every_third(mut turns: Own<u8>) -> bool {
    *turns = (*turns + 1) % 3;
    *turns == 0
}

fn draw(
    (mut hits, mut obituaries): (EventReader<Hit>, EventReader<Obituary>),
    (mut dust, mut orders, mut teams): (Added<Dust>, Removed<Order>, RemovedValues<Team>),
    mut glowing: Query<(&mut Glow, Changed<Health>)>,
    mut screen: ResMut<Screen>,
) {
    screen.0 += hits.read().take(1).count() + obituaries.read().count() + dust.read().count();
    screen.0 += orders.read().count() + teams.read().count();
    glowing.iter_mut().for_each(|(glow, ())| glow.0 += 1);
}

fn add_local_code(world: &mut World) -> Result<()> {
    world.insert_resource(Screen::default())?;
    world.add_system(draw.local_system().with_interval(2))?;
    world.add_system(draw.local_system().on_enter(Season::War))?;
    world.on_add_local::<Dust>(|world, _| Ok(world.for_each::<&mut Glow>(|glow| glow.0 += 1)?))?;
    world.on_remove_local::<Friend>(|_, _, _| Ok(()))?;
    world.on_destroy_local::<Order>(|_, _, _| Ok(()))
}

/// With `is_drawn`, it also meets its types in another order.
fn game(mut world: World, seed: u64, is_drawn: bool) -> Result<World> {
    if is_drawn {
        world.register_components::<(Sources<Owes>, Team, Glow, Friend, Dust, Order, Grave)>()?;
        world.register_event::<Obituary>()?;
    }
    world.insert_resource(Dice(seed))?;
    world.insert_resource(Ledger::default())?;
    world.add_game_state(Season::Peace)?;
    if is_drawn {
        add_local_code(&mut world)?;
    }
    world.register_components::<(Burning, Order, Grave, Dust, Glow, Team)>()?;
    world.register_event::<Hit>()?;
    world.on_add::<Health>(|world, entity| {
        let count = world.entity_count() as u64;
        world.resource_mut::<Ledger>()?.note(count);
        Ok(world.write_event(Hit(entity, 1))?)
    })?;
    world.on_remove::<Owes>(|world, _, debts| {
        world.create_entities(
            debts.iter().map(|debt| (Health(debt.1), Order::Chase(Some(debt.0)))),
        )?;
        Ok(())
    })?;
    world.add_system(act)?;
    world.add_system(burn.in_group::<FixedStepSimulationSystemGroup>().requires::<Burning>())?;
    world.add_system(spread.run_if(in_state(Season::War)))?;
    world.add_system(hurt.with_interval(2))?;
    world.add_system(count_hits.in_group::<PresentationSystemGroup>())?;
    world.add_system(census.run_if(every_third))?;
    world.add_system(charge_interest.with_interval(4))?;
    world.add_system(bury.before(act))?;
    world.add_system(turn_seasons)?;
    world.add_system(mourn.on_enter(Season::Peace).on_exit(Season::Peace))?;
    world.add_system(reinforce)?;
    world.register_system(|| tally.with_interval(2));
    world.register_system(|| Midwife);
    world.load_mod(&Medic).expect("its system is there");
    Ok(world)
}

fn step(world: &mut World) -> Result<StateHash> {
    world.advance_time(0.025)?;
    world.update()?;
    world.state_hash()
}

const FRAMES: usize = 24;

/// Each seed, with the hashes of its plain run.
fn runs() -> impl Iterator<Item = (u64, Vec<StateHash>)> {
    (1..=3).map(|seed| {
        let mut world = game(World::new(), seed, false).unwrap();
        let hashes = Vec::from_iter((0..FRAMES).map(|_| step(&mut world).unwrap()));
        assert!(world.entity_count() > 20);
        (seed, hashes)
    })
}

#[test]
fn a_game_is_the_same_on_any_schedule_and_beside_local_code() -> TestResult {
    for (seed, hashes) in runs() {
        let chaos = || World::with_scheduler(Scheduler::with_chaos(seed));
        for (world, is_drawn) in [(with_workers(3), false), (chaos(), false), (chaos(), true)] {
            let mut world = game(world, seed, is_drawn)?;
            for (frame, &hash) in hashes.iter().enumerate() {
                // A hash completes every job, so most frames go without one.
                world.advance_time(0.025)?;
                world.update()?;
                if is_drawn {
                    world.borrow::<(EventReader<Hit>, Added<Name>)>()?.1.clear();
                    world.iter::<(&Order, Without<Sources<PartOf>>)>()?.for_each(drop);
                }
                if frame % 4 == 3 {
                    assert_eq!(world.state_hash()?, hash, "seed {seed}, frame {frame}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn a_game_replays_alike_from_every_frame() -> TestResult {
    for (seed, hashes) in runs() {
        let mut world = game(with_workers(3), seed, seed % 2 == 1)?;
        for (frame, &hash) in hashes.iter().enumerate() {
            let (snapshot, save) = (world.snapshot()?, world.save()?);
            // The frames that are taken back went otherwise.
            world.resource_mut::<Dice>()?.0 += 1;
            (0..3).try_for_each(|_| step(&mut world).map(drop))?;
            if seed == 3 { world.load(&save) } else { world.restore(&snapshot) }?;
            assert_eq!(step(&mut world)?, hash, "seed {seed}, frame {frame}");
        }
    }
    Ok(())
}

#[test]
fn a_game_goes_on_alike_in_a_fresh_world_from_every_frame() -> TestResult {
    for (seed, hashes) in runs() {
        let mut world = game(World::new(), seed, false)?;
        for (frame, &hash) in hashes.iter().enumerate() {
            let save = world.save()?;
            world = game(World::new(), 0, frame % 2 == 0)?;
            world.load(&save)?;
            assert_eq!(world.save()?.as_bytes(), save.as_bytes(), "seed {seed}, frame {frame}");
            assert_eq!(step(&mut world)?, hash, "seed {seed}, frame {frame}");
        }
    }
    Ok(())
}

#[test]
fn a_client_follows_a_game_that_rolls_back_over_a_bad_link() -> TestResult {
    type Replicated = (Health, Order, Name, Team, PartOf, Sources<PartOf>, Owes);
    for (seed, hashes) in runs() {
        let (mut world, mut mirror) = (game(World::new(), seed, false)?, World::new());
        let server = ReplicationServer::new::<Replicated>(&mut world)?;
        let mut server = server.with_events::<Hit>(&mut world)?;
        let mut client = ReplicationClient::new::<Replicated>(&mut mirror)?;
        mirror.register_event::<Hit>()?;
        let mut link = Dice(seed);
        for hash in hashes {
            let snapshot = world.snapshot()?;
            for is_taken_back in [true, false] {
                world.resource_mut::<Dice>()?.0 += u64::from(is_taken_back);
                assert_eq!(step(&mut world)? == hash, !is_taken_back);
                server.capture(&mut world)?;
                if link.roll(3) > 0 {
                    client.apply(
                        &mut mirror,
                        &server.delta_since(&world, client.acknowledgement())?,
                    )?;
                    assert_mirrors(&world, &mirror, &client)?;
                }
                if is_taken_back {
                    world.restore(&snapshot)?;
                }
            }
        }
    }
    Ok(())
}

fn assert_mirrors(world: &World, mirror: &World, client: &ReplicationClient) -> Result<()> {
    mirror.check_invariants()?;
    let replica = |entity| client.replica_of(entity).unwrap_or(Entity::NULL);
    let (parts, own_parts) = (world.related::<PartOf>()?, mirror.related::<PartOf>()?);
    let (debts, own_debts) = (world.related::<Owes>()?, mirror.related::<Owes>()?);
    for (entity, health) in world.iter::<(Entity, &Health)>()? {
        let own = replica(entity);
        assert_eq!(mirror.get_component::<Health>(own)?.0, health.0);
        assert!(parts.sources(entity).map(replica).eq(own_parts.sources(own)));
        assert!(debts.targets(entity).map(replica).eq(own_debts.targets(own)));
    }
    assert_eq!(world.iter::<&Health>()?.count(), mirror.iter::<&Health>()?.count());
    Ok(())
}

#[test]
fn g16_losing_all_its_targets_at_once_copies_a_sources_links_once() -> TestResult {
    let mut world = World::new();
    let banks = world.create_entities([(); 2000])?;
    let debtors = [(); 2].map(|()| buffer(banks.iter().map(|&bank| Owes(bank, 1))));
    let debtors = world.create_entities(debtors)?;
    let allocated = allocated_by(|| world.each(&banks).destroy().unwrap());
    assert!((1..4_000_000).contains(&allocated), "{allocated}");
    assert!(world.get_buffer::<Owes>(debtors[1])?.is_empty());
    Ok(world.check_invariants()?)
}

#[test]
fn g15_a_local_observer_cannot_write_state_in_a_loop() -> TestResult {
    let writers: [fn(&mut EntityManager) -> Result<()>; 3] = [
        |world| world.for_each::<&mut Health>(|health| health.0 = 0),
        |world| world.iter_mut::<&mut Health>().map(|all| all.for_each(|health| health.0 = 0)),
        |world| world.borrow::<Query<&mut Health>>().map(|mut all| all.for_each(|own| own.0 = 0)),
    ];
    for write in writers {
        let mut world = World::new();
        world.on_add_local::<Health>(move |world, _| Ok(write(world)?))?;
        let knight = world.create_entity(Health(5))?;
        assert_eq!(world.get_component::<Health>(knight)?.0, 5);
        assert!(world.update().unwrap_err().to_string().contains("local"));
    }
    Ok(())
}

struct Midwife;

impl System for Midwife {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        Ok(state.on_add::<Health>(|world, _| {
            world.resource_mut::<Ledger>()?.0 += 1;
            Ok(())
        })?)
    }

    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        Ok(())
    }
}

#[test]
fn g15_a_systems_observers_come_and_go_with_it_in_a_load() -> TestResult {
    let mut world = World::new();
    world.insert_resource(Ledger::default())?;
    world.register_system(|| Midwife);
    world.update()?;
    let without = world.save()?;
    world.add_system(Midwife)?;
    let with = world.save()?;
    for (save, observers) in [(&without, 0), (&with, 1), (&without, 0), (&with, 1)] {
        world.load(save)?;
        world.create_entity(Health(1))?;
        assert_eq!(world.resource::<Ledger>()?.0, observers);
    }
    Ok(())
}

#[test]
fn g15_an_update_cannot_register_an_observer_that_a_load_would_lose() -> TestResult {
    let mut world = World::new();
    world.add_system(|state: &mut SystemState| -> SystemResult {
        assert_refused!(state.on_add::<Health>(|_, _| Ok(())), Error::ObserverInUpdate { .. });
        Ok(())
    })?;
    Ok(world.update()?)
}

fn count_changed(changed: Query<(Entity, Changed<Health>)>, mut ledger: ResMut<Ledger>) {
    ledger.0 += changed.count() as u64;
}

#[test]
fn g10_the_turn_that_a_condition_stops_a_system_loses_no_change() -> TestResult {
    let mut world = World::new();
    world.insert_resource(Ledger::default())?;
    world.add_game_state(Season::War)?;
    world.add_system(count_changed.run_if(in_state(Season::War)))?;
    world.add_system(count_changed.on_enter(Season::War))?;
    let knight = world.create_entity(Health(1))?;
    world.update()?;
    world.set_component(knight, Health(2))?;
    for season in [Season::Peace, Season::War] {
        world.resource_mut::<GameState<Season>>()?.set(season);
        world.update()?;
    }
    assert_eq!(world.resource::<Ledger>()?.0, 4);
    Ok(())
}

#[test]
fn g13_a_reader_that_runs_on_entering_keeps_only_its_backlog() -> TestResult {
    let mut world = World::new();
    world.add_game_state(Season::War)?;
    world.add_system(|mut all: EventWriter<Obituary>| all.write(Obituary("x".repeat(100))))?;
    world.add_system((|mut all: EventReader<Obituary>| all.clear()).on_enter(Season::War))?;
    (0..300).try_for_each(|_| world.update())?;
    let earlier = world.save()?.as_bytes().len();
    (0..100).try_for_each(|_| world.update())?;
    assert!(world.save()?.as_bytes().len() < earlier + 100);
    Ok(())
}

#[test]
fn f8_a_load_keeps_the_namesakes_that_the_saved_game_had_kept() -> TestResult {
    let set_up = || -> Result<(World, SystemHandle)> {
        let mut world = World::new();
        world.insert_resource(Ledger::default())?;
        let tutorial = world.add_system(|mut ledger: ResMut<Ledger>| ledger.0 += 1)?;
        world.add_system(|mut ledger: ResMut<Ledger>| ledger.0 += 100)?;
        Ok((world, tutorial))
    };
    let ((mut world, tutorial), (mut fresh, _)) = (set_up()?, set_up()?);
    world.update()?;
    world.destroy_system(tutorial)?;
    fresh.load(&world.save()?)?;
    assert_eq!(step(&mut fresh)?, step(&mut world)?);
    assert_eq!(fresh.resource::<Ledger>()?.0, 201);
    Ok(())
}

#[test]
fn f8_a_load_does_not_guess_which_registered_namesake_to_create() -> TestResult {
    let one = |mut ledger: ResMut<Ledger>| ledger.0 += 1;
    let hundred = |mut ledger: ResMut<Ledger>| ledger.0 += 100;
    let mut world = World::new();
    world.insert_resource(Ledger::default())?;
    world.update()?;
    world.add_system(one)?;

    let mut fresh = World::new();
    fresh.register_resource::<Ledger>()?;
    fresh.register_system(move || one);
    fresh.register_system(move || hundred);
    let before = fresh.state_hash()?;
    assert!(fresh.load(&world.save()?).unwrap_err().to_string().contains("with_name"));
    assert_eq!(fresh.state_hash()?, before);
    Ok(())
}
