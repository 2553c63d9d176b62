//! `--report`: one page that needs no other file.

mod archetypes;
mod charts;
mod frame;
mod history;
mod markup;
mod projection;
#[cfg(test)]
mod rehearsal;
mod system_times;

use std::fmt::{self, Write as _};
use std::io::{self, Write as _};
use std::path::Path;

use ashlar_ecs::World;
use ashlar_ecs::recording::Recording;
use ashlar_sim::City;

use crate::failure::Failure;
use crate::files::replace;
use crate::summary::Summary;
use frame::BusyFrames;
use history::History;
use markup::{Text, joined};
use projection::Projection;
use system_times::SystemTimes;

/// The policy has the browser refuse every request, whatever finds its way into the page.
const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">"#;

type Section<'a> = (&'a str, &'a str, &'a dyn Fn(&mut String) -> fmt::Result);

#[derive(Default)]
pub struct Report {
    pub history: History,
    /// It takes every frame, also those without jobs.
    pub projection: Projection,
    system_times: SystemTimes,
    busy_frames: BusyFrames,
}

impl Report {
    /// `recording` is one frame's.
    pub fn add(&mut self, recording: &Recording) {
        self.system_times.add(recording);
        self.busy_frames.add(recording);
    }

    pub fn write(mut self, path: &Path, city: &City, summary: &Summary) -> Result<(), Failure> {
        self.history.sample(city)?;
        replace(path, |file| {
            let mut page = String::new();
            self.page(&mut page, city.world(), summary).map_err(io::Error::other)?;
            file.write_all(page.as_bytes())
        })
    }

    fn page(&self, out: &mut String, world: &World, summary: &Summary) -> fmt::Result {
        let sections: [Section; 5] = [
            ("city", "The city", &|out| charts::write(out, &self.history, &summary.frames)),
            ("frame", "One busy frame", &|out| frame::write(out, self.busy_frames.typical())),
            ("systems", "Time by system", &|out| self.system_times.write(out)),
            ("cores", "More cores: a projection", &|out| self.projection.write(out)),
            ("archetypes", "Archetypes and chunks", &|out| archetypes::write(out, world)),
        ];
        let (title, style) = (Text(&summary.title), include_str!("style.css"));
        writeln!(out, "{HEAD}\n<title>Ashlar: {title}</title>\n<style>\n{style}</style>")?;
        writeln!(out, "<h1>Ashlar: {title}</h1>")?;
        writeln!(out, "<p>{} <br>Speed: {}.</p>", Text(summary.heading()), summary.speed)?;
        let links = sections.map(|(id, heading, _)| format!("<a href='#{id}'>{heading}</a>"));
        writeln!(out, "<nav>{}</nav>", links.concat())?;
        let lines = joined(summary.to_string().lines().map(Text), "\n");
        writeln!(out, "<details><summary>The run's summary</summary><pre>{lines}</pre></details>")?;
        for (id, heading, write_body) in sections {
            writeln!(out, "<section id='{id}'><h2>{heading}</h2>")?;
            write_body(out)?;
            writeln!(out, "</section>")?;
        }
        writeln!(out, "<script>\n{}</script>\n</html>", include_str!("highlight.js"))
    }
}
