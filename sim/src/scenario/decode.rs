//! From a file to its text, however an editor saved it.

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
    let decoded = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => utf8(rest),
    };
    if bytes.starts_with(b"ASHLAR\r\n") {
        return Err(ScenarioError::in_file(
            file,
            "this is a save, not a scenario; run it with --load",
        ));
    }
    let cause = "this is not text in UTF-8, or in UTF-16 with a byte order mark; save it as UTF-8";
    let text = decoded.map_err(|before| ScenarioError::after(file, &before, cause))?;
    // UTF-16 without its mark passes for UTF-8 that is full of these.
    if let Some(place) = text.find('\0') {
        return Err(ScenarioError::after(file, &text.as_bytes()[..place], cause));
    }
    Ok(text.replace("\r\n", "\n"))
}

/// The text, or the part of it before the fault.
type Decoded = Result<String, Vec<u8>>;

fn utf8(bytes: &[u8]) -> Decoded {
    str::from_utf8(bytes).map(str::to_owned).map_err(|error| bytes[..error.valid_up_to()].to_vec())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Decoded {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::new();
    for letter in char::decode_utf16(pairs.iter().copied().map(unit)) {
        let Ok(letter) = letter else { return Err(text.into()) };
        text.push(letter);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(text.into()) }
}
