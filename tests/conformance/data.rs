//! The files in `data/`.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

fn directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data")
}

pub fn path(name: &str) -> PathBuf {
    directory().join(name)
}

/// Every scenario file. There is at least one.
pub fn scenarios() -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(directory())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "toml"))
        .collect();
    assert!(!paths.is_empty(), "no scenarios in {}", directory().display());
    paths.sort();
    paths
}

/// A file's lines. There is at least one.
pub fn lines(path: &Path) -> Vec<String> {
    let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    assert!(!text.is_empty(), "{path:?} is empty");
    text.lines().map(str::to_owned).collect()
}

pub fn rows<Row: DeserializeOwned>(name: &str) -> Vec<Row> {
    lines(&path(name)).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}
