//! The charts of the city.

use std::fmt::{self, Write};
use std::ops::Range;

use ashlar_sim::calendar::{FRAMES_PER_DAY, FRAMES_PER_TURN};
use indicatif::HumanFloatCount;
use plotters::prelude::*;

use super::history::{History, TOPICS, Topic};
use super::markup::legend;
use crate::units;

/// The library rounds to whole units, so a chart is drawn this many times larger than it is shown.
const ZOOM: u32 = 3;
const SIZE: (u32, u32) = (400 * ZOOM, 200 * ZOOM);

/// Colours that stay apart for colour-blind readers, and widths. The third line often lies on
/// the second.
const PENS: [(RGBColor, u32); 3] =
    [(RGBColor(0, 114, 178), 5), (RGBColor(230, 159, 0), 11), (RGBColor(32, 38, 44), 3)];
const INK: RGBColor = RGBColor(80, 88, 96);
const GRID: RGBColor = RGBColor(232, 234, 237);

type Line = Vec<(f64, f64)>;

pub fn write(out: &mut String, history: &History, frames: &Range<u64>) -> fmt::Result {
    let turns = match history.samples_a_point() {
        1 => "A point is one turn".to_owned(),
        turns => format!("A point is the mean of {}", units::count(turns.into(), "turn")),
    };
    let day = units::count(FRAMES_PER_DAY.into(), "frame");
    writeln!(out, "<p>{turns}. A turn is {FRAMES_PER_TURN} frames, and a game day {day}.</p>")?;
    writeln!(out, "<div class='charts'>")?;
    let mut all_lines = history.lines();
    for topic in &TOPICS {
        let lines = Vec::from_iter(all_lines.by_ref().take(topic.lines.len()));
        writeln!(out, "<figure class='chart'><figcaption>{}</figcaption>", topic.title)?;
        let pens = PENS.map(|(RGBColor(red, green, blue), _)| format!("rgb({red} {green} {blue})"));
        legend(out, pens.iter().zip(topic.lines.iter().map(|&(name, _)| name)))?;
        let mut svg = String::new();
        draw(&mut svg, topic, &lines, frames).map_err(|_| fmt::Error)?;
        writeln!(out, "{svg}</figure>")?;
    }
    writeln!(out, "</div>")
}

fn draw(
    svg: &mut String,
    topic: &Topic,
    lines: &[Line],
    frames: &Range<u64>,
) -> Result<(), Box<dyn std::error::Error>> {
    let is_long = frames.end - frames.start >= u64::from(FRAMES_PER_DAY / 2);
    let (time_unit, frames_a_unit) =
        if is_long { ("game day", FRAMES_PER_DAY.into()) } else { ("frame", 1.0) };
    let frames = widened(frames.start as f64..frames.end as f64);
    let times = frames.start / frames_a_unit..frames.end / frames_a_unit;
    let values = value_range(lines.iter().flatten().map(|&(_, value)| value));

    let canvas = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    let mut chart = ChartBuilder::on(&canvas)
        .margin(8 * ZOOM)
        .margin_right(24 * ZOOM)
        .x_label_area_size(36 * ZOOM)
        .y_label_area_size(80 * ZOOM)
        .build_cartesian_2d(times, values)?;
    let label = |number: &f64| HumanFloatCount(*number + 0.0).to_string();
    (chart.configure_mesh().x_desc(time_unit).y_desc(topic.unit))
        .x_labels(5)
        .y_labels(6)
        .x_label_formatter(&label)
        .y_label_formatter(&label)
        .label_style(("sans-serif", 14 * ZOOM).into_font().color(&INK))
        .axis_style(INK.stroke_width(2))
        .bold_line_style(GRID.stroke_width(ZOOM))
        .set_all_tick_mark_size(4 * ZOOM)
        .max_light_lines(0)
        .draw()?;
    for (line, (colour, width)) in lines.iter().zip(PENS) {
        let points = line.iter().filter(|(_, value)| value.is_finite());
        let points = points.map(|&(frame, value)| (frame / frames_a_unit, value));
        let dot = if line.len() <= 2 { 3 * ZOOM } else { 0 };
        let pen = colour.filled().stroke_width(width);
        chart.draw_series(LineSeries::new(points, pen).point_size(dot))?;
    }
    Ok(canvas.present()?)
}

/// The range of the values, with a margin. It stays above zero if no value is negative.
fn value_range(values: impl Iterator<Item = f64>) -> Range<f64> {
    let extremes = values.filter(|value| value.is_finite()).map(|value| (value, value));
    let (least, most) = extremes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let margin = ((most - least) / 20.0).max(0.5);
    widened((least - margin).max(if least < 0.0 { f64::MIN } else { 0.0 })..most + margin)
}

/// Wide enough for ticks at whole numbers, and for rounding not to take its width away.
fn widened(range: Range<f64>) -> Range<f64> {
    let least_width = (range.start.abs() * 1e-9).max(4.0);
    range.start..range.end.max(range.start + least_width)
}
