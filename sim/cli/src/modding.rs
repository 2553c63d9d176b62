//! `--mod` and `--host`: the mods of a run, and the client's world that may run beside the city.

use std::fmt;

use ashlar_ecs::World;
use ashlar_sim::scenario::printable;
use ashlar_sim::{City, Client};

use crate::failure::{Failure, note};
use crate::named_mod::NamedMod;

pub struct Modding {
    /// The mods' names, without repeats, in the order given.
    names: Vec<String>,
    client: Option<Client>,
}

impl Modding {
    /// A mod that does not load is reported, and the run goes on without it.
    pub fn start(city: &mut City, mods: &[NamedMod], hosts: bool) -> Result<Self, Failure> {
        let mut this =
            Self { names: Vec::new(), client: hosts.then(|| Client::join(city)).transpose()? };
        for one in mods.iter().map(NamedMod::code) {
            if this.names.iter().any(|earlier| earlier == one.name()) {
                continue;
            }
            this.names.push(one.name().to_owned());
            for (world, whose) in this.worlds(city) {
                // A city from a save has its mods already.
                if world.loaded_mods().all(|loaded| loaded.name != one.name())
                    && let Err(off) = world.load_mod(one)
                {
                    warn(whose, format_args!("mod `{}` is off: {off}", one.name()));
                }
            }
        }
        Ok(this)
    }

    /// Call it after each of the city's frames.
    #[inline]
    pub fn follow(&mut self, city: &mut City) -> Result<(), Failure> {
        self.client.as_mut().map(|client| client.follow(city)).transpose()?;
        if !self.names.is_empty() {
            for (world, whose) in self.worlds(city) {
                world.take_mod_faults().iter().for_each(|fault| warn(whose, fault));
            }
        }
        Ok(())
    }

    fn worlds<'a>(
        &'a mut self,
        city: &'a mut City,
    ) -> impl Iterator<Item = (&'a mut World, &'static str)> {
        let client = self.client.as_mut().map(|client| (client.world_mut(), "on the client, "));
        [(city.world_mut(), "")].into_iter().chain(client)
    }

    pub fn finish(self, city: &mut City) -> Result<Outcome, Failure> {
        let is_on = |name: &str| {
            city.world().loaded_mods().any(|loaded| loaded.name == name && loaded.is_enabled)
        };
        let mods = Vec::from_iter(self.names.into_iter().map(|name| (is_on(&name), name)));
        let compare = |mut client: Client| {
            client
                .disagreement(city)
                .map(|disagreement| Hosted { disagreement, bytes: client.bytes_sent() })
        };
        Ok(Outcome { mods, hosted: self.client.map(compare).transpose()? })
    }
}

fn warn(whose: &str, what: impl fmt::Display) {
    note(printable(&format!("warning: {whose}{what}")));
}

/// It prints as lines of the summary: none for a run without mods or a client.
pub struct Outcome {
    /// For each mod: whether it is still on, and its name.
    mods: Vec<(bool, String)>,
    hosted: Option<Hosted>,
}

struct Hosted {
    disagreement: Option<String>,
    bytes: u64,
}

impl Outcome {
    pub fn failure(&self) -> Option<Failure> {
        self.hosted.as_ref()?.disagreement.clone().map(Failure::Disagreement)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.mods.is_empty() {
            let named = |(is_on, name): &(bool, String)| {
                format!("{name}{}", if *is_on { "" } else { " (off)" })
            };
            writeln!(
                f,
                "mods: {}",
                printable(&Vec::from_iter(self.mods.iter().map(named)).join(", "))
            )?;
        }
        let Some(Hosted { disagreement, bytes }) = &self.hosted else { return Ok(()) };
        let verdict = if disagreement.is_none() { "agree" } else { "differ" };
        writeln!(f, "host: the server and the client {verdict}; {bytes} bytes were sent")
    }
}

#[cfg(test)]
mod tests {
    use ashlar_ecs::mods::{Link, Loader, Mod, Off};
    use ashlar_sim::Scenario;
    use ashlar_sim::mods::SharedExperience;

    use super::*;

    /// The mod's name, and the system in which it panics.
    struct Broken(&'static str, &'static str);

    impl Mod for Broken {
        fn name(&self) -> &str {
            self.0
        }

        fn init(&self, loader: &mut Loader) -> Result<(), Off> {
            loader.hook(&loader.system(self.1)?, Link::default(), |_, _| panic!("boom"))
        }
    }

    #[test]
    fn a_run_goes_on_past_broken_mods_and_its_summary_says_that_they_are_off() -> Result<(), Failure>
    {
        let mut city = City::new(&Scenario::parse("empty", b"")?, Default::default())?;
        let mods: [&(dyn Mod + Sync); _] =
            [&Broken("lost", "Nowhere"), &Broken("rash", "CitySystem"), &SharedExperience];
        let mut modding = Modding::start(&mut city, &mods.map(NamedMod::Bundled), true)?;
        city.step()?;
        modding.follow(&mut city)?;

        let lines = modding.finish(&mut city)?.to_string();
        assert!(lines.starts_with("mods: lost (off), rash (off), shared-experience\nhost: the server and the client agree"), "{lines}");
        Ok(())
    }
}
