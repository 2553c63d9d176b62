//! What errors call a job or a resource.

use std::borrow::Cow;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use crate::panic::PanicSink;
use crate::recording::Track;
use crate::recycle::RecycledBox;

/// Every job has one, so the longer kinds are boxed.
pub(crate) enum JobName {
    /// A closure has no name, so it goes by the place where it was written.
    Site(&'static Location<'static>),
    Combined,
    Constant(&'static &'static str),
    Given(RecycledBox<Cow<'static, str>>),
    /// It goes by its container, and is the one kind of job that is never skipped.
    Disposal(RecycledBox<ResourceName>),
    /// A recorded job keeps its track here, where that makes no other job larger.
    Tracked(Arc<TrackedName>),
    /// So does an isolated job, with the place for its panic.
    Isolated(RecycledBox<(JobName, PanicSink)>),
}

pub(crate) struct TrackedName {
    pub(crate) name: JobName,
    pub(crate) track: Track,
}

impl JobName {
    #[inline]
    pub(crate) fn track(&self) -> Option<&Track> {
        if let Self::Tracked(tracked) = self { Some(&tracked.track) } else { None }
    }

    pub(crate) fn panic_sink(&self) -> Option<&PanicSink> {
        match self {
            Self::Tracked(tracked) => tracked.name.panic_sink(),
            Self::Isolated(isolated) => Some(&isolated.1),
            _ => None,
        }
    }

    #[cold]
    pub(crate) fn isolate(&mut self, sink: &PanicSink) {
        let name = std::mem::replace(self, Self::Combined);
        *self = Self::Isolated(RecycledBox::new((name, sink.clone())));
    }

    pub(crate) fn is_disposal(&self) -> bool {
        match self {
            Self::Tracked(tracked) => tracked.name.is_disposal(),
            Self::Isolated(isolated) => isolated.0.is_disposal(),
            _ => matches!(self, Self::Disposal(..)),
        }
    }
}

impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Site(site) => write!(f, "{}:{}", site.file(), site.line()),
            Self::Combined => f.write_str("(combined)"),
            Self::Constant(name) => f.write_str(name),
            Self::Given(name) => f.write_str(name),
            Self::Disposal(container) => write!(f, "dispose {}", **container),
            Self::Tracked(tracked) => tracked.name.fmt(f),
            Self::Isolated(isolated) => isolated.0.fmt(f),
        }
    }
}

#[derive(Clone)]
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
