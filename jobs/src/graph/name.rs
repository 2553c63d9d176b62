//! What errors call a job or a resource.

use std::borrow::Cow;
use std::fmt;
use std::panic::Location;

#[derive(Clone)]
pub(crate) enum JobName {
    Given(Cow<'static, str>),
    /// A closure has no name, so it goes by the place where it was written.
    Site(&'static Location<'static>),
    /// It goes by its container, and is the one kind of job that is never skipped.
    Disposal(&'static str, &'static Location<'static>),
}

impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(name) => f.write_str(name),
            Self::Site(site) => write!(f, "{}:{}", site.file(), site.line()),
            &Self::Disposal(name, created_at) => {
                write!(f, "dispose {}", ResourceName::Container(name, created_at))
            }
        }
    }
}

pub(crate) enum ResourceName {
    Given(Cow<'static, str>),
    /// With the place where it was created.
    Container(&'static str, &'static Location<'static>),
}

impl fmt::Display for ResourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(name) => write!(f, "`{name}`"),
            Self::Container(name, site) => {
                write!(f, "`{name}` (created at {}:{})", site.file(), site.line())
            }
        }
    }
}
