//! A small, valid scenario for tests to change. Refusals name its line numbers.

use ashlar_sim::Scenario;

pub const SAMPLE: &str = include_str!("sample.toml");

/// The sample with the one place that reads `old` changed to `new`.
pub fn edited(old: &str, new: &str) -> String {
    assert_eq!(SAMPLE.matches(old).count(), 1, "{old:?} must occur once in the sample");
    SAMPLE.replace(old, new)
}

pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Scenario, String> {
    Scenario::parse("s.toml", bytes.as_ref()).map_err(|error| error.to_string())
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}
