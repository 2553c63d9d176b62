//! Writes a recording in Chrome's trace event format.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};
use std::time::Duration;

use super::records::{Interval, Job, JobId, Recording};

impl Recording {
    /// Writes Chrome's trace JSON, which [Perfetto](https://ui.perfetto.dev) opens.
    ///
    /// Each thread is a track, with frames, systems, sync points and stretches as nested slices. A
    /// job's scheduling is an instant, and each dependency a flow arrow. The writes are buffered.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_chrome_trace(&self, out: impl Write) -> io::Result<()> {
        let mut trace = Trace(BufWriter::new(out));
        trace.begin(self)?;
        // Outer slices first, since some viewers nest slices of equal times by their order.
        for frame in &self.frames {
            trace.slice("frame", format_args!("frame {}", frame.number), frame.interval, "")?;
        }
        for update in self.system_updates.iter().rev() {
            trace.slice("system", &update.system, update.interval, "")?;
        }
        for sync in &self.sync_points {
            let name = format_args!("sync for {}", sync.reason);
            let details = format_args!(r#""jobs":{}"#, ids(&sync.jobs));
            trace.slice("sync", name, sync.interval, details)?;
        }
        for stretch in &self.stretches {
            trace.slice("job", &stretch.job.name, stretch.interval, job_details(&stretch.job))?;
        }
        for job in &self.jobs {
            let name = format_args!("schedule {}", job.name);
            let rest = format_args!(r#""ph":"i","s":"t","args":{{{}}}"#, job_details(job));
            trace.event("schedule", name, job.scheduled_on, job.scheduled_at, rest)?;
        }
        trace.arrows(self)?;
        trace.0.write_all(b"\n]}\n")?;
        trace.0.flush()
    }
}

struct Trace<W>(W);

impl<W: Write> Trace<W> {
    /// It ends with an event, so that every later one can start with a comma.
    fn begin(&mut self, recording: &Recording) -> io::Result<()> {
        writeln!(self.0, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        write!(self.0, r#"{{"name":"process_name","ph":"M","pid":1,"args":{{"name":"Ashlar"}}}}"#)?;
        recording.threads.iter().enumerate().try_for_each(|(thread, name)| {
            let rest = format_args!(r#""ph":"M","args":{{"name":{}}}"#, quoted(name));
            self.event("__metadata", "thread_name", thread, Duration::ZERO, rest)
        })
    }

    fn event(
        &mut self,
        category: &str,
        name: impl Display,
        thread: usize,
        time: Duration,
        rest: impl Display,
    ) -> io::Result<()> {
        // Perfetto takes thread 0 for the kernel's idle task.
        let (name, thread, time) = (quoted(name), thread + 1, micros(time));
        writeln!(self.0, ",")?;
        write!(self.0, r#"{{"cat":"{category}","name":{name},"#)?;
        write!(self.0, r#""pid":1,"tid":{thread},"ts":{time},{rest}}}"#)
    }

    fn slice(
        &mut self,
        category: &str,
        name: impl Display,
        interval: Interval,
        details: impl Display,
    ) -> io::Result<()> {
        let duration = micros(interval.duration());
        let rest = format_args!(r#""ph":"X","dur":{duration},"args":{{{details}}}"#);
        self.event(category, name, interval.thread, interval.start, rest)
    }

    /// From the stretch that ended a dependency to the one that began its dependant.
    fn arrows(&mut self, recording: &Recording) -> io::Result<()> {
        let mut first_and_last = HashMap::<JobId, [Interval; 2]>::new();
        for stretch in &recording.stretches {
            let own = stretch.interval;
            let [first, last] = first_and_last.entry(stretch.job.id).or_insert([own; 2]);
            *first = std::cmp::min_by_key(*first, own, |interval| interval.start);
            *last = std::cmp::max_by_key(*last, own, |interval| interval.end);
        }
        let edges = recording.stretches.chunk_by(|a, b| a.job.id == b.job.id).flat_map(|own| {
            own[0].job.dependencies.iter().map(|dependency| (dependency, own[0].job.id))
        });
        let arrows = edges.filter_map(|(from, to)| {
            Some([(first_and_last.get(from)?[1], "s"), (first_and_last[&to][0], "f")])
        });
        for (id, ends) in arrows.enumerate() {
            for (interval, phase) in ends {
                // A viewer attaches each end of an arrow to the slice that contains its time.
                let middle = interval.start + interval.duration() / 2;
                let rest = format_args!(r#""ph":"{phase}","bp":"e","id":{id}"#);
                self.event("dependency", "dependency", interval.thread, middle, rest)?;
            }
        }
        Ok(())
    }
}

fn job_details(job: &Job) -> impl Display {
    let Job { id, mode, dependencies, system, frame, .. } = job;
    fmt::from_fn(move |f| {
        write!(f, r#""id":{id},"mode":"{mode}","after":{}"#, ids(dependencies))?;
        system.iter().try_for_each(|system| write!(f, r#","system":{}"#, quoted(system)))?;
        frame.iter().try_for_each(|frame| write!(f, r#","frame":{frame}"#))
    })
}

fn ids(jobs: &[JobId]) -> impl Display {
    fmt::from_fn(move |f| f.debug_list().entries(jobs.iter().map(|id| id.0)).finish())
}

fn micros(time: Duration) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{}.{:03}", time.as_micros(), time.subsec_nanos() % 1000))
}

/// A JSON string.
fn quoted(text: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str("\"")?;
        for character in text.to_string().chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                _ if character.is_control() => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => write!(f, "{character}")?,
            }
        }
        f.write_str("\"")
    })
}
