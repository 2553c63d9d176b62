//! Loops with branches, over a world of six archetypes whose values differ from row to row.

use std::iter::zip;

use super::scramble;
use crate::contestants::Create;
use crate::data::{Armour, Health, Heat, Mood, Pos, Sprite, Vel};
use crate::harness::entry::Entry;
use crate::workloads::schedule::Parallel;

pub type Prop = (Pos, Sprite);
pub type Spark = (Pos, Vel, Heat);
pub type Critter = (Pos, Vel, Health, Mood);
pub type Tower = (Pos, Health, Armour, Heat, Sprite);
pub type Soldier = (Pos, Vel, Health, Armour, Mood, Sprite);
pub type Hero = (Pos, Vel, Health, Armour, Heat, Mood, Sprite);

pub trait Frames:
    Parallel
    + Create<Prop>
    + Create<Spark>
    + Create<Critter>
    + Create<Tower>
    + Create<Soldier>
    + Create<Hero>
{
    /// Each pass runs the systems of [`for_each_system`], with the results of running them in order.
    fn frames(self) -> Entry;
    fn frames_on_workers(self) -> Entry;

    /// Each pass runs [`trudge`].
    fn trudge(self) -> Entry;
}

pub fn on_one_thread<W: Frames>(count: usize) -> Entry {
    populated(W::new(), count).frames().per(count)
}

pub fn on_two_threads<W: Frames>(count: usize) -> Entry {
    populated(W::with_workers(), count).frames_on_workers().per(count)
}

pub fn optional<W: Frames>(count: usize) -> Entry {
    populated(W::new(), count).trudge().per(count)
}

fn populated<W: Frames>(mut world: W, count: usize) -> W {
    for index in 0..count {
        let roll = |salt: usize, limit: u32| scramble(8 * index + salt) % limit;
        let pos = Pos { x: roll(0, 200) as f32 - EDGE, y: roll(1, 200) as f32 - EDGE, z: 0.0 };
        let vel = Vel { x: roll(2, 16) as f32 * 0.25 - 1.9, y: roll(3, 16) as f32 * 0.25, z: 0.0 };
        let (health, armour) = (Health(roll(4, FULL_HEALTH)), Armour(roll(5, 4)));
        let (heat, mood, sprite) = (Heat(roll(6, 100) as f32), Mood(CALM), Sprite(roll(7, 8)));
        match index * 100 / count {
            0..10 => world.create((pos, sprite)),
            10..30 => world.create((pos, vel, heat)),
            30..55 => world.create((pos, vel, health, mood)),
            55..60 => world.create((pos, health, armour, heat, sprite)),
            60..90 => world.create((pos, vel, health, armour, mood, sprite)),
            _ => world.create((pos, vel, health, armour, heat, mood, sprite)),
        };
    }
    world
}

const EDGE: f32 = 100.0;
const FULL_HEALTH: u32 = 100;
const CALM: u32 = 0;
const ANGRY: u32 = 1;
const AFRAID: u32 = 2;

/// Calls `$system!(name, written: Type, read: Type, ..)` for each system of a frame, in order.
macro_rules! for_each_system {
    ($system:ident) => {
        $system!(travel, pos: Pos, vel: Vel);
        $system!(bounce, vel: Vel, pos: Pos);
        $system!(smoulder, heat: Heat, pos: Pos);
        $system!(burn, health: Health, heat: Heat, armour: Armour);
        $system!(recover, health: Health, mood: Mood);
        $system!(react, mood: Mood, health: Health, pos: Pos);
        $system!(animate, sprite: Sprite, mood: Mood, vel: Vel);
    };
}
pub(crate) use for_each_system;

/// Makes a module for each system, with its kernel for one row and for whole columns.
macro_rules! kernels {
    ($(fn $name:ident($out:ident: &mut $Out:ty, $($in:ident: &$In:ty),+) $body:block)*) => {$(
        pub mod $name {
            use super::*;

            #[inline]
            pub fn row($out: &mut $Out, $($in: &$In),+) $body

            #[cfg(feature = "peers")]
            #[inline]
            pub fn columns($out: &mut [$Out], $($in: &[$In]),+) {
                $(let $in = &$in[..$out.len()];)+
                for index in 0..$out.len() {
                    row(&mut $out[index], $(&$in[index]),+);
                }
            }

            /// To be called from inside a pool.
            #[cfg(feature = "peers")]
            pub fn columns_on_rayon($out: &mut [$Out], $($in: &[$In]),+) {
                use rayon::prelude::*;
                const BATCH: usize = 4096;
                let batches = $out.par_chunks_mut(BATCH).enumerate();
                batches.for_each(|(batch, $out)| columns($out, $(&$in[batch * BATCH..]),+));
            }
        }
    )*};
}

kernels! {
    fn travel(pos: &mut Pos, vel: &Vel) {
        crate::kernels::advance(pos, vel);
    }

    fn bounce(vel: &mut Vel, pos: &Pos) {
        if pos.x.abs() > EDGE && pos.x * vel.x > 0.0 {
            vel.x = -vel.x;
        }
        if pos.y.abs() > EDGE && pos.y * vel.y > 0.0 {
            vel.y = -vel.y;
        }
    }

    fn smoulder(heat: &mut Heat, pos: &Pos) {
        if pos.x * pos.x + pos.y * pos.y < 0.5 * EDGE * EDGE {
            heat.0 = (heat.0 + 3.0).min(100.0);
        } else if heat.0 > 1.0 {
            heat.0 *= 0.9;
        }
    }

    fn burn(health: &mut Health, heat: &Heat, armour: &Armour) {
        if heat.0 > 50.0 {
            health.0 = health.0.saturating_sub(6 - armour.0);
        }
    }

    fn recover(health: &mut Health, mood: &Mood) {
        if health.0 == 0 {
            health.0 = FULL_HEALTH;
        } else if mood.0 == ANGRY {
            health.0 = health.0.saturating_sub(3);
        } else if health.0 < FULL_HEALTH {
            health.0 += 1;
        }
    }

    fn react(mood: &mut Mood, health: &Health, pos: &Pos) {
        mood.0 = if health.0 < 25 {
            AFRAID
        } else if pos.x > pos.y {
            ANGRY
        } else {
            CALM
        };
    }

    fn animate(sprite: &mut Sprite, mood: &Mood, vel: &Vel) {
        let step = (sprite.0 + 1) % 8;
        sprite.0 = match mood.0 {
            AFRAID => 24 + step,
            ANGRY => 16 + step,
            _ if vel.x < 0.0 => 8 + step,
            _ => step,
        };
    }
}

/// Armour slows an entity, and heat lifts it.
#[inline]
pub fn trudge(pos: &mut Pos, vel: &Vel, armour: Option<&Armour>, heat: Option<&Heat>) {
    let pace = armour.map_or(1.0, |armour| 1.0 - 0.125 * armour.0 as f32);
    pos.x += vel.x * pace;
    pos.y += vel.y * pace;
    if let Some(heat) = heat {
        pos.z += heat.0 * 0.001;
    }
}

/// Each case has a loop of its own, with no test of an option in it.
#[cfg_attr(not(feature = "peers"), expect(dead_code))]
pub fn trudge_all(pos: &mut [Pos], vel: &[Vel], armour: Option<&[Armour]>, heat: Option<&[Heat]>) {
    let bodies = zip(pos, vel);
    match (armour, heat) {
        (None, None) => bodies.for_each(|(pos, vel)| trudge(pos, vel, None, None)),
        (Some(armour), None) => {
            zip(bodies, armour)
                .for_each(|((pos, vel), armour)| trudge(pos, vel, Some(armour), None));
        }
        (None, Some(heat)) => {
            zip(bodies, heat).for_each(|((pos, vel), heat)| trudge(pos, vel, None, Some(heat)));
        }
        (Some(armour), Some(heat)) => zip(bodies, zip(armour, heat))
            .for_each(|((pos, vel), (armour, heat))| trudge(pos, vel, Some(armour), Some(heat))),
    }
}
