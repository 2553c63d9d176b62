//! Keeps the allocator from favouring a contestant, and reads the resident size.
//!
//! Left alone, glibc moves its thresholds for mapping and trimming whenever a large block is freed.
//! Whether a new world pays for page faults would then depend on who ran before it.

use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    /// Freed memory stays in the process, as in a program that has run for a while.
    Reuse,
    /// Freed memory goes back to the system, so a new world faults in every page that it touches.
    Cold,
}

static IS_COLD: AtomicBool = AtomicBool::new(false);

pub fn set_policy(policy: Policy) {
    IS_COLD.store(policy == Policy::Cold, Ordering::Relaxed);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        let settings: &[_] = match policy {
            Policy::Reuse => &[(libc::M_MMAP_MAX, 0), (libc::M_TRIM_THRESHOLD, -1)],
            // This is the initial value. Setting it stops it from moving.
            Policy::Cold => &[(libc::M_MMAP_THRESHOLD, 128 << 10)],
        };
        for &(parameter, value) in settings {
            // SAFETY: these parameters only tune the allocator.
            unsafe { libc::mallopt(parameter, value) };
        }
    }
}

pub fn before_fresh_pass() {
    if IS_COLD.load(Ordering::Relaxed) {
        release_freed();
    }
}

/// Gives the pages of freed blocks back to the system.
pub fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches no block that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}

pub const CAN_READ_RESIDENT_SIZE: bool = cfg!(target_os = "linux");

pub fn resident_bytes() -> f64 {
    let sizes = std::fs::read_to_string("/proc/self/statm").expect("Linux has this file");
    let pages = sizes.split(' ').nth(1).and_then(|pages| pages.parse::<f64>().ok());
    pages.expect("the second field counts resident pages") * page_size()
}

#[cfg(unix)]
fn page_size() -> f64 {
    // SAFETY: it only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as f64 }
}

#[cfg(not(unix))]
fn page_size() -> f64 {
    4096.0
}
