//! Why a mod cannot run.

use std::fmt;

use crate::error::Error;

const MOST_SUGGESTIONS: usize = 3;

/// Why a mod is off: a name did not resolve, or its `init` failed in another way (M1).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Off {
    reason: String,
    name: Option<String>,
    nearest: Vec<String>,
}

impl Off {
    /// For any reason.
    pub fn new(reason: impl fmt::Display) -> Self {
        Self { reason: reason.to_string(), name: None, nearest: Vec::new() }
    }

    /// There is no `what`, such as "system", of this name. It suggests the nearest of `known`.
    pub fn unknown(
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let scored = |known: String| (likeness(name, &known), known);
        let mut known = Vec::from_iter(known.into_iter().map(Into::into).map(scored));
        known.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let nearest =
            Vec::from_iter(known.into_iter().take(MOST_SUGGESTIONS).map(|(_, name)| name));
        let reason = match &*nearest {
            [] => format!("there is no {what} `{name}`, nor any other"),
            _ => format!("there is no {what} `{name}`; the nearest: `{}`", nearest.join("`, `")),
        };
        Self { reason, name: Some(name.to_owned()), nearest }
    }

    /// The name that did not resolve, if that is the reason.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The known names that are most like it, the likeliest first.
    pub fn nearest(&self) -> &[String] {
        &self.nearest
    }
}

/// A qualifier is often left out or wrong, so the last segments count by themselves too.
fn likeness(written: &str, known: &str) -> f64 {
    let (written, known) = (written.to_lowercase(), known.to_lowercase());
    let [own, other] = [&written, &known].map(|name| name.rsplit("::").next().unwrap_or(name));
    strsim::normalized_damerau_levenshtein(&written, &known)
        + 2.0 * strsim::jaro_winkler(own, other)
}

impl fmt::Display for Off {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Off {}

impl From<Error> for Off {
    fn from(error: Error) -> Self {
        Self::new(error)
    }
}
