//! Writes events as JSON Lines.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use ashlar_sim::Event;

use crate::failure::Failure;

pub struct EventLog {
    lines: BufWriter<Box<dyn Write>>,
    destination: String,
}

impl EventLog {
    pub fn is_standard_output(path: &Path) -> bool {
        path.as_os_str() == "-"
    }

    /// Empties the file, so call it only once nothing can refuse the run.
    pub fn create(path: &Path) -> Result<Self, Failure> {
        if Self::is_standard_output(path) {
            let lines = BufWriter::new(Box::new(io::stdout().lock()) as _);
            return Ok(Self { lines, destination: "the event log".to_owned() });
        }
        let destination = path.display().to_string();
        match File::create(path) {
            Ok(file) => Ok(Self { lines: BufWriter::new(Box::new(file)), destination }),
            Err(cause) => Err(Failure::Output { destination, cause }),
        }
    }

    pub fn write(&mut self, event: &Event) -> Result<(), Failure> {
        let written = serde_json::to_writer(&mut self.lines, event).map_err(io::Error::from);
        written.and_then(|()| writeln!(self.lines)).map_err(|cause| self.failure(cause))
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.lines.flush().map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: io::Error) -> Failure {
        Failure::Output { destination: self.destination.clone(), cause }
    }
}
