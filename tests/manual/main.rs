//! Every rule has a row in `docs/semantics/`, and the tests and files that the manual names exist.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Each topic, and how many rules it has.
const TOPICS: [(&str, usize); 16] = [
    ("ENT", 13),
    ("CMP", 8),
    ("CHK", 14),
    ("QRY", 15),
    ("ENB", 10),
    ("VER", 10),
    ("BUF", 9),
    ("LKP", 7),
    ("SHR", 6),
    ("CHC", 4),
    ("CLN", 3),
    ("JOB", 16),
    ("DEP", 11),
    ("ECB", 16),
    ("SYS", 15),
    ("WLD", 8),
];

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder)];
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files
}

/// The functions marked `#[test]` and not ignored, and the compile-fail cases.
fn test_names() -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for file in ["tests", "jobs", "ecs-core"].into_iter().flat_map(|folder| files_in(folder, "rs"))
    {
        for after_mark in fs::read_to_string(file).unwrap().split("#[test]\n").skip(1) {
            let (attributes, function) = after_mark.split_once("fn ").unwrap_or_default();
            if !attributes.contains("#[ignore") {
                names.extend(function.split('(').next().map(str::to_owned));
            }
        }
    }
    let cases = files_in("tests/compile_fail/cases", "rs");
    names.extend(cases.iter().map(|case| case.file_stem().unwrap().to_string_lossy().into_owned()));
    names
}

/// For each rule's row, the tests that it names.
fn rows() -> BTreeMap<String, Vec<String>> {
    let mut rows = BTreeMap::new();
    for page in files_in("docs/semantics", "md") {
        for line in fs::read_to_string(page).unwrap().lines() {
            let cells: Vec<_> = line.trim_matches('|').split(" | ").map(str::trim).collect();
            let is_rule = |cell: &str| {
                cell.split_once('-').is_some_and(|(topic, number)| {
                    TOPICS.iter().any(|&(known, _)| known == topic) && number.parse::<u8>().is_ok()
                })
            };
            if let [rule, _, .., tests] = cells[..]
                && is_rule(rule)
            {
                let tests = tests.split('`').skip(1).step_by(2).map(str::to_owned).collect();
                assert!(rows.insert(rule.to_owned(), tests).is_none(), "{rule} has two rows");
            }
        }
    }
    rows
}

#[test]
fn every_rule_has_a_row_and_a_test_of_its_name() {
    let (rows, tests) = (rows(), test_names());
    let rules = TOPICS
        .iter()
        .flat_map(|&(topic, count)| (1..=count).map(move |number| format!("{topic}-{number}")));
    let is_tested = |rule: &String| {
        let prefix = rule.to_lowercase().replace('-', "_") + "_";
        rows.get(rule).is_some_and(|named| {
            named.iter().any(|name| name.starts_with(&prefix) && tests.contains(name))
        })
    };
    let untested: Vec<_> = rules.filter(|rule| !is_tested(rule)).collect();
    assert!(untested.is_empty(), "{untested:?} have no row, or no test");
}

#[test]
fn every_test_that_the_manual_names_exists() {
    let tests = test_names();
    let missing: Vec<_> =
        rows().into_values().flatten().filter(|name| !tests.contains(name)).collect();
    assert!(missing.is_empty(), "no test is called {missing:?}");
}

#[test]
fn every_file_that_the_manual_links_to_exists() {
    let mut links = 0;
    for page in files_in("docs", "md") {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| target.starts_with("..") || target.ends_with(".md")) {
            assert!(page.with_file_name("").join(target).exists(), "{page:?} links to {target}");
            links += 1;
        }
    }
    assert!(links > 100, "only {links} links were found");
}
