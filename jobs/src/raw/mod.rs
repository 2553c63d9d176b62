//! All of the crate's `unsafe` code, behind a safe interface.
//!
//! Memory safety rests on this folder, on the standard library, `smallvec` and `crossbeam-utils`,
//! and on each `unsafe impl` of the [`ticket`] traits in other crates. The argument has four steps:
//!
//! | module | guarantee |
//! | --- | --- |
//! | [`safety`], [`claims`] | a job is accepted only if it depends on every uncompleted job that it conflicts with, and a guard only if there is none |
//! | [`job`] | a job starts once, after its dependencies have finished; each batch runs once; no two threads have one lane |
//! | [`launch`] | tickets go through their protocol in order |
//! | [`container`] | a view reaches only what its ticket claimed |
//!
//! They stand on [`sync`], [`cell`], [`ref_count`] and [`memory`], which import nothing from outside.
//! Nor does [`vectors`], which runs a loop only with instructions that the processor has.
//!
//! Nothing outside the folder is trusted. The queues, the waiting, the chaos mode and the recorder
//! only choose which job to try next, and a mistake there is at worst a hang, a leak, a panic or an
//! abort. Code here stores their values (a job's name and pool, a panic's payload) and calls them,
//! but never relies on what they return, nor on their not panicking.

mod access;
mod cell;
pub(crate) mod claims;
mod compound;
pub(crate) mod container;
pub(crate) mod job;
pub(crate) mod launch;
pub(crate) mod memory;
mod ref_count;
pub(crate) mod safety;
#[doc(hidden)]
pub mod sync;
pub(crate) mod ticket;
pub(crate) mod vectors;
mod wrapper;

pub use access::Access;
pub use compound::Views;
