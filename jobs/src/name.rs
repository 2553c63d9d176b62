//! What errors call a job or a resource.

use std::borrow::Cow;
use std::fmt;
use std::panic::Location;

use crate::panic::PanicSink;
use crate::raw::memory::RecycledBox;
use crate::recording::JobLog;

/// Every job has one, so the longer kinds are boxed.
pub(crate) enum JobName {
    /// A closure has no name, so it is named after the place where it was written.
    Site(&'static Location<'static>),
    Combined,
    Constant(&'static &'static str),
    Given(RecycledBox<Cow<'static, str>>),
    /// Named after the container, whose record refuses later uses. It is never reported as skipped.
    Disposal(RecycledBox<ResourceName>),
    /// What few jobs have is kept here, so that the others need no field for it.
    WithExtras(RecycledBox<Extras>),
}

pub(crate) struct Extras {
    name: JobName,
    pub(crate) log: Option<Box<JobLog>>,
    /// Where the panic goes, if the host isolates the job.
    pub(crate) panic_sink: Option<PanicSink>,
}

impl JobName {
    #[inline]
    fn extras(&self) -> Option<&Extras> {
        if let Self::WithExtras(extras) = self { Some(extras) } else { None }
    }

    #[cold]
    pub(crate) fn add_extras(&mut self) -> &mut Extras {
        if self.extras().is_none() {
            let name = std::mem::replace(self, Self::Combined);
            *self =
                Self::WithExtras(RecycledBox::new(Extras { name, log: None, panic_sink: None }));
        }
        let Self::WithExtras(extras) = self else { unreachable!() };
        extras
    }

    #[inline]
    pub(crate) fn log(&self) -> Option<&JobLog> {
        self.extras()?.log.as_deref()
    }

    pub(crate) fn panic_sink(&self) -> Option<&PanicSink> {
        self.extras()?.panic_sink.as_ref()
    }

    #[inline]
    pub(crate) fn is_disposal(&self) -> bool {
        matches!(self.extras().map_or(self, |extras| &extras.name), Self::Disposal(_))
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
            Self::WithExtras(extras) => extras.name.fmt(f),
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
