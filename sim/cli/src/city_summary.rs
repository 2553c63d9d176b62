//! The part of the summary that says what became of the city.

use std::fmt;

use ashlar_sim::calendar::FRAMES_PER_TURN;
use ashlar_sim::components::{Chronicle, Utility};
use ashlar_sim::{Fortunes, Statistics};

pub struct CitySummary {
    pub at_start: Statistics,
    pub at_end: Statistics,
    pub fortunes: Fortunes,
}

impl fmt::Display for CitySummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Statistics { population, census, household_demand, grid, .. } = self.at_end;
        let in_this_run = |total: &dyn Fn(&Chronicle) -> u64| {
            total(&self.at_end.chronicle).saturating_sub(total(&self.at_start.chronicle))
        };
        writeln!(f, "{:>9}  buildings hit", in_this_run(&|all| all.buildings_hit))?;
        writeln!(f, "{:>9}  households displaced", in_this_run(&|all| all.displaced))?;
        writeln!(f, "{:>9}  left for want of a home", in_this_run(&|all| all.gave_up))?;
        writeln!(f, "{:>9}  moved away", in_this_run(&|all| all.moved_away))?;
        for (utility, name) in UTILITIES {
            let turns = in_this_run(&|all| all.turns_short[utility as usize]);
            let frames = turns.saturating_mul(FRAMES_PER_TURN.into());
            writeln!(f, "{frames:>9}  frames with a shortage of {name}")?;
        }

        writeln!(f, "\nAt the end:\n")?;
        let at_start = self.at_start.census.population();
        writeln!(f, "{:>9}  citizens, from {at_start}", census.population())?;
        writeln!(f, "{:>13}  unemployed", census.unemployed)?;
        let Fortunes { experience, promoted, loose_coins, stored_coins, .. } = self.fortunes;
        writeln!(f, "{promoted:>13}  past level 1")?;
        if i64::from(population) != i64::from(census.population()) {
            writeln!(f, "{population:>9}  is the pinned population")?;
        }
        writeln!(f, "{:>9}  households", census.households)?;
        writeln!(f, "{:>13}  homeless", census.homeless)?;
        writeln!(f, "{experience:>9}  experience")?;
        writeln!(f, "{loose_coins:>9}  coins lying loose")?;
        writeln!(f, "{stored_coins:>9}  coins in safes")?;
        let sum = |counts: &[u32]| counts.iter().copied().map(u64::from).sum::<u64>();
        writeln!(f, "{:>9}  free homes", sum(&census.free_homes))?;
        writeln!(f, "{:>9}  free workplaces", census.free_workplaces)?;
        writeln!(f, "{:>9}  free study places", sum(&census.free_study_places))?;
        writeln!(f, "{household_demand:>9}  demand for homes")?;
        for (utility, name) in UTILITIES {
            let (demand, supply) = (grid.demand[utility as usize], grid.supply[utility as usize]);
            let delivered = grid.delivered(utility);
            writeln!(
                f,
                "{delivered:>9}  {name} delivered; the demand is {demand} and the supply {supply}"
            )?;
        }
        Ok(())
    }
}

const UTILITIES: [(Utility, &str); 2] =
    [(Utility::Electricity, "electricity"), (Utility::Water, "water")];
