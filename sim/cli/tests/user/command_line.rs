//! `ashlar run` on scenarios.

use std::fs;
use std::io;
use std::path::Path;

use serde_json::Value;

use crate::folder::{Folder, Outcome, assert_failed};
use crate::sample::{SAMPLE, edited};

/// The summary without its last line, which must be the state hash.
#[track_caller]
fn before_hash(summary: &str) -> &str {
    let (before, hash) = summary.rsplit_once("\nstate hash: ").unwrap();
    assert!(u128::from_str_radix(hash.strip_suffix('\n').unwrap(), 16).is_ok(), "{hash}");
    before
}

fn conformance_file(name: &str) -> String {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conformance/data");
    fs::read_to_string(data.join(name)).unwrap()
}

#[test]
fn a_conformance_scenario_gives_its_log_and_one_summary_at_any_worker_count() {
    let folder = Folder::with(&conformance_file("town.toml"));
    let alone = folder.succeed("run s.toml --events - --workers 0");
    assert_eq!(alone.stdout, conformance_file("town.events.jsonl"));
    assert_eq!(folder.succeed("run s.toml --events - --workers 3"), alone);
    assert_eq!(folder.succeed("run s.toml --events - --chaos 9"), alone);

    let count = |text| alone.stdout.matches(text).count();
    let (households, lost) = (count("\"household\""), count("null"));
    for row in [
        "Ran s.toml for 4112 frames with seed 42.".to_owned(),
        format!(" {households}  households spawned\n"),
        format!(" {}  came in through a connection\n", households - lost),
        format!(" {lost}  found no connection\n"),
        format!(" {}  weather events\n", count("\"weather\"")),
        format!(" {}  couple\n", count("\"couple\"")),
    ] {
        assert!(before_hash(&alone.stderr).contains(&row), "{} lacks {row}", alone.stderr);
    }
}

#[test]
fn a_log_file_is_replaced_and_the_summary_goes_to_standard_output() {
    let folder = Folder::with(SAMPLE);
    folder.write("log", &"old\n".repeat(10_000));
    let to_file = folder.succeed("run s.toml --events log");
    let to_pipe = folder.succeed("run s.toml --events -");
    assert_eq!(folder.read("log"), to_pipe.stdout);
    assert_eq!((to_file.stdout.as_str(), to_file.stderr.as_str()), (to_pipe.stderr.as_str(), ""));
    assert_eq!(folder.succeed("run s.toml"), to_file);
}

#[test]
fn flags_override_the_file() {
    let folder = Folder::with(SAMPLE);
    for (flag, old, new) in [
        ("--seed", "42", "18446744073709551615"),
        ("--seed", "42", "0"),
        ("--frames", "64", "17"),
        ("--frames", "64", "0"),
    ] {
        let flagged = folder.succeed(&format!("run s.toml --events - {flag} {new}"));
        assert_eq!(flagged, Folder::with(&edited(old, new)).succeed("run s.toml --events -"));
        assert_ne!(flagged.stdout, folder.succeed("run s.toml --events -").stdout);
    }
}

#[test]
fn without_a_file_the_built_in_town_runs() {
    let outcome = Folder::with("").succeed("run --frames 32768 --events -");
    assert!(before_hash(&outcome.stderr).starts_with("Ran the built-in town for 32768 frames"));
    assert!(outcome.stdout.contains(r#""event":"household""#));
    assert!(outcome.stdout.contains(r#""event":"weather""#));
}

#[test]
fn a_scenario_without_prefabs_has_no_events() {
    let (without_prefabs, _) = SAMPLE.split_once("[[household]]").unwrap();
    let outcome = Folder::with(without_prefabs).succeed("run s.toml --events -");
    assert_eq!(outcome.stdout, "");
    assert!(before_hash(&outcome.stderr).contains(" 0  households spawned"));
}

#[test]
fn names_stay_text_in_the_log_and_the_summary() {
    let written = r#""\"é\\🏠\u001b[2J\u0085\u2028\u202e\u007f\nstate hash: 0""#;
    let name = "\"é\\🏠\u{1b}[2J\u{85}\u{2028}\u{202e}\u{7f}\nstate hash: 0";
    let names = ["\"family\"", "\"north road\"", "\"fog\""];
    let scenario = names.iter().fold(SAMPLE.to_owned(), |text, old| text.replace(old, written));
    let Outcome { stdout: log, stderr: summary, .. } =
        Folder::with(&scenario).succeed("run s.toml --events -");

    for line in log.lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        assert_eq!(event["prefab"], name);
        assert!(event["event"] == "weather" || event["connection"] == name, "{line}");
    }
    let shown = r#""é\🏠\u{1b}[2J\u{85}\u{2028}\u{202e}\u{7f}\nstate hash: 0"#;
    assert_eq!(before_hash(&summary).matches(shown).count(), 3, "{summary}");
    for output in [log, summary] {
        assert!(output.contains('é'));
        assert!(!output.contains(['\u{1b}', '\u{85}', '\u{2028}', '\u{202e}', '\u{7f}']));
    }
}

#[test]
fn a_refused_run_exits_with_2_and_leaves_files_as_they_were() {
    let folder = Folder::with(SAMPLE);
    folder.write("bad.toml", &edited("weight = 30", "weight = -3"));
    folder.write("log", "earlier\n");
    for (arguments, message) in [
        ("bad.toml", "error: bad.toml:23: household.weight = -3: cannot be negative\n"),
        ("absent.toml", "error: absent.toml: cannot be read"),
        (".", "error: .: cannot be read"),
        ("s.toml --frames -1", "'-1' for '--frames <N>'"),
        ("s.toml --frames 4294967296", "'4294967296' for '--frames <N>'"),
        ("s.toml --seed x", "'x' for '--seed <N>'"),
        ("s.toml --workers 1025", "'1025' for '--workers <N>'"),
        ("s.toml --chaos -1", "'-1' for '--chaos <SEED>'"),
        ("s.toml --chaos 1 --workers 2", "cannot be used with"),
        ("s.toml --frame 1", "'--frames'"),
        ("s.toml s.toml", "unexpected argument"),
    ] {
        for log in ["log", "new"] {
            assert_failed(&folder.ashlar(&format!("run {arguments} --events {log}")), 2, message);
        }
        assert_eq!(folder.read("log"), "earlier\n", "{arguments}");
        assert!(!folder.0.path().join("new").exists(), "{arguments}");
    }
}

#[test]
fn the_log_cannot_overwrite_the_scenario() {
    let folder = Folder::with(SAMPLE);
    fs::hard_link(folder.0.path().join("s.toml"), folder.0.path().join("link")).unwrap();
    for log in ["s.toml", "./s.toml", "link"] {
        let outcome = folder.ashlar(&format!("run s.toml --events {log}"));
        assert_failed(&outcome, 2, "would overwrite the scenario");
        assert_eq!(folder.read("s.toml"), SAMPLE);
    }
}

#[test]
fn a_file_may_have_16_mib_and_no_more() {
    let full = format!("{SAMPLE}#{}", "x".repeat((16 << 20) - SAMPLE.len() - 1));
    assert_eq!(
        Folder::with(&full).succeed("run s.toml"),
        Folder::with(SAMPLE).succeed("run s.toml")
    );
    let outcome = Folder::with(&(full + "x")).ashlar("run s.toml");
    assert_failed(&outcome, 2, "s.toml: the file is larger than the limit of 16 MiB");
}

#[test]
fn help_lists_the_flags_and_no_command_is_bad_usage() {
    let folder = Folder::with("");
    let help = folder.succeed("run --help").stdout;
    for part in [
        "SCENARIO.toml",
        "--frames",
        "--seed",
        "--workers",
        "--chaos",
        "--events",
        "--report",
        "--trace",
        "Exit status",
    ] {
        assert!(help.contains(part), "{help} lacks {part}");
    }
    assert!(folder.succeed("--help").stdout.contains("run"));
    assert_failed(&folder.ashlar(""), 2, "Usage:");
}

#[test]
fn a_log_that_cannot_be_created_exits_with_1() {
    let outcome = Folder::with(SAMPLE).ashlar("run s.toml --events absent/log");
    assert_failed(&outcome, 1, "error: cannot write absent/log");
}

#[test]
fn a_closed_pipe_ends_the_run_without_a_message() {
    // The last would take hours if it did not stop.
    for arguments in ["run s.toml", "run s.toml --events - --frames 4294967295"] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        // A process that another test is starting can hold the reading end for a moment.
        while io::Write::write_all(&mut &writer, b"\n").is_ok() {}
        let outcome = Folder::with(SAMPLE).ashlar_into(writer, arguments);
        assert_eq!((outcome.status, outcome.stderr.as_str()), (1, ""), "{arguments}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_exits_with_1() {
    let folder = Folder::with(SAMPLE);
    for (arguments, message) in [
        ("run s.toml", "cannot write the summary"),
        ("run s.toml --events -", "cannot write the event log"),
        ("run s.toml --events /dev/full", "cannot write /dev/full"),
        ("--help", "cannot write the help"),
    ] {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        assert_failed(&folder.ashlar_into(full, arguments), 1, message);
    }
}
