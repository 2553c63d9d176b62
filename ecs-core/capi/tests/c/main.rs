//! Compiles each C file of this folder, links it to the library, and runs it.
//!
//! `CC` names the compiler, and `CFLAGS` may add a sanitizer.

#![cfg(unix)]

mod libraries;

use std::env;
use std::path::Path;
use std::process::Command;

fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
}

fn run(name: &str) {
    let this_test = env::current_exe().unwrap();
    let libraries = this_test.parent().unwrap().display();
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("c-{name}"));
    succeed(
        Command::new(env::var("CC").as_deref().unwrap_or("cc"))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Iinclude", "-pthread"])
            .args(env::var("CFLAGS").unwrap_or_default().split_whitespace())
            .args([format!("tests/c/{name}.c"), format!("-L{libraries}")])
            .args([&format!("-Wl,-rpath,{libraries}"), "-lashlar_capi", "-o"])
            .arg(&program),
    );
    // Cargo's own search path may have an older build of the library.
    succeed(Command::new(program).env_remove("LD_LIBRARY_PATH"));
}

#[test]
fn entities_buffers_queries_and_saves_work() {
    run("storage");
}

#[test]
fn jobs_commands_systems_and_the_hosts_threads_work() {
    run("jobs");
}

#[test]
fn misuse_gives_a_status_and_a_message_and_changes_nothing() {
    run("misuse");
}

#[test]
fn a_callback_may_end_a_handle_in_use_and_results_may_overlap_arguments() {
    run("reentry");
}
