//! What errors call a job.

use std::borrow::Cow;
use std::fmt;
use std::panic::Location;

#[derive(Clone)]
pub(crate) enum JobName {
    Given(Cow<'static, str>),
    /// A closure has no name, so it goes by the place where it was written.
    Site(&'static Location<'static>),
}

impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(name) => f.write_str(name),
            Self::Site(site) => write!(f, "{}:{}", site.file(), site.line()),
        }
    }
}
