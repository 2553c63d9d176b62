//! `ashlar run --mod ./lib.so`. These tests need `cc`.

use std::process::Command;

use crate::folder::{Folder, assert_failed};

const VILLAGE: &str = include_str!("../../../tests/city/village.toml");
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The village, and the example mod as `mod.so`, with `old` replaced by `new` in its source.
fn village_with_mod(old: &str, new: &str) -> Folder {
    let folder = Folder::with(VILLAGE);
    let source = std::fs::read_to_string(format!("{ROOT}/examples/c/night_school.c")).unwrap();
    assert!(source.contains(old));
    folder.write("mod.c", &source.replace(old, new));
    let compiled = Command::new("cc")
        .args(["-shared", "-fPIC", &format!("-I{ROOT}/ecs-core/capi/include")])
        .args(["mod.c", "-o", "mod.so"])
        .current_dir(folder.command("").get_current_dir().unwrap())
        .status();
    assert!(compiled.unwrap().success());
    folder
}

fn hash(summary: &str) -> &str {
    summary.lines().last().unwrap()
}

#[test]
fn the_example_changes_the_city_alike_on_any_threads_and_with_a_client() {
    let folder = village_with_mod("", "");
    let plain = folder.succeed("run s.toml --frames 2000").stdout;
    let alone = folder.succeed("run s.toml --frames 2000 --workers 0 --mod ./mod.so");
    assert!(alone.stdout.contains("\nmods: night-school\n") && alone.stderr.is_empty());
    assert_ne!(hash(&alone.stdout), hash(&plain));

    let hosted = folder.succeed("run s.toml --frames 2000 --workers 2 --host --mod mod.so").stdout;
    assert!(hosted.contains("the server and the client agree"));
    assert_eq!(hash(&hosted), hash(&alone.stdout));
    assert_failed(
        &folder.ashlar("run s.toml --mod ./mod.so --save mod.so"),
        2,
        "would overwrite a mod",
    );
}

#[test]
fn a_file_that_is_no_usable_mod_is_refused_before_the_run() {
    for (old, new, problem) in [
        ("return ASHLAR_API_VERSION", "return 99", "was built for version 99 of ashlar.h"),
        ("ashlar_mod_init", "start", "does not export `ashlar_mod_init`"),
        ("ashlar_mod_api_version", "version", "does not export `ashlar_mod_api_version`"),
        ("\"night-school\"", "NULL", "gives no name"),
    ] {
        assert_failed(&village_with_mod(old, new).ashlar("run s.toml --mod ./mod.so"), 2, problem);
    }
    for file in ["./s.toml", "missing.so"] {
        let outcome = Folder::with(VILLAGE).ashlar(&format!("run s.toml --mod {file}"));
        assert_failed(&outcome, 2, &format!("cannot load {file}"));
    }
}

#[test]
fn f6_a_mod_that_calls_the_engine_directly_is_refused_before_the_run() {
    let folder =
        village_with_mod("bool is_server = false;", "bool is_server = ashlar_last_error();");
    assert_failed(&folder.ashlar("run s.toml --mod ./mod.so"), 2, "uses `ashlar_last_error`");
}

#[test]
fn f6_two_different_mods_of_one_name_are_refused() {
    let folder = village_with_mod("", "");
    folder.write_bytes("copy.so", &folder.bytes("mod.so"));
    folder.succeed("run s.toml --frames 1 --mod mod.so --mod copy.so");
    for (old, new, first, message) in [
        ("EDUCATION = 4", "EDUCATION = 3", "mod.so", "mod.so and other.so are both named"),
        ("\"night-school\"", "\"storm-shelter\"", "storm-shelter", "the bundled mod and other.so"),
    ] {
        folder.write_bytes("other.so", &village_with_mod(old, new).bytes("mod.so"));
        assert_failed(
            &folder.ashlar(&format!("run s.toml --mod {first} --mod other.so")),
            2,
            message,
        );
    }
}

#[test]
fn a_mod_that_fails_is_turned_off_and_the_city_goes_on_as_without_it() {
    let plain = Folder::with(VILLAGE).succeed("run s.toml --frames 2000").stdout;
    for (old, new, problem) in [
        ("\"education\"", "\"educaton\"", "the nearest: `education`"),
        (
            "bool is_server = false;",
            "bool is_server; return school->api->fail(\"on strike\");",
            "on strike",
        ),
    ] {
        let outcome = village_with_mod(old, new).succeed("run s.toml --frames 2000 --mod ./mod.so");
        assert!(outcome.stderr.contains(problem), "{}", outcome.stderr);
        assert!(outcome.stdout.contains("mods: night-school (off)"));
        assert_eq!(hash(&outcome.stdout), hash(&plain));
    }
}
