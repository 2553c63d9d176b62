//! What a run prints at its end. Only its line on speed depends on the workers and the machine.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use ashlar_ecs::StateHash;
use ashlar_sim::scenario::printable;
use ashlar_sim::{Event, EventKind};

use crate::city_summary::CitySummary;
use crate::modding;
use crate::speed::Speed;

const MOST_ROWS: usize = 8;

#[derive(Default)]
pub struct Tally {
    households: Counts,
    connections: Counts,
    without_connection: u64,
    weather: Counts,
}

impl Tally {
    pub fn count(&mut self, event: &Event) {
        match event.kind {
            EventKind::Household { prefab, connection, .. } => {
                self.households.add(prefab);
                match connection {
                    Some(connection) => self.connections.add(connection),
                    None => self.without_connection += 1,
                }
            }
            EventKind::Weather { prefab, .. } => self.weather.add(prefab),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Counts(BTreeMap<String, u64>);

impl Counts {
    fn add(&mut self, name: &str) {
        match self.0.get_mut(name) {
            Some(count) => *count += 1,
            None => _ = self.0.insert(name.to_owned(), 1),
        }
    }

    /// The total, and under it the commonest names.
    fn write(&self, f: &mut fmt::Formatter<'_>, heading: &str) -> fmt::Result {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by_key(|&(_, count)| Reverse(count));
        writeln!(f, "{:>9}  {heading}", self.0.values().sum::<u64>())?;
        let (commonest, others) = rows.split_at(rows.len().min(MOST_ROWS));
        for (name, count) in commonest {
            writeln!(f, "{count:>13}  {}", printable(name))?;
        }
        if !others.is_empty() {
            let count: u64 = others.iter().map(|&(_, count)| count).sum();
            writeln!(f, "{count:>13}  ({} more)", others.len())?;
        }
        Ok(())
    }
}

pub struct Summary<'a> {
    pub title: Cow<'a, str>,
    pub frames: Range<u64>,
    pub is_interrupted: bool,
    pub seed: u64,
    pub tally: &'a Tally,
    pub city: CitySummary,
    pub modding: modding::Outcome,
    pub entities: usize,
    pub speed: Speed,
    pub state_hash: StateHash,
}

impl Summary<'_> {
    pub fn heading(&self) -> String {
        let (title, count) = (printable(&self.title), self.frames.end - self.frames.start);
        let unit = if count == 1 { "frame" } else { "frames" };
        let start = match self.frames.start {
            0 => String::new(),
            start => format!(" from frame {start}"),
        };
        let end = match self.is_interrupted {
            true => format!(" It was interrupted before frame {}.", self.frames.end),
            false => String::new(),
        };
        format!("Ran {title}{start} for {count} {unit} with seed {}.{end}", self.seed)
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.heading())?;
        self.tally.households.write(f, "households spawned")?;
        self.tally.connections.write(f, "came in through a connection")?;
        writeln!(f, "{:>9}  found no connection", self.tally.without_connection)?;
        self.tally.weather.write(f, "weather events")?;
        write!(f, "{}", self.city)?;
        writeln!(f, "{:>9}  entities in the world\n", self.entities)?;
        write!(f, "{}", self.modding)?;
        writeln!(f, "speed: {}", self.speed)?;
        writeln!(f, "state hash: {}", self.state_hash)
    }
}
