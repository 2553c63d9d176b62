//! The arithmetic, for one entity and for whole columns. Every contestant runs this same code.

use std::iter::zip;

use crate::data::{Armour, Counter, Force, Health, Heat, Mass, Matrix, Pos, Rotation, Vel};

#[inline]
pub fn advance(pos: &mut Pos, vel: &Vel) {
    pos.x += vel.x;
    pos.y += vel.y;
    pos.z += vel.z;
}

#[inline]
pub fn accelerate(pos: &mut Pos, vel: &mut Vel, force: &Force, mass: &Mass) {
    vel.x += force.x * mass.0;
    vel.y += force.y * mass.0;
    vel.z += force.z * mass.0;
    advance(pos, vel);
}

#[inline]
pub fn drive(
    pos: &mut Pos,
    vel: &Vel,
    heat: &mut Heat,
    mass: &Mass,
    health: &mut Health,
    armour: &Armour,
) {
    advance(pos, vel);
    heat.0 += mass.0;
    health.0 = health.0.wrapping_add(armour.0);
}

#[inline]
pub fn warm(heat: &mut Heat) {
    heat.0 += 0.5;
}

#[inline]
pub fn bend(matrix: &mut Matrix, rotation: &Rotation) {
    for row in &mut matrix.0 {
        row.iter_mut().zip(rotation.0).for_each(|(cell, step)| *cell += step);
    }
}

#[inline]
pub fn advance_all(pos: &mut [Pos], vel: &[Vel]) {
    zip(pos, vel).for_each(|(pos, vel)| advance(pos, vel));
}

// The rest run once a pass. Out of line, each is compiled once, and is the same for every caller.

#[inline(never)]
pub fn accelerate_all(pos: &mut [Pos], vel: &mut [Vel], force: &[Force], mass: &[Mass]) {
    for ((pos, vel), (force, mass)) in zip(zip(pos, vel), zip(force, mass)) {
        accelerate(pos, vel, force, mass);
    }
}

#[inline(never)]
pub fn drive_all(
    pos: &mut [Pos],
    vel: &[Vel],
    heat: &mut [Heat],
    mass: &[Mass],
    health: &mut [Health],
    armour: &[Armour],
) {
    let rows = zip(zip(zip(pos, vel), zip(heat, mass)), zip(health, armour));
    for (((pos, vel), (heat, mass)), (health, armour)) in rows {
        drive(pos, vel, heat, mass, health, armour);
    }
}

#[inline(never)]
pub fn warm_all(heat: &mut [Heat]) {
    heat.iter_mut().for_each(warm);
}

#[inline(never)]
pub fn bend_all(matrix: &mut [Matrix], rotation: &[Rotation]) {
    zip(matrix, rotation).for_each(|(matrix, rotation)| bend(matrix, rotation));
}

/// An integer, since the latency of adding up floats would hide the cost of finding them.
#[inline]
pub fn read(pos: &Pos) -> u64 {
    u64::from(pos.x.to_bits())
}

#[inline]
pub fn nudge(pos: &mut Pos) {
    pos.x += 1.0;
}

/// The result depends on the order of the links, so a chain that runs out of order shows.
#[inline]
pub fn count<const CHAIN: usize>(counter: &mut Counter<CHAIN>, link: u32) {
    counter.0 = counter.0.wrapping_mul(31).wrapping_add(link);
}

/// About 400 ns of steps that each need the last. It is not inlined, so nobody can vectorize it.
#[inline(never)]
pub fn ponder(health: &mut Health) {
    for _ in 0..220 {
        health.0 = (health.0 ^ (health.0 >> 15)).wrapping_mul(0x2c1b_3c6d).wrapping_add(1);
    }
}
