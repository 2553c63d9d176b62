//! `--trace`: keeps the recordings of the chosen frames, up to a limit.

use std::ops::Range;
use std::path::Path;

use ashlar_ecs::recording::Recording;

use crate::failure::{Failure, note};
use crate::files::replace;

/// So many records make a file of about 35 MB, which Perfetto opens with ease.
const MOST_RECORDS: usize = 200_000;

/// `A..B`, where either end may be left out.
pub fn parse_frames(text: &str) -> Result<Range<u64>, String> {
    let (start, end) = text.split_once("..").ok_or("write it as A..B, such as 256..512")?;
    let number = |text: &str, default| match text {
        "" => Ok(default),
        _ => text.parse().map_err(|cause| format!("`{text}` is no frame: {cause}")),
    };
    Ok(number(start, 0)?..number(end, u64::MAX)?)
}

pub struct Trace {
    wanted: Range<u64>,
    kept: Recording,
    first_left_out: Option<u64>,
}

impl Trace {
    pub fn new(wanted: Range<u64>) -> Self {
        Self { wanted, kept: Recording::default(), first_left_out: None }
    }

    pub fn wants(&self, frame: u64) -> bool {
        self.wanted.contains(&frame) && self.first_left_out.is_none()
    }

    /// Takes the records out of `recording`, if it wants that frame and has room.
    pub fn add(&mut self, frame: u64, recording: &mut Recording) {
        if !self.wants(frame) {
            return;
        }
        if self.kept.len() + recording.len() > MOST_RECORDS {
            self.first_left_out = Some(frame);
        } else {
            self.kept.append(recording);
        }
    }

    pub fn write(&self, path: &Path) -> Result<(), Failure> {
        replace(path, |file| self.kept.write_chrome_trace(file))?;
        if let Some(frame) = self.first_left_out {
            note(format_args!(
                "note: the trace ends before frame {frame}, at its limit of {MOST_RECORDS} \
                 records; for later frames, add --trace-frames {frame}.."
            ));
        }
        Ok(())
    }
}
