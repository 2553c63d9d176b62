//! How frames make up game time.

/// The city's own systems update once in a turn, on frames that are multiples of this.
pub const FRAMES_PER_TURN: u32 = 256;

/// A day is about 73 minutes at 60 frames a second.
pub const FRAMES_PER_DAY: u32 = 262_144;

/// As in the game, each of a year's twelve months lasts one day.
pub const FRAMES_PER_YEAR: u32 = 12 * FRAMES_PER_DAY;

/// Inside `impl System`: the system updates on the frames that are multiples of `$interval`.
macro_rules! updates_every {
    ($interval:expr) => {
        fn update_interval(&self, _: ashlar_ecs::GroupId) -> u32 {
            $interval
        }

        fn update_offset(&self, _: ashlar_ecs::GroupId) -> Option<u32> {
            Some(0)
        }
    };
}
pub(crate) use updates_every;
