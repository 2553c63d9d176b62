//! `ashlar run --report` and `--trace`, and the summary's line on speed.

use serde_json::Value;

use crate::folder::{Folder, assert_failed};
use crate::sample::SAMPLE;

impl Folder {
    /// The events of one category in a trace.
    pub fn traced(&self, file: &str, category: &str) -> Vec<Value> {
        let mut trace: Value = serde_json::from_str(&self.read(file)).unwrap();
        let Value::Array(events) = trace["traceEvents"].take() else { panic!("{trace}") };
        events.into_iter().filter(|event| event["cat"] == category).collect()
    }

    fn traced_frames(&self, file: &str) -> Vec<u64> {
        let number = |event: &Value| event["name"].as_str()?.strip_prefix("frame ")?.parse().ok();
        self.traced(file, "frame").iter().map(|event| number(event).unwrap()).collect()
    }
}

#[test]
fn the_line_before_the_hash_gives_the_speed() {
    let folder = Folder::with(SAMPLE);
    let speed = |arguments| {
        let summary = String::from_utf8(folder.command(arguments).output().unwrap().stdout);
        summary.unwrap().lines().nth_back(1).unwrap().to_owned()
    };
    folder.succeed("run s.toml --frames 70 --save city");
    let line = speed("run --load city --frames 71 --workers 2");
    assert!(line.starts_with("speed: ") && line.contains("s on 3 threads, "), "{line}");
    assert!(line.contains(" frames a second; the slowest was frame 70, with "), "{line}");
    assert!(speed("run s.toml --trace t").contains(" while recording, "));
    assert_eq!(speed("run s.toml --frames 0 --workers 0"), "speed: no frames on 1 thread");
}

#[test]
fn a_report_and_a_trace_change_no_result_under_any_schedule() {
    let folder = Folder::with("");
    let plain = folder.succeed("run --frames 600 --events -");
    for (schedule, workers) in
        [("--workers 0", 0), ("--workers 1", 1), ("--workers 9", 9), ("--chaos 4", 0)]
    {
        let arguments = format!("run --frames 600 --events - {schedule}");
        assert_eq!(folder.succeed(&format!("{arguments} --report r --trace t")), plain);

        let page = folder.read("r");
        assert_eq!(page.matches("<figure class='chart'>").count(), 9);
        assert!(["0", "256", "512"].iter().any(|turn| page.contains(&format!("Frame {turn} is"))));
        for part in ["<td>HouseholdSpawnJob</td>", "<td>CensusSystem</td>", "Citizen, "] {
            assert!(page.contains(part), "the page lacks {part}");
        }
        assert!(page.contains(plain.stderr.lines().last().unwrap()) && !page.contains("NaN"));

        assert_eq!(folder.traced_frames("t"), Vec::from_iter((0..600).step_by(16)));
        assert_eq!(folder.traced("t", "__metadata").len(), workers + 1);
        let jobs = folder.traced("t", "job");
        let has_run = |job: &Value| jobs.iter().any(|stretch| stretch["args"] == job["args"]);
        assert!(folder.traced("t", "schedule").iter().all(has_run));
        assert!(!folder.traced("t", "dependency").is_empty());
    }
}

#[test]
fn both_work_from_a_save_and_without_frames_or_jobs() {
    let folder = Folder::with(SAMPLE);
    folder.succeed("run s.toml --frames 250 --save city");
    for (arguments, frames, words) in [
        ("s.toml --frames 0", &[][..], "No frame of this run scheduled a job"),
        ("--load city --frames 253", &[], "No frame of this run had a job"),
        ("--load city --frames 280", &[256, 272], "Frame 256 is"),
    ] {
        folder.succeed(&format!("run {arguments} --report r --trace t"));
        assert_eq!(folder.traced_frames("t"), frames);
        let page = folder.read("r");
        assert!(page.contains(words) && page.ends_with("</html>\n"), "{arguments}");
    }
}

#[test]
fn a_trace_has_the_chosen_frames() {
    let folder = Folder::with(SAMPLE);
    for (range, frames) in [("16..48", &[16, 32][..]), ("..1", &[0]), ("33..", &[48])] {
        for report in ["", "--report r"] {
            folder.succeed(&format!("run s.toml --trace t --trace-frames {range} {report}"));
            assert_eq!(folder.traced_frames("t"), frames, "{range}");
        }
    }
}

#[test]
fn a_full_trace_says_where_it_ends() {
    let folder = Folder::with(SAMPLE);
    let note = folder.succeed("run s.toml --frames 110000 --workers 0 --trace t").stderr;
    let trace = folder.read("t");
    let (_, last) = trace.rsplit_once(r#""name":"frame "#).unwrap();
    let next = last.split('"').next().unwrap().parse::<u64>().unwrap() + 16;
    assert!(note.ends_with(&format!("add --trace-frames {next}..\n")), "{note}");
    assert!(trace.ends_with("]}\n") && trace.len() < 50_000_000);
}

#[test]
fn a_refused_run_leaves_every_file_as_it_was() {
    let folder = Folder::with(SAMPLE);
    folder.succeed("run s.toml --save city");
    folder.write("old", "earlier");
    let contents = || Vec::from_iter(folder.names().iter().map(|name| folder.bytes(name)));
    let before = contents();
    for (flag, other) in [("--report", "--trace"), ("--trace", "--report")] {
        for (arguments, status, message) in [
            (format!("s.toml {flag} ./s.toml {other} old"), 2, "would overwrite the scenario"),
            (format!("--load city {flag} city"), 2, "would overwrite the save"),
            (format!("--save new {flag} new"), 2, "would overwrite the save"),
            (format!("--events old {flag} old"), 2, "would overwrite the event log"),
            (format!("{flag} new {other} ./new"), 2, "would overwrite the report"),
            (format!("{flag} -"), 2, "not to standard output"),
            (format!("absent.toml {flag} old"), 2, "cannot be read"),
            (format!("--events old {flag} absent/file {other} new"), 1, "cannot write absent/file"),
            (format!("--events old {flag} ."), 1, "not a regular file"),
        ] {
            assert_failed(&folder.ashlar(&format!("run {arguments}")), status, message);
        }
    }
    for (arguments, message) in [
        ("--trace-frames 1..2", "--trace <FILE.json>"),
        ("--trace old --trace-frames 7", "write it as A..B"),
        ("--trace old --trace-frames 1..x", "`x` is no frame"),
        ("--trace old --trace-frames 9..3", "none of the run's frames, which are 0..64"),
        ("--trace old --trace-frames 64..", "none of the run's frames"),
    ] {
        assert_failed(&folder.ashlar(&format!("run s.toml {arguments}")), 2, message);
    }
    assert_eq!(contents(), before);
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_even_if_it_leads_to_no_file_yet() {
    let folder = Folder::with(SAMPLE);
    std::os::unix::fs::symlink("page", folder.0.path().join("link")).unwrap();
    let outcome = folder.ashlar("run s.toml --save page --report link");
    assert_failed(&outcome, 2, "would overwrite the save");
    folder.succeed("run s.toml --report link");
    assert!(folder.read("page").starts_with("<!doctype html>"));
}

#[test]
#[cfg(unix)]
fn f11_each_output_refuses_a_read_only_file_before_the_run_and_keeps_any_others_permissions() {
    use std::os::unix::fs::PermissionsExt;

    for flag in ["--save", "--report", "--trace", "--events"] {
        let folder = Folder::with(SAMPLE);
        let path = folder.0.path().join("old");
        let set_mode = |mode| std::fs::set_permissions(&path, PermissionsExt::from_mode(mode));
        folder.write("old", "earlier");
        set_mode(0o444).unwrap();
        let outcome = folder.ashlar(&format!("run s.toml {flag} old"));
        assert_failed(&outcome, 1, "cannot write old: it is read-only");
        assert_eq!((folder.read("old").as_str(), folder.names().len()), ("earlier", 2));

        set_mode(0o640).unwrap();
        folder.succeed(&format!("run s.toml {flag} old"));
        assert_ne!(folder.bytes("old"), b"earlier");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

/// A limit on the size of files stands in for a full disk.
#[test]
#[cfg(unix)]
fn a_write_that_fails_leaves_the_old_file_and_loses_no_other_output() {
    let folder = Folder::with(SAMPLE);
    folder.write("r", "earlier");
    let script =
        "trap '' XFSZ; ulimit -f 8; exec \"$0\" run s.toml --frames 0 --report r --trace t";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_ashlar")]).current_dir(&folder.0);
    let outcome = crate::folder::Outcome::from(shell.output().unwrap());
    assert_eq!((outcome.status, folder.read("r").as_str()), (1, "earlier"));
    assert!(outcome.stderr.contains("cannot write r") && outcome.stdout.contains("state hash"));
    assert!(folder.traced_frames("t").is_empty());
    assert_eq!(folder.names(), ["r", "s.toml", "t"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_log_that_fails_loses_no_other_output() {
    let folder = Folder::with(SAMPLE);
    // The log fails at its last flush, and long before it.
    for frames in [64, 4000] {
        let whole = folder.succeed(&format!("run s.toml --frames {frames} --save whole"));
        let outcome =
            folder.ashlar(&format!("run s.toml --frames {frames} --events /dev/full --save city"));
        assert_eq!((outcome.status, outcome.stdout), (1, whole.stdout));
        assert_eq!(outcome.stderr.matches("cannot write /dev/full").count(), 1);
        assert_eq!(folder.bytes("city"), folder.bytes("whole"));
    }
}
