//! Writes events as JSON Lines.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use ashlar_sim::Event;
use ashlar_sim::scenario::steers_output;
use same_file::Handle;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::failure::Failure;

pub struct EventLog {
    lines: BufWriter<Box<dyn Write>>,
    destination: String,
    is_plain_file: bool,
}

impl EventLog {
    pub fn is_standard_output(path: &Path) -> bool {
        path.as_os_str() == "-"
    }

    /// Empties the file, so call it only once nothing can refuse the run. It is written in place, so
    /// that it can be read while it grows.
    pub fn create(path: &Path) -> Result<Self, Failure> {
        if Self::is_standard_output(path) {
            let lines = BufWriter::new(Box::new(io::stdout().lock()) as _);
            let is_plain_file = Handle::stdout().is_ok_and(|out| is_plain(out.as_file()));
            return Ok(Self { lines, destination: "the event log".to_owned(), is_plain_file });
        }
        let destination = path.display().to_string();
        match refuse_read_only(path).and_then(|()| File::create(path)) {
            Ok(file) => {
                let is_plain_file = is_plain(&file);
                Ok(Self { lines: BufWriter::new(Box::new(file)), destination, is_plain_file })
            }
            Err(cause) => Err(Failure::Output { destination, cause }),
        }
    }

    /// A pipe counts, because its reader may print to a terminal.
    pub fn may_reach_a_terminal(&self) -> bool {
        !self.is_plain_file
    }

    pub fn write(&mut self, event: &Event) -> Result<(), Failure> {
        let mut json = Serializer::with_formatter(&mut self.lines, EscapingFormatter);
        let written = event.serialize(&mut json).map_err(io::Error::from);
        written.and_then(|()| writeln!(self.lines)).map_err(|cause| self.failure(cause))
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.lines.flush().map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: io::Error) -> Failure {
        Failure::Output { destination: self.destination.clone(), cause }
    }
}

/// Checked here because the operating system lets the superuser write a read-only file.
fn refuse_read_only(path: &Path) -> io::Result<()> {
    if path.metadata().is_ok_and(|file| file.is_file() && file.permissions().readonly()) {
        return Err(io::Error::other("it is read-only; make it writable, or name another file"));
    }
    Ok(())
}

fn is_plain(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file())
}

/// JSON allows U+0085, U+2028 and the like in a string, but terminals act on them and some readers
/// split lines at them.
struct EscapingFormatter;

impl Formatter for EscapingFormatter {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        for piece in text.split_inclusive(steers_output) {
            let plain = piece.trim_end_matches(steers_output);
            out.write_all(plain.as_bytes())?;
            for unit in piece[plain.len()..].encode_utf16() {
                write!(out, "\\u{unit:04x}")?;
            }
        }
        Ok(())
    }
}
