//! Long lists of plain data are saved as bytes, which no user's code can tell.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Debug;

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::everything::entity;
use crate::refusals::resealed;

#[derive(Resource, Clone, Debug, PartialEq)]
#[resource(name = "Held")]
struct Held<T: State + Clone + Send + Sync + 'static>(T);

#[derive(Field, Clone, Copy, Debug, PartialEq)]
struct Tile {
    kind: u8,
    is_wet: bool,
    owner: Option<Entity>,
    height: f32,
}

#[derive(Field, Clone, Copy, Debug, PartialEq)]
struct Board {
    tiles: [Tile; 70],
    turn: u8,
}

#[derive(State, Clone, Debug, PartialEq)]
enum Order {
    Wait,
    Say(String, Option<Box<char>>),
    March { path: Vec<[i16; 2]>, leader: Entity, tile: Tile, steps: usize },
}

#[derive(ManagedComponent, Clone, Debug, PartialEq)]
#[component(name = "Orders")]
struct Orders(Vec<Order>);

#[derive(State, Clone, Debug, PartialEq)]
struct Tree(u8, Vec<Tree>);

fn tile(number: usize) -> Tile {
    let owner = number.is_multiple_of(3).then_some(entity(number as u64, 1));
    Tile { kind: number as u8, is_wet: number % 2 == 1, owner, height: number as f32 }
}

fn order(number: usize) -> Order {
    let (leader, path) = (entity(number as u64, 1), vec![[1, -2]; number % 100]);
    match number % 3 {
        0 => Order::Wait,
        1 => Order::Say(number.to_string(), (number % 2 == 1).then(|| Box::new('ø'))),
        _ => Order::March { path, leader, tile: tile(number), steps: number },
    }
}

fn saved<T: State + Clone + Send + Sync + 'static>(value: T) -> Result<Save> {
    let mut world = World::new();
    world.insert_resource(Held(value))?;
    Save::from_bytes(world.save()?.into_bytes())
}

fn loaded<T: State + Clone + Send + Sync + 'static>(
    save: &Save,
    options: LoadOptions,
) -> Result<T> {
    let mut world = World::new();
    world.register_resource::<Held<T>>()?;
    let name = save.resource_names().next().expect("it has one");
    world.load_with(save, &options.rename(name, &Held::<T>::stable_name()))?;
    Ok(world.resource::<Held<T>>()?.0.clone())
}

fn name_in(save: &Save) -> &str {
    save.resource_names().next().expect("it has one")
}

/// It comes back, and a migration sees what `to_state` gives.
#[track_caller]
fn assert_kept<T: State + Clone + Send + Sync + PartialEq + Debug + 'static>(value: T) {
    let (save, state) = (saved(value.clone()).unwrap(), Held(value.clone()).to_state());
    assert_eq!(loaded::<T>(&save, LoadOptions::new()).unwrap(), value);
    let options = LoadOptions::new().migrate(name_in(&save), move |seen| {
        if *seen == state { Ok(()) } else { Err(format!("it sees {seen}").into()) }
    });
    assert_eq!(loaded::<T>(&save, options).unwrap(), value);
}

#[test]
fn each_collection_comes_back_at_any_length() {
    for len in [0, 64, 65, 300] {
        let numbers = || 0..len;
        assert_kept(Vec::from_iter(numbers().map(|own| own as u8)));
        assert_kept(Vec::from_iter(
            numbers().map(|own| (own as u8, own % 2 == 0, [own as f64; 9])),
        ));
        assert_kept(Vec::from_iter(numbers().map(tile)));
        assert_kept(Vec::from_iter(numbers().map(order)));
        assert_kept(Vec::from_iter(numbers().map(|own| Tree(own as u8, vec![Tree(1, vec![])]))));
        assert_kept(vec![(); len]);
        assert_kept(VecDeque::from_iter(numbers()));
        assert_kept(BTreeSet::from_iter(numbers().map(|own| own.to_string())));
        assert_kept(BTreeMap::from_iter(numbers().map(|own| (own, order(own)))));
        assert_kept(IndexMap::<_, _>::from_iter(numbers().rev().map(|own| (own, tile(own)))));
    }
    assert_kept(std::array::from_fn::<_, 100, _>(|row| [row as u16; 70]));
    assert_kept(Some(Board { tiles: std::array::from_fn(tile), turn: 1 }));
}

#[test]
fn a_boxed_array_never_lies_on_the_stack() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Layer(Box<[u8; 16 << 20]>);

    let (mut world, tiles) =
        (World::new(), || vec![1; 16 << 20].try_into().expect("it is that long"));
    let holder = world.create_entity(())?;
    world.add_component(holder, Layer(tiles()))?;
    world.insert_resource(Held(tiles()))?;
    let hash = world.state_hash()?;
    world.load(&world.save()?)?;
    assert_eq!(world.state_hash()?, hash);
    Ok(())
}

#[test]
fn a_nan_keeps_its_bits() -> TestResult {
    let nan = f32::from_bits(0x7fc0_1234);
    let all: Vec<(f32, [f32; 8])> = loaded(&saved(vec![(nan, [nan; 8]); 99])?, LoadOptions::new())?;
    assert_eq!([all[98].0, all[98].1[7]].map(f32::to_bits), [nan.to_bits(); 2]);
    Ok(())
}

#[test]
fn state_that_is_written_by_hand_meets_only_lists() -> TestResult {
    #[derive(Clone, Debug, PartialEq)]
    struct Picky(Vec<u8>);

    impl State for Picky {
        fn to_state(&self) -> Value {
            let list = self.0.to_state();
            assert!(matches!(list, Value::List(_)));
            list
        }

        fn from_state(value: &Value) -> Result<Self, Mismatch> {
            let Value::List(all) = value else { panic!("it is no list") };
            all.iter().map(u8::from_state).collect::<Result<_, _>>().map(Self)
        }

        fn blank_state() -> Self {
            Self(Vec::new())
        }
    }

    let (bytes, options) = (vec![7_u8; 200], LoadOptions::new);
    assert_kept(vec![Some(Picky(bytes.clone())); 70]);
    let save = saved(bytes.clone())?;
    assert_eq!(loaded::<Picky>(&save, options())?.0, bytes);
    assert_eq!(loaded::<Value>(&save, options())?, bytes.to_state());
    Ok(())
}

#[test]
fn f7_the_elements_of_a_long_list_can_change_their_type() -> TestResult {
    #[derive(State, Clone)]
    struct Old {
        kind: u8,
        depth: u16,
    }
    #[derive(Field, Clone, Copy, Debug, PartialEq)]
    struct New {
        height: u16,
        kind: u8,
        added: f32,
    }

    let save = saved(vec![Old { kind: 1, depth: 2 }; 100])?;
    assert_refused!(loaded::<Vec<New>>(&save, LoadOptions::new()), Error::UnknownField { cause, .. } if cause.contains("0.0.depth"));
    let renamed = || LoadOptions::new().rename_field(name_in(&save), "0.depth", "height");
    let new = New { height: 2, kind: 1, added: 0.0 };
    assert_eq!(loaded::<[New; 100]>(&save, renamed())?, [new; 100]);
    assert_refused!(loaded::<[New; 99]>(&save, renamed()), Error::Conversion { .. });
    assert_refused!(
        loaded::<BTreeSet<u8>>(&saved(vec![1_u8; 99])?, LoadOptions::new()),
        Error::Conversion { .. }
    );
    Ok(())
}

#[test]
fn the_ids_in_a_long_list_are_mapped() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    #[component(name = "Plans")]
    struct Plans(Vec<(String, Option<EntityArchetype>, Entity)>);

    let (mut world, mut other) = (World::new(), World::new());
    let (holder, archetype) = (world.create_entity(())?, world.create_archetype::<Armor>()?);
    let stray = EntityCommandBuffer::new().record()?.create_entity(());
    let plans = vec![("plan".to_owned(), Some(archetype), stray); 100];
    world.insert_resource(Held(plans.clone()))?;
    world.add_component(holder, Plans(plans.clone()))?;

    other.create_entity(Health(1))?;
    other.register_components::<(Armor, Plans)>()?;
    other.insert_resource(Held(plans))?;
    other.load(&world.save()?)?;
    assert_eq!(other.state_hash()?, world.state_hash()?);
    let (_, own, placeholder) = other.get_component_ref::<Plans>(holder)?.0[99].clone();
    assert_eq!(own, Some(other.create_archetype::<Armor>()?));
    assert!(placeholder.is_placeholder());
    Ok(())
}

#[test]
fn a_long_list_is_shown_compared_and_replicated_as_a_list() -> TestResult {
    let mut link = Connection::of::<Orders>()?;
    let (world, mut orders) = (&mut link.world, Orders(Vec::from_iter((0..200).map(order))));
    let holder = world.create_entity(())?;
    world.add_component(holder, orders.clone())?;
    let before = world.save()?;
    assert_eq!(before.components_of(holder)?[0].value.field("0"), Some(&orders.0.to_state()));

    let Order::March { path, leader, .. } = &mut orders.0[197] else { unreachable!() };
    (path[90][1], *leader) = (5, holder);
    world.set_component(holder, orders)?;
    let fields = before.diff(&world.save()?, 9)?.into_iter().map(|own| own.field);
    assert_eq!(Vec::from_iter(fields), ["0.197.March.path.90.1", "0.197.March.leader"]);

    link.send()?;
    let replica = link.replica(holder);
    let arrived = &link.mirror.get_component_ref::<Orders>(replica)?.0[197];
    assert!(
        matches!(arrived, Order::March { leader, path, .. } if *leader == replica && path[90] == [1, 5])
    );
    Ok(())
}

#[test]
fn past_the_checksum_a_long_list_is_refused_or_valid() -> TestResult {
    let orders =
        Vec::from_iter((0..66).map(|number| if number < 3 { order(number) } else { Order::Wait }));
    let (original, mut outcomes) = (saved(orders)?, [0, 0]);
    let start =
        original.as_bytes().windows(6).position(|own| own == b"\x04Wait\0").expect("it is there");
    for place in (start - 3..start + 230).step_by(if is_exhaustive() { 1 } else { 5 }) {
        for byte in [0, 2, 26, 0xff, original.as_bytes()[place].wrapping_add(1)] {
            let mut forged = original.as_bytes().to_vec();
            forged[place] = byte;
            let Ok(save) = Save::from_bytes(resealed(forged)) else { continue };
            _ = save.diff(&original, 3);
            let [direct, migrated] = [false, true].map(|is_migrated| {
                let name = if is_migrated { name_in(&original) } else { "" };
                let all = loaded::<Vec<Order>>(&save, LoadOptions::new().migrate(name, |_| Ok(())));
                all.ok().map(|all| all.to_state())
            });
            assert_eq!(direct, migrated, "byte {place} as {byte}");
            outcomes[usize::from(direct.is_some())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 20), "{outcomes:?}");
    Ok(())
}

/// With its handle, the holder is not plain data, but the list in it is.
#[test]
fn a_large_collection_takes_about_the_memory_of_its_bytes() -> TestResult {
    const BYTES: usize = 1 << 18;
    #[derive(State, Clone)]
    struct Cell(u16, i16);
    #[derive(Field, Clone, Copy)]
    struct Page([u8; 1 << 15]);
    #[derive(ManagedComponent, Clone)]
    struct Layer(Vec<u8>);
    struct Keeper(VecDeque<u8>);
    impl System for Keeper {
        state_fields!(0);

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }
    }

    let fills: [fn(&mut World) -> Result<()>; 7] = [
        |world| world.insert_resource(Held(vec![Page([1; 1 << 15]); BYTES >> 15])).map(drop),
        |world| world.insert_resource(Held(vec![1_u8; BYTES])).map(drop),
        |world| {
            world
                .insert_resource(Held((vec![Cell(1, 2); BYTES / 4], NativeBox::new(1_u8))))
                .map(drop)
        },
        |world| world.insert_resource(Held(NativeArray::filled(BYTES / 4, 1.0_f32))).map(drop),
        |world| world.insert_resource(Held(vec![Some(1_u8); BYTES / 2])).map(drop),
        |world| world.add_system(Keeper(vec![1; BYTES].into())).map(drop),
        |world| {
            let holder = world.create_entity(())?;
            world.add_component(holder, Layer(vec![1; BYTES])).map(drop)
        },
    ];
    for (number, fill) in fills.into_iter().enumerate() {
        let mut world = World::new();
        fill(&mut world)?;
        let mut bytes = Vec::new();
        let hashing = allocated_by(|| _ = world.state_hash().unwrap());
        let saving = allocated_by(|| bytes = world.save().unwrap().into_bytes());
        assert!((BYTES..BYTES + BYTES / 8).contains(&bytes.len()), "{number}");
        let loading = allocated_by(|| world.load(&Save::from_bytes(bytes).unwrap()).unwrap());
        let copies = [hashing, saving, loading].map(|bytes| bytes / BYTES);
        assert!(copies[0] == 0 && copies[1] <= 5 && copies[2] <= 6, "{number}: {copies:?}");
    }
    Ok(())
}
