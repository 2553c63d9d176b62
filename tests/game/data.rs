//! Ordinary Rust types in components (G1), and in resources and shared components (G2).

use std::num::{NonZeroI64, NonZeroU8, NonZeroU32};
use std::sync::Arc;
use std::time::Duration;

use ashlar_ecs::reflect::{ComponentType, RawColumns, TypeDescription};
use ashlar_ecs::*;
use ashlar_tests::TestResult;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "Target")]
struct Target(Option<Entity>);

#[derive(Field, Clone, Copy, Debug, PartialEq)]
enum Slot<T: Field> {
    Empty,
    Full(T),
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "Order")]
enum Order {
    Idle { patience: u8 },
    Walk(f32, f32),
    Attack { target: Entity, weapon: Slot<(char, Option<Entity>)> },
    Flee,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "Odds")]
struct Odds {
    letter: char,
    wait: Duration,
    sizes: (usize, isize),
    flags: [Option<Option<bool>>; 3],
    serial: Option<NonZeroI64>,
}

const ODDS: Odds = Odds {
    letter: 'é',
    wait: Duration::new(3, 999_999_999),
    sizes: (4_000_000_000, -7),
    flags: [None, Some(None), Some(Some(false))],
    serial: NonZeroI64::new(-5),
};

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
enum Step {
    Rest(Option<bool>),
    Visit(Entity),
}

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
struct Leader(Option<Entity>);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "Level")]
struct Level(NonZeroU32);

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
struct Stack(NonZeroU8);

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
enum Floor {
    First = 1,
    Second,
}

type All = (Target, Order, Odds, Step, Leader, Level, Stack, Floor);

fn level(number: u32) -> Level {
    Level(NonZeroU32::new(number).unwrap())
}

fn attack(target: Entity) -> Order {
    Order::Attack { target, weapon: Slot::Full(('x', Some(target))) }
}

fn aimed_at(target: Entity) -> impl Bundle {
    let steps = buffer([Step::Rest(Some(true)), Step::Visit(target)]);
    (Target(Some(target)), attack(target), steps, ODDS, level(7), Floor::Second)
}

fn assert_aimed_at(world: &World, entity: Entity, target: Entity) -> TestResult {
    assert_eq!(world.get_component::<Target>(entity)?, Target(Some(target)));
    assert_eq!(world.get_component::<Order>(entity)?, attack(target));
    assert_eq!(world.get_buffer::<Step>(entity)?, [Step::Rest(Some(true)), Step::Visit(target)]);
    assert_eq!(world.get_component::<Odds>(entity)?, ODDS);
    assert_eq!(world.get_component::<Level>(entity)?, level(7));
    assert_eq!(world.get_shared_component::<Floor>(entity)?, Floor::Second);
    Ok(())
}

/// A world with a hunter and its prey.
fn hunt() -> Result<(World, Entity, Entity)> {
    let mut world = World::new();
    let prey = world.create_entity(Target(None))?;
    let hunter = world.create_entity((aimed_at(prey), Leader(Some(prey))))?;
    Ok((world, hunter, prey))
}

fn loaded<S: ComponentSet>(save: &Save) -> Result<World> {
    let mut world = World::new();
    world.register_components::<S>()?;
    world.load(save).map(|()| world)
}

fn hash_with(bundle: impl Bundle) -> Result<StateHash> {
    let mut world = World::new();
    world.create_entity(bundle)?;
    world.state_hash()
}

fn refusal<T>(outcome: Result<T>) -> String {
    outcome.err().expect("it is refused").to_string()
}

/// A world whose entity indices differ from those of a new one.
fn other_world() -> Result<World> {
    let mut world = World::new();
    world.create_entities([(); 5]).map(|_| world)
}

#[test]
fn g1_ordinary_types_are_saved_and_rolled_back() -> TestResult {
    let (mut world, hunter, prey) = hunt()?;
    let (hash, snapshot) = (world.state_hash()?, world.snapshot()?);
    let copy = loaded::<All>(&world.save()?)?;
    assert_aimed_at(&copy, hunter, prey)?;
    assert_eq!(copy.get_shared_component::<Leader>(hunter)?, Leader(Some(prey)));
    assert_eq!(copy.state_hash()?, hash);

    world.set_component(hunter, Order::Flee)?;
    assert_ne!(world.state_hash()?, hash);
    world.restore(&snapshot)?;
    assert_eq!(world.state_hash()?, hash);
    assert_aimed_at(&world, hunter, prey)
}

#[test]
fn g1_a_hash_sees_only_the_active_variant_and_all_nans_alike() -> TestResult {
    let after = |earlier: Order| {
        let mut world = World::new();
        let entity = world.create_entity(earlier)?;
        *world.get_component_mut(entity)? = Order::Flee;
        world.state_hash()
    };
    assert_eq!(after(attack(Entity::NULL))?, after(Order::Walk(1.5, -2.0))?);
    assert_eq!(hash_with(Order::Walk(f32::NAN, 0.0))?, hash_with(Order::Walk(-f32::NAN, 0.0))?);
    assert_ne!(hash_with(Order::Flee)?, hash_with(Order::Idle { patience: 0 })?);
    assert_ne!(hash_with(Target(None))?, hash_with(Target(Some(Entity::NULL)))?);

    // These bits would be a NaN in the other variant.
    #[derive(Component, Clone, Copy)]
    enum Number {
        Real(f32),
        Whole(u32),
    }
    assert_ne!(hash_with(Number::Whole(0x7fc0_0001))?, hash_with(Number::Whole(0x7fc0_0002))?);
    assert_ne!(hash_with(Number::Real(0.0))?, hash_with(Number::Whole(0))?);
    Ok(())
}

#[test]
fn g1_instantiate_remaps_entities_in_options_and_variants() -> TestResult {
    let (mut world, hunter, prey) = hunt()?;
    world.link(hunter, &[prey])?;
    let clone = world.instantiate(hunter)?;
    let cloned_prey = world.get_buffer::<LinkedEntityGroup>(clone)?[1].0;
    assert_ne!(cloned_prey, prey);
    assert_eq!(world.get_component::<Target>(cloned_prey)?, Target(None));
    assert_aimed_at(&world, clone, cloned_prey)
}

#[test]
fn g1_placeholders_in_options_and_variants_are_resolved() -> TestResult {
    let (mut world, commands) = (World::new(), EntityCommandBuffer::new());
    let old = world.create_entity(())?;
    {
        let mut writer = commands.record()?;
        let prey = writer.create_entity(());
        writer.create_entity(aimed_at(prey));
        writer.create_entity((level(1), Target(Some(prey)), attack(prey)));
        writer.add_component(old, attack(prey));
        writer.add_buffer::<Step>(old).push(Step::Visit(prey));
        writer.append_to_buffer(old, Step::Visit(prey));
        writer.add_shared_component(old, Leader(Some(prey)));
    }
    let created = commands.playback(&mut world)?;
    let prey = created[0];
    assert_aimed_at(&world, created[1], prey)?;
    assert_eq!(world.get_component::<Target>(created[2])?, Target(Some(prey)));
    assert_eq!(world.get_component::<Order>(created[2])?, attack(prey));
    assert_eq!(world.get_component::<Order>(old)?, attack(prey));
    assert_eq!(world.get_buffer::<Step>(old)?, [Step::Visit(prey); 2]);
    assert_eq!(world.get_shared_component::<Leader>(old)?, Leader(Some(prey)));

    let (other, commands) = (EntityCommandBuffer::new(), EntityCommandBuffer::new());
    let foreign = other.record()?.create_entity(());
    commands.record()?.add_component(old, Target(Some(foreign)));
    assert!(refusal(commands.playback(&mut world)).contains("placeholder"));
    assert!(!world.has_component::<Target>(old));
    Ok(())
}

#[test]
fn g1_a_copy_to_another_world_remaps_options_and_variants() -> TestResult {
    let ((source, hunter, prey), mut world) = (hunt()?, other_world()?);
    let new = world.copy_entities_from(&source, &[hunter, prey])?;
    assert_eq!(world.get_shared_component::<Leader>(new[0])?, Leader(Some(new[1])));
    assert_aimed_at(&world, new[0], new[1])
}

#[test]
fn g1_replicas_name_replicas_in_options_and_variants() -> TestResult {
    let ((mut world, hunter, prey), mut replica) = (hunt()?, other_world()?);
    let mut server = ReplicationServer::new::<All>(&mut world)?;
    let mut client = ReplicationClient::new::<All>(&mut replica)?;
    server.capture(&mut world)?;
    client.apply(&mut replica, &server.delta_since(&world, client.acknowledgement())?)?;
    let [hunter, prey] = [hunter, prey].map(|own| client.replica_of(own).unwrap());
    assert_eq!(replica.get_shared_component::<Leader>(hunter)?, Leader(Some(prey)));
    assert_aimed_at(&replica, hunter, prey)
}

#[test]
fn g1_the_zero_value_is_none_and_the_first_variant() -> TestResult {
    let mut world = World::new();
    let archetype = world.create_archetype::<(Target, Order, Odds, Step, Leader)>()?;
    let (created, added) = (world.create_entities_of(archetype, 3)?[2], world.create_entity(())?);
    world.add_zeroed::<(Target, Order, Odds, Step, Leader, ChunkComponent<Odds>)>(added)?;
    let (wait, flags) = (Duration::ZERO, [None; 3]);
    let zero = Odds { letter: '\0', wait, sizes: (0, 0), flags, serial: None };
    for entity in [created, added] {
        assert_eq!(world.get_component::<Target>(entity)?, Target(None));
        assert_eq!(world.get_component::<Order>(entity)?, Order::Idle { patience: 0 });
        assert_eq!(world.get_component::<Odds>(entity)?, zero);
        assert_eq!(world.get_shared_component::<Leader>(entity)?, Leader(None));
        world.get_buffer_mut::<Step>(entity)?.resize(40);
        assert_eq!(world.get_buffer::<Step>(entity)?, [Step::Rest(None); 40]);
    }
    assert_eq!(world.get_chunk_component::<Odds>(added)?, zero);
    Ok(())
}

#[test]
fn g1_only_the_calls_that_need_a_zero_value_are_refused() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    let archetype = world.create_archetype::<(Level, Target)>()?;
    let before = world.state_hash()?;
    for refused in [
        refusal(world.add_zeroed::<Level>(entity)),
        refusal(world.add_zeroed::<(Target, Floor)>(entity)),
        refusal(world.each(&[entity]).add_zeroed::<Level>()),
        refusal(world.create_entities_of(archetype, 2)),
        refusal(world.set_archetype(entity, archetype)),
    ] {
        assert!(refused.contains("has no zero value") && refused.contains("add_component"));
    }
    assert!(refusal(world.each(&[entity]).add_chunk_component(level(1))).contains("`Option`"));
    assert_eq!(world.state_hash()?, before);

    world.add_component(entity, (level(2), Floor::First))?;
    world.each(&[entity]).add_component(level(3))?;
    assert_eq!(world.get_component::<Level>(entity)?, level(3));
    world.set_shared_component(entity, Floor::Second)?;
    assert_eq!(world.unique_shared_components::<Floor>(), [Floor::Second]);
    let mut stacks = world.add_buffer::<Stack>(entity)?;
    stacks.extend_from_slice(&[Stack(NonZeroU8::MAX); 3]);
    stacks.resize(1);
    assert_eq!(stacks[..], [Stack(NonZeroU8::MAX)]);
    let stack = ComponentType::resolve(&world, &Stack::stable_name())?;
    assert!(refusal(world.component_mut(entity, &stack)?.unwrap().push()).contains("no zero"));
    Ok(())
}

#[test]
#[should_panic = "has no zero value"]
fn g1_a_buffer_does_not_grow_by_elements_that_have_no_zero() {
    let mut world = World::new();
    let entity = world.create_entity(()).unwrap();
    world.add_buffer::<Stack>(entity).unwrap().resize(1);
}

#[test]
fn g1_a_refused_command_leaves_no_stand_in_value() -> TestResult {
    let (mut world, commands) = (World::new(), EntityCommandBuffer::new());
    world.register_components::<Level>()?;
    {
        let mut writer = commands.record()?;
        let entity = writer.create_entity(Target(None));
        writer.add_zeroed::<Level>(entity);
    }
    assert!(refusal(commands.playback(&mut world)).contains("has no zero value"));
    assert_eq!(world.query().all::<Level>().build()?.count(&world)?, 0);
    Ok(())
}

#[test]
fn g1_a_save_goes_by_the_names_of_variants_and_fields() -> TestResult {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[component(name = "Order")]
    enum Later {
        Sleep,
        Flee { from: Option<Entity> },
        Attack { rage: u64, weapon: Slot<(char, Option<Entity>)>, target: Entity },
    }
    #[derive(Component, Clone, Copy)]
    #[component(name = "Order")]
    enum Stricter {
        Attack { rage: NonZeroU8, weapon: Slot<(char, Option<Entity>)>, target: Entity },
        Flee,
    }
    let mut world = World::new();
    let coward = world.create_entity(Order::Flee)?;
    let bully = world.create_entity(attack(coward))?;
    let later = loaded::<Later>(&world.save()?)?;
    let weapon = Slot::Full(('x', Some(coward)));
    assert_eq!(later.get_component::<Later>(coward)?, Later::Flee { from: None });
    assert_eq!(
        later.get_component::<Later>(bully)?,
        Later::Attack { rage: 0, weapon, target: coward }
    );
    assert!(refusal(loaded::<Stricter>(&world.save()?)).contains("`Attack.rage` is missing"));

    world.set_component(bully, Order::Walk(1.0, 2.0))?;
    let refused = refusal(loaded::<Later>(&world.save()?));
    assert!(
        refused.contains("`Walk`") && refused.contains("`Sleep`, `Flee`, `Attack`"),
        "{refused}"
    );
    Ok(())
}

/// Loads a save of `value`, in which the packed bytes `old` have become `new`.
fn load_edited<T: Component>(value: T, old: &[u8], new: &[u8]) -> Result<T> {
    let mut world = World::new();
    let entity = world.create_entity(value)?;
    let mut bytes = world.save()?.as_bytes().to_vec();
    let start = bytes.windows(old.len()).position(|window| window == old).expect("they are there");
    bytes[start..][..new.len()].copy_from_slice(new);
    let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = xxhash_rust::xxh3::xxh3_64(body).to_le_bytes();
    loaded::<T>(&Save::from_bytes(bytes)?)?.get_component(entity)
}

#[test]
fn g1_a_load_refuses_every_invalid_value() -> TestResult {
    let is_invalid = |refused: String| refused.contains("not valid");
    let (high, packed) = (level(0xdead_beef), [0xef, 0xbe, 0xad, 0xde]);
    assert_eq!(load_edited(high, &packed, &[9, 0, 0, 0])?, level(9));
    assert!(is_invalid(refusal(load_edited(high, &packed, &[0; 4]))));

    let (walk, packed) =
        (Order::Walk(f32::from_bits(0x4afe_cafe), 0.0), [1, 0xfe, 0xca, 0xfe, 0x4a]);
    assert_eq!(load_edited(walk, &packed, &[3, 0, 0, 0, 0])?, Order::Flee);
    assert!(is_invalid(refusal(load_edited(walk, &packed, &[4, 0, 0, 0, 0]))), "no such variant");
    assert!(is_invalid(refusal(load_edited(walk, &packed, &[3]))), "the filling is not zero");

    let surrogate = load_edited(ODDS, &[0xe9, 0, 0, 0, 3], &[0, 0xd8]);
    let whole_second =
        load_edited(ODDS, &999_999_999_u32.to_le_bytes(), &1_000_000_000_u32.to_le_bytes());
    let third_option = load_edited(ODDS, &[0xff, 0, 0, 0, 1, 0, 0, 1, 1, 0], &[0xff, 2]);
    assert!([surrogate, whole_second, third_option].map(refusal).into_iter().all(is_invalid));

    let wide = load_edited(ODDS, &4_000_000_000_u64.to_le_bytes(), &u64::MAX.to_le_bytes());
    assert_eq!(wide.is_ok(), usize::BITS == 64);
    Ok(())
}

#[test]
fn g1_values_and_differences_read_like_rust() -> TestResult {
    let (mut world, hunter, prey) = hunt()?;
    assert_eq!(
        attack(prey).to_state().to_string(),
        "Attack { target: Entity(0:1), weapon: Full(('x', Some(Entity(0:1)))) }"
    );
    let before = world.save()?;
    let weapon = Slot::Full(('y', Some(prey)));
    world.set_component(hunter, Order::Attack { target: prey, weapon })?;
    let differences = before.diff(&world.save()?, 1)?;
    assert_eq!(differences[0].to_string(), "Entity(1:1) Order, Attack.weapon.Full.0.0: 'x' | 'y'");
    Ok(())
}

#[test]
fn g1_reflection_takes_typed_values_and_never_bytes() -> TestResult {
    #[derive(Field, Clone, Copy)]
    enum Lookalike {
        None,
        Some(Entity),
    }
    let (mut world, hunter, _) = hunt()?;
    let target = ComponentType::resolve(&world, "Target")?;
    assert_eq!(target.field_type().to_string(), "{ 0: Option<Entity> }");
    world.set_field(hunter, &target.field::<Option<Entity>>("0")?, Some(hunter))?;
    assert_eq!(world.get_component::<Target>(hunter)?, Target(Some(hunter)));
    assert!(target.field::<Lookalike>("0").is_err() && target.field::<Entity>("0.0").is_err());

    let of = ComponentType::resolve(&world, "Level")?;
    let value = |number| [Value::Struct(vec![("0".into(), Value::U32(number))])];
    world.component_mut(hunter, &of)?.unwrap().assign(&of.values(&value(4))?)?;
    assert_eq!(world.get_component::<Level>(hunter)?, level(4));
    assert!(refusal(of.values(&value(0))).contains("out of its type's range"));

    let query = world.query().all::<Level>().build()?;
    let columns = |access| RawColumns::new().with(&of, access);
    query.for_each_run(&mut world, &mut columns(Access::Read), |_| {})?;
    let written = query.for_each_run(&mut world, &mut columns(Access::Write), |_| {});
    assert!(refusal(written).contains("only Rust knows"));
    // SAFETY: these are as many readable bytes as a `Level` has.
    #[allow(unsafe_code)]
    let from_bytes = unsafe { of.values_at(std::ptr::NonNull::from(&0_u32).cast(), 1) };
    assert!(refusal(from_bytes).contains("only Rust knows"));
    let described = TypeDescription::new("Script").field("at", Option::<Entity>::field_type());
    assert!(refusal(world.register_described(&described)).contains("only a Rust type"));
    Ok(())
}

#[test]
fn g1_an_option_counts_as_its_value_and_a_tag_on_every_target() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Row<T: Field>([T; 32]);

    fn capacity<T: Field>(value: T) -> Result<usize> {
        let mut world = World::new();
        world.create_entity(Row([value; 32]))?;
        Ok(world.save()?.archetypes().next().unwrap().capacity)
    }
    assert_eq!(capacity(NonZeroU32::new(1))?, capacity([0_u32; 2])?);
    assert_eq!(capacity(Some(Entity::NULL))?, capacity([0_u32; 3])?);
    assert_eq!(capacity(Slot::Full(0_usize))?, capacity(0_u128)?);
    assert_eq!(capacity(Duration::ZERO)?, capacity(0_u128)?);
    Ok(())
}

#[test]
fn g1_an_enum_of_no_size_is_a_tag_and_a_variant_may_hold_a_pod() -> TestResult {
    #[derive(Component, Clone, Copy)]
    enum Only {
        One(()),
    }
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    enum Blob {
        Bytes(#[field(pod)] [u16; 2], bool),
    }
    let mut world = World::new();
    let entity = world.create_entity((Only::One(()), Blob::Bytes([1, 2], true)))?;
    let world = loaded::<(Only, Blob)>(&world.save()?)?;
    assert!(world.has_component::<Only>(entity));
    assert_eq!(world.get_component::<Blob>(entity)?, Blob::Bytes([1, 2], true));
    Ok(())
}

#[derive(State, Clone, Debug, PartialEq)]
enum Plan {
    Then(Box<Plan>, Box<Plan>),
    Say(String),
    Meet {
        who: Entity,
        #[state(skip)]
        cached: u32,
    },
}

#[derive(Resource, Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant)]
enum Phase {
    Lobby,
    Playing {
        plans: [Plan; 2],
        mixed: (String, char, Duration, NonZeroU8, isize),
        few: smallvec::SmallVec<[String; 2]>,
        scores: IndexMap<String, u32>,
        seen: IndexSet<u64>,
    },
}

fn playing(seen: [u64; 3]) -> Phase {
    let (say, meet) = (Plan::Say("hi".into()), Plan::Meet { who: Entity::NULL, cached: 0 });
    Phase::Playing {
        plans: [Plan::Then(Box::new(say.clone()), Box::new(meet)), say],
        mixed: ("a".into(), 'b', Duration::from_millis(5), NonZeroU8::MAX, -1),
        few: ["x", "y", "z"].map(String::from).into_iter().collect(),
        scores: IndexMap::from([("zoe".into(), 1), ("abe".into(), 2)]),
        seen: seen.into(),
    }
}

#[test]
fn g2_an_enum_of_collections_is_a_resource_and_keeps_its_order() -> TestResult {
    let mut world = World::new();
    world.insert_resource(playing([9, 2, 5]))?;
    let (hash, snapshot, save) = (world.state_hash()?, world.snapshot()?, world.save()?);
    for other in [Phase::Lobby, playing([2, 5, 9])] {
        world.insert_resource(other)?;
        assert_ne!(world.state_hash()?, hash);
    }
    let mut copy = World::new();
    copy.register_resource::<Phase>()?;
    copy.load(&save)?;
    world.restore(&snapshot)?;
    for world in [world, copy] {
        assert_eq!((world.state_hash()?, world.resource()?), (hash, &playing([9, 2, 5])));
        let Phase::Playing { scores, seen, .. } = world.resource()? else { unreachable!() };
        assert!(scores.keys().eq(["zoe", "abe"]) && seen.iter().eq(&[9, 2, 5]));
    }
    Ok(())
}

#[test]
fn g2_an_enum_loads_by_name_and_its_blank_value_ends() -> TestResult {
    assert_eq!(Plan::blank_state(), Plan::Say(String::new()));
    let meet = Plan::from_state(&Value::Variant("Meet".into()))?;
    assert_eq!(meet, Plan::Meet { who: Entity::NULL, cached: 0 });
    let unknown = Phase::from_state(&Value::Variant("Over".into())).unwrap_err();
    assert!(unknown.to_string().ends_with("one of `Lobby`, `Playing`"));
    assert!(IndexSet::<u8>::from_state(&vec![1_u8, 1].to_state()).is_err());
    Ok(())
}

#[test]
fn g2_a_managed_enum_and_the_keys_of_a_hash_map_are_remapped() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    enum Memory {
        Grudges(IndexMap<Entity, Box<Plan>>),
    }
    let ((mut source, hunter, prey), mut world) = (hunt()?, other_world()?);
    let left_behind = source.create_entities([(); 2])?;
    let grudge = |who| (who, Box::new(Plan::Meet { who, cached: 7 }));
    let grudges = [left_behind[0], prey, left_behind[1]].map(grudge);
    source.add_component(hunter, Memory::Grudges(grudges.into()))?;
    let new = world.copy_entities_from(&source, &[hunter, prey])?;
    let Memory::Grudges(grudges) = world.get_component_ref(new[0])?;
    assert_eq!((grudges.len(), grudges.get_index_of(&new[1])), (3, Some(1)));
    assert_eq!(*grudges[&new[1]], Plan::Meet { who: new[1], cached: 7 });
    Ok(world.state_hash().map(drop)?)
}

#[derive(SharedComponent, Clone, Debug, PartialEq)]
#[component(name = "Material")]
struct Material(String);

fn material(name: &str) -> Material {
    Material(name.into())
}

fn count_of(world: &mut World, name: &str) -> Result<usize> {
    let query = world.query().all::<Material>().build()?;
    query.set_shared_filter(world, material(name))?;
    query.count(world)
}

/// Three entities of oak in two archetypes, and one of tin.
fn workshop() -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let mut all = world.create_entities([(); 3])?;
    world.each(&all[..2]).add_shared_component(material("oak"))?;
    world.add_shared_component(all[2], material("tin"))?;
    all.push(world.create_entity((level(1), material("oak")))?);
    Ok((world, all))
}

#[test]
fn g2_msc_16_equal_managed_values_share_a_chunk_and_a_filter() -> TestResult {
    let (mut world, all) = workshop()?;
    assert_eq!(["oak", "tin", "ice"].map(|name| count_of(&mut world, name).unwrap()), [3, 1, 0]);
    assert_eq!(world.unique_shared_components::<Material>(), ["oak", "tin"].map(material));
    world.set_shared_component(all[2], material("oak"))?;
    world.instantiate(all[0])?;
    let mut lengths = Vec::from_iter(world.save()?.archetypes().flat_map(|own| own.chunk_lengths));
    lengths.sort_unstable();
    assert_eq!(lengths, [1, 4]);
    let mut letters = 0;
    world.for_each::<Shared<Material>>(|material| letters += material.0.len())?;
    assert_eq!(letters, 15);
    let bare = world.create_entity(())?;
    assert!(refusal(world.add_zeroed::<Material>(bare)).contains("has no zero value"));
    assert!(ComponentType::resolve(&world, "Material")?.is_managed());
    Ok(())
}

#[test]
fn g2_a_managed_shared_value_is_saved_rolled_back_replicated_and_moved() -> TestResult {
    let (mut world, all) = workshop()?;
    let (hash, snapshot) = (world.state_hash()?, world.snapshot()?);
    let copy = loaded::<(Material, Level)>(&world.save()?)?;
    assert_eq!(copy.state_hash()?, hash);
    world.set_shared_component(all[2], material("ice"))?;
    assert_ne!(world.state_hash()?, hash);
    world.restore(&snapshot)?;
    assert_eq!(world.state_hash()?, hash);

    let (mut replica, mut copied, mut moved) = (World::new(), World::new(), World::new());
    let mut server = ReplicationServer::new::<(Material, Level)>(&mut world)?;
    let mut client = ReplicationClient::new::<(Material, Level)>(&mut replica)?;
    server.capture(&mut world)?;
    client.apply(&mut replica, &server.delta_since(&world, client.acknowledgement())?)?;
    copied.copy_entities_from(&world, &all)?;
    let (mut source, _) = workshop()?;
    let everything = source.universal_query();
    moved.move_entities_from(&mut source, &everything)?;
    for mut world in [world, copy, replica, copied, moved] {
        world.create_entity(material("oak"))?;
        assert_eq!([count_of(&mut world, "oak")?, count_of(&mut world, "tin")?], [4, 1]);
        assert_eq!(world.unique_shared_components::<Material>().len(), 2);
    }
    Ok(())
}

#[test]
fn g2_a_managed_shared_value_waits_in_commands_and_filters_through_a_save() -> TestResult {
    #[derive(Resource, Clone)]
    struct Metal(EntityQuery);

    let knowing_types = || {
        let mut world = World::new();
        world.register_components::<(Material, Level)>()?;
        world.register_resource::<Metal>().map(|()| world)
    };
    let mut world = knowing_types()?;
    let all = world.create_entities([(); 3])?;
    let metal = world.query().all::<Material>().build()?;
    metal.set_shared_filter(&mut world, material("tin"))?;
    world.insert_resource(Metal(metal))?;
    {
        let commands = world
            .system_mut::<EntityCommandBufferSystem<barriers::EndSimulation>>()?
            .create_command_buffer();
        let mut writer = commands.record()?;
        writer.each(&all).add_shared_component(material("oak"));
        writer.set_shared_component(all[0], material("tin"));
        writer.create_entity((level(1), material("tin")));
    }
    let mut copy = knowing_types()?;
    copy.load(&world.save()?)?;
    for world in [&mut world, &mut copy] {
        world.update()?;
        assert_eq!(world.resource::<Metal>()?.0.count(world)?, 2);
        assert_eq!(world.get_shared_component::<Material>(all[1])?, material("oak"));
    }
    assert_eq!(world.state_hash()?, copy.state_hash()?);
    Ok(())
}

#[test]
fn g2_msc_16_the_first_equal_value_is_kept_and_each_is_dropped_once() -> TestResult {
    #[derive(SharedComponent, Clone, PartialEq)]
    struct Texture(u8, #[state(skip)] Arc<()>);

    let (mut world, [first, second]) = (World::new(), [(); 2].map(Arc::new));
    let counts = || [&first, &second].map(|count| Arc::strong_count(count) - 1);
    let one = world.create_entity(Texture(1, first.clone()))?;
    let all = [one, world.create_entity(Texture(1, second.clone()))?, world.instantiate(one)?];
    assert!(world.add_shared_component(Entity::NULL, Texture(2, second.clone())).is_err());
    assert_eq!(counts(), [1, 0]);

    let snapshot = world.snapshot()?;
    world.each(&all).set_shared_component(Texture(2, second.clone()))?;
    assert_eq!(counts(), [1, 1]);
    world.restore(&snapshot)?;
    assert_eq!(counts(), [1, 0]);
    drop(snapshot);
    world.each(&all).destroy()?;
    assert_eq!(counts(), [0, 0]);

    world.create_entity(Texture(1, first.clone()))?;
    let snapshot = world.snapshot()?;
    world.create_entity(Texture(2, second.clone()))?;
    drop(world);
    assert_eq!(counts(), [1, 0]);
    drop(snapshot);
    assert_eq!(counts(), [0, 0]);
    Ok(())
}

#[test]
fn g2_h7_a_shared_values_destructor_runs_once_the_store_is_whole() -> TestResult {
    #[derive(SharedComponent, Clone, PartialEq)]
    struct Bomb;

    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("it goes off");
        }
    }
    let mut world = World::new();
    let entity = world.create_entity((level(1), Bomb))?;
    let remove = std::panic::AssertUnwindSafe(|| world.remove_component::<Bomb>(entity));
    assert!(std::panic::catch_unwind(remove).is_err());
    assert!(!world.has_component::<Bomb>(entity));
    assert_eq!(world.get_component::<Level>(entity)?, level(1));
    Ok(world.check_invariants()?)
}
