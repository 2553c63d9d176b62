//! Why a scenario is refused.

/// A refused scenario. It prints on one line, as `file:line: key = value: cause`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", printable(.0))]
pub struct ScenarioError(String);

impl ScenarioError {
    pub(super) fn in_file(file: &str, cause: impl std::fmt::Display) -> Self {
        Self(format!("{file}: {cause}"))
    }

    /// `before` is the file's text up to the place of the fault.
    pub(super) fn after(file: &str, before: &[u8], cause: impl std::fmt::Display) -> Self {
        Self(format!("{file}:{}: {cause}", line_after(before)))
    }
}

/// The number of the line on which `before` ends.
pub(super) fn line_after(before: &[u8]) -> usize {
    1 + before.iter().filter(|&&byte| byte == b'\n').count()
}

/// Whether `letter` can steer a terminal, end a line or turn the direction of text.
#[doc(hidden)]
pub fn steers_output(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with its control characters escaped, so that it can neither steer a terminal nor pass for
/// another line of output.
#[doc(hidden)]
pub fn printable(text: &str) -> String {
    let mut printable = String::new();
    for letter in text.chars() {
        if steers_output(letter) {
            printable.extend(letter.escape_default());
        } else {
            printable.push(letter);
        }
    }
    printable
}
