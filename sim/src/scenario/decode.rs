//! Reads a scenario file and decodes its text.

use std::char::REPLACEMENT_CHARACTER;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::error::ScenarioError;

const MAX_BYTES: usize = 16 << 20;

/// Reads at most one byte past the limit, so that an endless file is refused too.
pub(super) fn read_limited(file: &str, path: &Path) -> Result<Vec<u8>, ScenarioError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|opened| opened.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| ScenarioError::in_file(file, format_args!("cannot be read: {error}")))?;
    Ok(bytes)
}

pub(super) fn text(file: &str, bytes: &[u8]) -> Result<String, ScenarioError> {
    if bytes.len() > MAX_BYTES {
        return Err(ScenarioError::in_file(file, "the file is larger than the limit of 16 MiB"));
    }
    if bytes.starts_with(b"ASHLAR\r\n") {
        return Err(ScenarioError::in_file(
            file,
            "this is a save, not a scenario; run it with --load",
        ));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // The decoder puts U+FFFD where bytes are malformed, and TOML allows no NUL.
    let is_fault = |letter| letter == '\0' || (is_malformed && letter == REPLACEMENT_CHARACTER);
    if let Some((before, _)) = text.split_once(is_fault) {
        return Err(ScenarioError::after(
            file,
            before.as_bytes(),
            "this is not text in UTF-8, or in UTF-16 with a byte order mark; save it as UTF-8",
        ));
    }
    Ok(text.replace("\r\n", "\n"))
}
