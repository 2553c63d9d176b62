//! Keeping old change versions comparable, however often the 32-bit counter wraps (VER-4).
//!
//! A version looks new again once it is 2³¹ steps old. So at fixed points of the count, those that
//! are older than 2³⁰ steps are renumbered, close together and not far behind the present. They
//! keep their order, so every comparison gives what it gave before.
//!
//! ```text
//!   ... old versions ... | renumbered | ........ | ... left alone ... | now
//!                        ^ 2³⁰ + 2²⁸ back        ^ 2³⁰ back
//! ```

use super::store::Store;
use crate::raw::Version;

/// The steps between two renumberings.
const PERIOD: u32 = 1 << 29;
/// A version that is older than this is renumbered.
const OLD_AGE: u32 = 1 << 30;
/// Where the renumbered ones begin. They are under 2³¹ old when the next period ends, and lie
/// between two multiples of the period, so that none is [`Version::NEVER`].
const OLDEST_AGE: u32 = OLD_AGE + PERIOD / 2;

impl Version {
    /// Whether old versions are renumbered when the counter reaches this. It is 1 and not 0 that
    /// begins a period, because the counter steps over 0.
    #[inline(always)]
    pub(crate) fn begins_period(self) -> bool {
        self.get() % PERIOD == 1
    }

    /// The next version after this one that begins a period.
    pub(crate) fn next_period(self) -> Self {
        Self::new((self.get().wrapping_sub(1) & !(PERIOD - 1)).wrapping_add(PERIOD + 1))
    }

    /// The steps from `earlier` to this. `None` if this is a little before it, which happens only
    /// after the counter has been set back.
    pub(crate) fn steps_since(self, earlier: Self) -> Option<u32> {
        Some(self.get().wrapping_sub(earlier.get())).filter(|&steps| steps < PERIOD.wrapping_neg())
    }
}

/// What the old versions become. It follows from the chunks' versions alone, which are state.
pub(crate) struct Renumbering {
    now: Version,
    /// The ages of the chunks' old versions, each once, oldest first.
    ages: Vec<u32>,
}

impl Renumbering {
    fn old_age(&self, version: Version) -> Option<u32> {
        self.now.steps_since(version).filter(|&age| age > OLD_AGE && version != Version::NEVER)
    }

    /// An old version goes by how many of the chunks' versions are not newer than it.
    pub(crate) fn apply(&self, version: Version) -> Version {
        let Some(age) = self.old_age(version) else { return version };
        let rank = self.ages.partition_point(|&other| other >= age) as u32;
        Version::new(self.now.get().wrapping_sub(OLDEST_AGE).wrapping_add(rank))
    }
}

impl Store {
    /// Renumbers the chunks' old versions. The caller does the same to those that systems hold. No
    /// job may be running.
    pub(crate) fn renumber_old_versions(&mut self) -> Renumbering {
        let mut renumbering = Renumbering { now: self.now().change_version, ages: Vec::new() };
        let mut ages = Vec::new();
        for archetype in &self.archetypes {
            for &chunk in &archetype.chunks {
                let columns = archetype.types().filter_map(|index| self.table(index).column(chunk));
                let stamps = columns.map(|column| column.stamp());
                let stamps = stamps.chain([self.chunk(chunk).order]);
                ages.extend(stamps.filter_map(|stamp| renumbering.old_age(stamp.change_version)));
            }
        }
        ages.sort_unstable_by(|a, b| b.cmp(a));
        ages.dedup();
        renumbering.ages = ages;

        self.raw.rewrite_versions(|version| renumbering.apply(version));
        renumbering
    }
}
