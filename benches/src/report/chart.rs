//! Draws each ratio as a bar, against 1.0 and its target.

use std::error::Error;
use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::rounded_ratio;
use crate::harness::outcome::Score;

pub struct Section {
    pub title: &'static str,
    pub scores: Vec<Score>,
}

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

const WIDTH: i32 = 920;
const MARGIN: i32 = 20;
const HEADER_HEIGHT: i32 = 76;
const ROW_HEIGHT: i32 = 22;
const BARS_LEFT: i32 = 400;
const BARS_WIDTH: i32 = 440;
/// Longer bars are cut off here, so that one bad row does not squash the rest.
const LARGEST_RATIO: f64 = 2.0;

// The chart brings its own background, so it reads the same on light and dark pages.
const PAPER: RGBColor = RGBColor(250, 250, 248);
const INK: RGBColor = RGBColor(32, 36, 40);
const GRID: RGBColor = RGBColor(220, 222, 224);
const MET: RGBColor = RGBColor(66, 140, 202);
const MISSED: RGBColor = RGBColor(232, 134, 48);
const UNJUDGED: RGBColor = RGBColor(165, 170, 176);

pub fn draw(path: &Path, sections: &[Section]) -> Drawn {
    let sections: Vec<(_, Vec<_>)> = (sections.iter())
        .map(|section| {
            let bars = section.scores.iter().filter_map(|score| Some((score, score.ratio?)));
            (section.title, bars.collect())
        })
        .filter(|(_, bars): &(_, Vec<_>)| !bars.is_empty())
        .collect();
    let rows: usize = sections.iter().map(|(_, bars)| bars.len() + 2).sum();
    let height = HEADER_HEIGHT + rows as i32 * ROW_HEIGHT;

    let canvas = SVGBackend::new(path, (WIDTH as u32, height as u32)).into_drawing_area();
    canvas.fill(&PAPER)?;
    draw_header(&canvas)?;
    let mut y = HEADER_HEIGHT + ROW_HEIGHT / 2;
    for (title, bars) in sections {
        draw_axis(&canvas, title, y, bars.len() as i32)?;
        for (score, ratio) in bars {
            y += ROW_HEIGHT;
            draw_bar(&canvas, score, ratio, y)?;
        }
        y += 2 * ROW_HEIGHT;
    }
    Ok(canvas.present()?)
}

fn draw_header(canvas: &Canvas) -> Drawn {
    let title = "Ashlar's cost over the best peer's, or over a baseline. Shorter is better.";
    canvas.draw_text(title, &text(20, FontStyle::Bold, HPos::Left), (MARGIN, 24))?;
    let (y, label) = (52, text(16, FontStyle::Normal, HPos::Left));
    for (x, colour, meaning) in [(MARGIN, MET, "target met"), (MARGIN + 120, MISSED, "missed")] {
        canvas.draw(&Rectangle::new([(x, y - 7), (x + 14, y + 7)], colour.filled()))?;
        canvas.draw_text(meaning, &label, (x + 20, y))?;
    }
    draw_target(canvas, MARGIN + 226, y)?;
    Ok(canvas.draw_text("target", &label, (MARGIN + 238, y))?)
}

fn draw_axis(canvas: &Canvas, title: &str, y: i32, rows: i32) -> Drawn {
    canvas.draw_text(title, &text(17, FontStyle::Bold, HPos::Left), (MARGIN, y))?;
    for (ratio, colour) in [(0.0, GRID), (0.5, GRID), (1.0, INK), (1.5, GRID), (2.0, GRID)] {
        let (x, top) = (x_of(ratio), y + ROW_HEIGHT / 2);
        let label = text(15, FontStyle::Normal, HPos::Center);
        canvas.draw_text(&format!("{ratio:.1}"), &label, (x, y))?;
        canvas.draw(&PathElement::new([(x, top), (x, top + rows * ROW_HEIGHT)], colour))?;
    }
    Ok(())
}

fn draw_bar(canvas: &Canvas, score: &Score, ratio: f64, y: i32) -> Drawn {
    let colour = match score.target {
        None => UNJUDGED,
        Some(_) if score.is_missed() => MISSED,
        Some(_) => MET,
    };
    let end = x_of(ratio).max(BARS_LEFT + 1);
    canvas.draw(&Rectangle::new([(BARS_LEFT, y - 7), (end, y + 7)], colour.filled()))?;
    if ratio > LARGEST_RATIO {
        let arrowhead = [(end, y - 7), (end + 9, y), (end, y + 7)];
        canvas.draw(&Polygon::new(arrowhead, colour.filled()))?;
    }
    if let Some(target) = score.target {
        draw_target(canvas, x_of(target), y)?;
    }
    let label = text(16, FontStyle::Normal, HPos::Right);
    canvas.draw_text(score.name, &label, (BARS_LEFT - 10, y))?;
    Ok(canvas.draw_text(&rounded_ratio(ratio), &label, (WIDTH - MARGIN, y))?)
}

fn draw_target(canvas: &Canvas, x: i32, y: i32) -> Drawn {
    let diamond = [(x - 5, y), (x, y - 5), (x + 5, y), (x, y + 5)];
    Ok(canvas.draw(&Polygon::new(diamond, INK.filled()))?)
}

fn x_of(ratio: f64) -> i32 {
    BARS_LEFT + (ratio.min(LARGEST_RATIO) / LARGEST_RATIO * f64::from(BARS_WIDTH)).round() as i32
}

fn text(size: u32, style: FontStyle, side: HPos) -> TextStyle<'static> {
    ("sans-serif", size, style).into_font().color(&INK).pos(Pos::new(side, VPos::Center))
}
