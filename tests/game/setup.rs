//! Setting up systems: order, tuples, conditions, parameters of one's own, and messages (G9, G10).

use ashlar_ecs::*;
use ashlar_tests::{Armor, Health, TestResult};

#[derive(Resource, Default)]
#[resource(local)]
struct Trace(String);

#[derive(Resource, Clone)]
#[resource(name = "Gold")]
struct Gold(u32);

fn say<const LETTER: char>(mut trace: ResMut<Trace>) {
    trace.0.push(LETTER);
}

fn world_of<M>(systems: impl IntoSystem<M>) -> Result<World> {
    let mut world = World::new();
    world.insert_resource(Trace::default())?;
    world.insert_resource(Gold(0))?;
    world.add_system(systems).map(|_| world)
}

/// The traces of some frames, with a bar between them.
fn trace<M>(systems: impl IntoSystem<M>, frames: usize) -> Result<String> {
    let mut world = world_of(systems)?;
    let frame = |_| {
        world.update()?;
        Ok(std::mem::take(&mut world.resource_mut::<Trace>()?.0))
    };
    Ok((0..frames).map(frame).collect::<Result<Vec<_>>>()?.join("|"))
}

fn refusal<M>(systems: impl IntoSystem<M>) -> String {
    trace(systems, 1).expect_err("it is refused").to_string()
}

#[test]
fn g10_before_and_after_move_only_their_own_system() -> TestResult {
    let (a, b, c, x, y) = (say::<'a'>, say::<'b'>, say::<'c'>, say::<'x'>, say::<'y'>);
    assert_eq!(trace((a, b, c, x.before(b)), 1)?, "axbc");
    assert_eq!(trace((a, b, c, x.after(a).before(b)), 1)?, "axbc");
    assert_eq!(trace((a, b, c, (x, y).before(b)), 1)?, "axybc");
    assert_eq!(trace((a, b, c, x.before(b), y.before(x)), 1)?, "ayxbc");
    assert_eq!(trace((a, b, c, x.after(y).before(b), y.before(b)), 1)?, "ayxbc");
    assert_eq!(trace((a, b, c, x.before((c, b))), 1)?, "axbc");
    assert_eq!(trace((x.before(c), a, b, c), 1)?, "xabc");
    assert_eq!(trace((x.after(b), a, b, c), 1)?, "abxc");
    assert_eq!(trace((x.after(c), a, y.before(x), b, c), 1)?, "aybcx");
    assert!(refusal((a.before(b), b.before(a))).contains("has a cycle"));
    Ok(())
}

#[test]
fn sys_8_an_update_order_still_delays_the_system_that_it_names() -> TestResult {
    let late = say::<'x'>.with_order(UpdateOrder::new().before_fn(say::<'b'>));
    assert_eq!(trace((say::<'a'>, say::<'b'>, say::<'c'>, late), 1)?, "acxb");
    Ok(())
}

#[test]
fn g10_a_local_system_pulls_no_other_forward() -> TestResult {
    let (a, b, c, local) = (say::<'a'>, say::<'b'>, say::<'c'>, say::<'l'>);
    assert_eq!(trace((a, b, c, local.local_system().before(b)), 1)?, "albc");
    assert_eq!(trace((local.local_system(), a, b, c.before(local)), 1)?, "abcl");
    Ok(())
}

#[test]
fn g10_an_order_across_groups_is_refused_unless_the_groups_satisfy_it() -> TestResult {
    let (a, b) = (say::<'a'>, say::<'b'>);
    let drawn = || b.in_group::<PresentationSystemGroup>();
    let late = || b.in_group::<LateSimulationSystemGroup>();
    assert_eq!(
        refusal((a.after(b), drawn())),
        "system `say<'a'>` cannot update after `say<'b'>`, which is in another group, `PresentationSystemGroup`; put both in one group with `in_group`, or leave out the `after`"
    );
    assert!(refusal((late().before(a), a)).contains("cannot update before"));
    assert_eq!(trace((drawn(), a.before(b)), 1)?, "ab");
    assert_eq!(trace((late().after(a), a), 1)?, "ab");

    let mut server = world_of(a.after(b))?;
    server.update()?;
    assert!(server.take_order_warnings()[0].to_string().contains("no such system"));
    let added = server.add_system(drawn())?;
    assert!(server.update().is_err() && server.update().is_err() && server.frame() == 1);
    server.destroy_system(added)?;
    Ok(server.update()?)
}

#[test]
fn g10_a_setting_applies_to_each_system_of_a_tuple() -> TestResult {
    let alternately = |mut last: Own<bool>| {
        *last = !*last;
        *last
    };
    let first = (say::<'c'>, say::<'d'>).in_group::<InitializationSystemGroup>();
    assert_eq!(trace(((say::<'a'>, say::<'b'>).run_if(alternately), first), 3)?, "cdab|cd|cdab");
    Ok(())
}

#[test]
fn g10_a_tuple_adds_nothing_if_one_of_it_is_refused() -> TestResult {
    let mut world = world_of(say::<'a'>)?;
    assert!(world.add_system((say::<'b'>, say::<'c'>.with_interval(3))).is_err());
    assert!(world.add_system((say::<'b'>, |_: Res<Gold>, _: ResMut<Gold>| {})).is_err());
    let first = world.add_system((say::<'d'>, say::<'e'>))?;
    world.update()?;
    assert_eq!((&*world.resource::<Trace>()?.0, world.system_name(first)?), ("ade", "say<'d'>"));
    Ok(())
}

#[test]
fn g10_a_load_creates_each_system_of_a_registered_tuple() -> TestResult {
    let (mut world, mut loaded) = (world_of(|| {})?, world_of(|| {})?);
    let late = || (say::<'a'>, say::<'b'>);
    world.update()?;
    world.add_system(late())?;
    loaded.register_system(late);
    world.update()?;
    loaded.load(&world.save()?)?;
    loaded.update()?;
    assert_eq!(loaded.resource::<Trace>()?.0, "ab");
    Ok(())
}

#[test]
fn g10_not_inverts_a_condition_but_not_its_failure() -> TestResult {
    fn is_first(frame: FrameNumber) -> SystemResult<bool> {
        Ok(frame.0 == 0)
    }
    assert_eq!(
        trace((say::<'a'>.run_if(not(is_first)), say::<'b'>.run_if(not(not(is_first)))), 2)?,
        "b|a"
    );
    assert!(refusal(say::<'a'>.run_if(not(in_state(true)))).contains("`add_game_state`"));
    Ok(())
}

#[derive(SystemParam)]
pub struct Shop<'w> {
    gold: ResMut<'w, Gold>,
    stock: Query<'w, &'static Armor>,
    orders: (CommandWriter<'w>, Own<'w, u32>),
}

impl Shop<'_> {
    fn restock(&mut self) -> Entity {
        *self.orders.1 += 1;
        self.gold.0 = self.stock.iter().map(|armor| armor.0).sum();
        self.orders.0.create_entity(Armor(*self.orders.1))
    }
}

#[derive(SystemParam)]
struct Clock(FrameNumber);

#[derive(SystemParam)]
struct Watched<'w, R: Resource>(Res<'w, R>, Clock);

#[test]
fn g9_parameters_nest_in_tuples_and_structs_and_keep_their_state() -> TestResult {
    let trade = |(mut shop, _): (Shop, Time)| assert!(!shop.restock().is_placeholder());
    let is_rich = |gold: Watched<Gold>| gold.0.0 > 1 && gold.1.0.0 != 3;
    let beside_state = |state: &mut SystemState, clock: Clock| assert_eq!(state.frame(), clock.0.0);
    assert_eq!(trace((trade, say::<'$'>.run_if(is_rich), beside_state), 5)?, "||$||$");

    let mut world = world_of(trade)?;
    let snapshot = world.snapshot()?;
    world.update()?;
    world.restore(&snapshot)?;
    world.update()?;
    assert_eq!(world.get_singleton::<Armor>()?.0, 1);
    Ok(())
}

#[test]
fn g9_a_conflict_names_both_parameters_and_a_remedy_that_suits_them() {
    #[derive(Event, Clone)]
    #[event(name = "Hit")]
    struct Hit;

    let cause = |message: String| message.split_once("failed: ").expect("it has one").1.to_owned();
    assert_eq!(
        cause(refusal(|_: Res<Gold>, _: Query<&Health>, _: Shop| {})),
        "its parameters `Res<Gold>` and `ResMut<Gold>` conflict: `Gold` is borrowed twice, and written; take only one `ResMut`, which can also read"
    );
    assert_eq!(
        cause(refusal(|_: EventReader<Hit>, _: EventWriter<Hit>| {})),
        "its parameters `EventReader<Hit>` and `EventWriter<Hit>` conflict: `Hit` is borrowed twice, and written; take only one writer, and make it an `EventReaderWriter` if it must also read"
    );
    let queries =
        refusal(|_: Query<&mut Health>, _: Query<&Armor>, _: Query<(&Health, &Armor)>| {});
    assert!(
        queries.contains("`Query<&mut Health>` and `Query<(&Health, &Armor)>`")
            && queries.contains("`Without<T>`"),
        "{queries}"
    );
}

#[test]
fn g12_a_command_on_a_destroyed_entity_names_its_try_form() {
    let message = refusal(|mut commands: CommandWriter| {
        let brief = commands.create_entity(());
        commands.destroy_entity(brief);
        commands.add_component(brief, Health(1));
    });
    assert!(message.contains("`try_add_component`") && !message.contains("`exists`"), "{message}");
}

#[test]
fn g10_a_diff_shows_a_system_that_is_not_local_first_and_versions_last() -> TestResult {
    let (mut player, mut server) = (world_of((say::<'a'>, say::<'z'>))?, world_of(say::<'a'>)?);
    player.update()?;
    server.update()?;
    let differences = player.save()?.diff(&server.save()?, 100)?;
    assert_eq!(differences[0].subject, DifferenceSubject::System("say<'z'>".into()));
    let is_version = Vec::from_iter(differences.iter().map(|own| own.field.ends_with("version")));
    assert!(is_version.is_sorted() && is_version.contains(&true), "{differences:?}");
    Ok(())
}
