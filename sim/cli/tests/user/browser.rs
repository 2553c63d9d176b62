//! The report in headless Chromium: `chromium` on the path, or the program that `CHROMIUM` names.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::folder::Folder;

const HOSTILE_NAME: &str = "<script>alert(1);<img src=x onerror=alert(2)>\"'&amp;<!--.toml";

/// What `probe.js` finds in a window of this width, and the console's messages.
fn open(folder: &Folder, page: &str, width: u32) -> (Value, Vec<String>) {
    folder.write("probed.html", &format!("{page}<script>{}</script>", include_str!("probe.js")));
    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--enable-logging=stderr", "--dump-dom", &format!("--window-size={width},900")])
        .arg(format!("--user-data-dir={}/profile-{width}", folder.0.path().display()));
    // Chromium's sandbox refuses to start as root.
    if folder.0.path().metadata().unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    let output = chromium.arg(folder.0.path().join("probed.html")).output().expect("Chromium");
    let [dom, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let findings = dom.split("FINDINGS").nth(1).expect(&log);
    let findings = findings.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    let console = log.lines().filter(|line| line.contains(":CONSOLE")).map(str::to_owned);
    (serde_json::from_str(&findings).expect(&log), console.collect())
}

#[test]
#[ignore = "it needs Chromium"]
fn the_report_renders_offline_in_a_wide_and_a_narrow_window() {
    let folder = Folder::with("");
    folder.write(HOSTILE_NAME, include_str!("../../../scenarios/town.toml"));
    let mut run = folder.command("run --frames 2000 --workers 2 --report page");
    assert!(run.arg(HOSTILE_NAME).output().unwrap().status.success());

    for width in [1400, 500] {
        let (found, console) = open(&folder, &folder.read("page"), width);
        // The page's policy would refuse a request, and that too comes to the console.
        assert!(console.is_empty(), "{console:#?}");
        let lanes = ["main: systems", "main: jobs", "worker 0: jobs", "worker 1: jobs"];
        for (key, expected) in [
            ("heading", json!(format!("Ashlar: {HOSTILE_NAME}"))),
            ("scripts", json!(2)),
            ("requests", json!(0)),
            ("references", json!(0)),
            ("overflow", json!(0)),
            ("charts", json!(9)),
            ("lanes", json!(lanes)),
            ("legibleJobs", found["jobs"].clone()),
            ("jobRows", found["jobs"].clone()),
            ("graphMisfit", json!(0)),
            ("lit", found["shouldBeLit"].clone()),
            ("detailIsOfTheJob", json!(true)),
            ("litAfterwards", found["jobs"].clone()),
        ] {
            assert_eq!(found[key], expected, "{key} at {width} pixels");
        }
        for (key, least) in [
            ("jobs", 20),
            ("arrows", 15),
            ("syncPoints", 2),
            ("systemRows", 3),
            ("archetypeRows", 5),
        ] {
            assert!(found[key].as_u64() >= Some(least), "{key}: {found}");
        }
    }
}
