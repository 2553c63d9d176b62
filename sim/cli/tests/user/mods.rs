//! `ashlar list`, and `ashlar run` with `--mod` and `--host`.

use crate::folder::{Folder, assert_failed};

const VILLAGE: &str = include_str!("../../../tests/city/village.toml");
const ALL: &str = "--mod shared-experience --mod storm-shelter --mod personal-safes";

/// The number before `what` in a summary.
fn figure(summary: &str, what: &str) -> u64 {
    let line = summary.lines().find(|line| line.contains(what)).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn the_list_has_mods_systems_queries_components_and_fields() {
    let list = Folder::with("").succeed("list").stdout;
    let words = Vec::from_iter(list.split_whitespace()).join(" ");
    for part in [
        "storm-shelter No weather",
        "RepairSystem damaged DamageSystem",
        "DeletionSystem deleted households TurnBarrier",
        "ConsumptionSystem consumers SupplySystem districts, working plants CensusSystem",
        "UnlockSystem waiting HouseholdSpawnSystem",
        "WeatherHazardSystem phenomena EndFrameBarrier",
        "city::Citizen replicated age: Child | Student | Adult | Elder education: u8",
        "city::Meter buffer building: Entity",
        "Attributes: experience,",
    ] {
        assert!(words.contains(part), "{list} lacks {part}");
    }
}

#[test]
fn each_mod_shows_in_the_summary() {
    let folder = Folder::with(VILLAGE);
    let plain = folder.succeed("run s.toml --frames 5000").stdout;
    assert!(!plain.contains("mods:") && !plain.contains("host:"));
    for (name, what, rises) in [
        ("shared-experience", "experience", true),
        ("storm-shelter", "buildings hit", false),
        ("personal-safes", "in safes", true),
    ] {
        let outcome =
            folder.succeed(&format!("run s.toml --frames 5000 --mod {name} --mod {name}"));
        assert!(outcome.stdout.contains(&format!("\nmods: {name}\n")) && outcome.stderr.is_empty());
        let [before, after] = [&plain, &outcome.stdout].map(|summary| figure(summary, what));
        assert!(before != after && (after > before) == rises, "{name}: {before} {after}");
    }
}

#[test]
fn a_host_agrees_with_its_client_and_ends_as_a_dedicated_server_also_from_a_save() {
    let folder = Folder::with(VILLAGE);
    let dedicated = folder.succeed(&format!("run s.toml --frames 4500 --workers 0 {ALL}")).stdout;
    folder.succeed(&format!("run s.toml --frames 2049 --host --save half {ALL}"));
    for source in ["s.toml", "--load half"] {
        let hosted =
            folder.succeed(&format!("run {source} --frames 4500 --workers 2 --host {ALL}")).stdout;
        let (_, bytes) = hosted.split_once("\nhost: the server and the client agree; ").unwrap();
        assert!(figure(bytes, "bytes were sent") > 10_000);
        assert_eq!(hosted.lines().last(), dedicated.lines().last());
    }
}

#[test]
fn an_unknown_mod_is_refused_with_the_nearest_before_any_file_is_touched() {
    let folder = Folder::with(VILLAGE);
    folder.write("log", "old");
    let outcome = folder.ashlar("run s.toml --events log --mod storm_shelter");
    assert_failed(&outcome, 2, "there is no mod `storm_shelter`; the nearest: `storm-shelter`");
    assert_eq!(folder.read("log"), "old");
}

#[test]
fn f6_a_load_needs_the_saves_mods_or_to_be_told_to_leave_them_out() {
    let folder = Folder::with(VILLAGE);
    folder.succeed("run s.toml --frames 20 --mod storm-shelter --save half");
    for (flags, message) in [
        ("", "--without-mod storm-shelter"),
        ("--mod personal-safes", "--without-mod storm-shelter"),
        ("--mod storm-shelter --without-mod storm-shelter", "given to both"),
        ("--without-mod storm-shleter", "the nearest: `storm-shelter`"),
    ] {
        assert_failed(&folder.ashlar(&format!("run --load half --frames 30 {flags}")), 2, message);
    }
    let without = folder.succeed("run --load half --frames 30 --without-mod storm-shelter");
    assert!(!without.stdout.contains("mods:"));
}
