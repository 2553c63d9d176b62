//! A server's world and a client's in one process.

use std::sync::{Arc, Mutex};

use ashlar_ecs::mods::{Loader, Mod, Off};
use ashlar_sim::components::*;
use ashlar_sim::{City, Client};

use crate::mods::{every_mod, with_mods};
use crate::village::*;

fn host(city: &mut City, client: &mut Client, frames: u32) {
    for _ in 0..frames {
        city.step().unwrap();
        client.follow(city).unwrap();
    }
}

#[test]
fn m13_a_client_with_the_same_mods_agrees_and_the_server_runs_as_a_dedicated_one() {
    let [mut dedicated, mut city] = [(); 2].map(|()| with_mods(village(&[], ""), &every_mod()));
    run_frames(&mut dedicated, 6000);
    run_frames(&mut city, 1000);
    let mut client = Client::join(&mut city).unwrap();
    every_mod().into_iter().for_each(|one| client.world_mut().load_mod(one).unwrap());
    let full_state = client.bytes_sent();
    host(&mut city, &mut client, 5000);

    assert_eq!(client.disagreement(&mut city).unwrap(), None);
    assert_eq!(client.world_mut().take_mod_faults(), []);
    assert_eq!(city.world().state_hash().unwrap(), dedicated.world().state_hash().unwrap());
    assert!((full_state + 1000..3 * full_state).contains(&client.bytes_sent()));
    assert!(all::<Citizen>(&mut city).into_iter().any(|one| client.replica_of(one) != Some(one)));
}

#[test]
fn m13_one_hook_runs_in_both_worlds_and_knows_which() {
    struct Witness(Arc<Mutex<Vec<(u64, bool, bool)>>>);

    impl Mod for Witness {
        fn name(&self) -> &str {
            "witness"
        }

        fn init(&self, loader: &mut Loader) -> Result<(), Off> {
            let seen = Arc::clone(&self.0);
            loader.hook(
                &loader.system("WeatherHazardSystem")?,
                Default::default(),
                move |context, next| {
                    seen.lock().unwrap().push((
                        context.frame(),
                        context.is_server(),
                        context.hosting(),
                    ));
                    next.run(context);
                    Ok(())
                },
            )
        }
    }

    let witness = Witness(Arc::default());
    let mut city = with_mods(village(&[], ""), &[&witness]);
    run_frames(&mut city, 5);
    let mut client = Client::join(&mut city).unwrap();
    client.world_mut().load_mod(&witness).unwrap();
    host(&mut city, &mut client, 2048);
    assert_eq!(
        *witness.0.lock().unwrap(),
        [(0, true, true), (2048, true, true), (2048, false, true)]
    );
}

#[test]
fn a_client_that_has_strayed_is_put_right_or_found_out() {
    /// The city claims to replicate it, but its server does not send it.
    #[derive(ashlar_ecs::Component, Clone, Copy)]
    #[component(name = "Unsent")]
    struct Unsent(u32);

    type Stray = fn(&mut ashlar_ecs::World, ashlar_ecs::Entity) -> ashlar_ecs::Result<()>;
    let cases: [(Stray, Option<&str>); _] = [
        (|world, citizen| world.set_component(citizen, HouseholdMember(citizen)), None),
        (|world, citizen| world.set_component_enabled::<SeeksCollege>(citizen, true), None),
        (
            |world, citizen| world.set_component(citizen, Unsent(2)),
            Some("`Unsent` of the server's"),
        ),
        (
            |world, citizen| world.instantiate(citizen).map(drop),
            Some("1 of `Unsent`, and the client 2"),
        ),
    ];
    for (stray, expected) in cases {
        let mut city = village(&[], "");
        let mut client = Client::join(&mut city).unwrap();
        let citizen = all::<Citizen>(&mut city)[7];
        let replica = client.replica_of(citizen).unwrap();
        city.world_mut().mark_replicated::<Unsent>().unwrap();
        city.world_mut().add_component(citizen, Unsent(1)).unwrap();
        client.world_mut().add_component(replica, Unsent(1)).unwrap();

        stray(client.world_mut(), replica).unwrap();
        match (client.disagreement(&mut city).unwrap(), expected) {
            (Some(found), Some(expected)) => assert!(found.contains(expected), "{found}"),
            (found, expected) => assert_eq!(found.as_deref(), expected),
        }
    }
}
