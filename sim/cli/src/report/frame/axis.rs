//! Maps times to horizontal positions in a picture.

use std::ops::Range;
use std::time::Duration;

/// A piecewise linear map from time to position.
pub struct Axis {
    /// Times and their positions, both ascending. There are two or more.
    knots: Vec<(Duration, f64)>,
}

impl Axis {
    /// It gives each of `spans` about `least_width`, and shares out the rest by time. Order and
    /// overlap stay as they are. Without spans it is true to scale.
    pub fn new(
        whole: Range<Duration>,
        mut spans: Vec<Range<Duration>>,
        least_width: f64,
        places: Range<f64>,
    ) -> Self {
        let end = whole.end.max(whole.start + Duration::from_nanos(1));
        let ends = spans.iter().flat_map(|span| [span.start, span.end]);
        let mut times = Vec::from_iter(ends.chain([whole.start, end]));
        times.sort_unstable();
        times.dedup();
        // Widening a short span also widens those around it.
        spans.sort_by_key(|span| span.end - span.start);

        let room = places.end - places.start;
        let gaps_for =
            |percent: u8| gaps(&times, &spans, least_width, room * f64::from(percent) / 100.0);
        let fitting =
            (20..=100).rev().map(gaps_for).find(|gaps| gaps.iter().sum::<f64>() <= room + 0.5);
        let gaps = fitting.unwrap_or_else(|| gaps_for(20));
        let scale = room / gaps.iter().sum::<f64>();
        let places = [0.0].into_iter().chain(gaps).scan(places.start, |place, gap| {
            *place += gap * scale;
            Some(*place)
        });
        Self { knots: times.into_iter().zip(places).collect() }
    }

    pub fn place(&self, time: Duration) -> f64 {
        let [(early, left), (late, right)] = self.segment(|&(knot, _)| knot <= time);
        left + (right - left) * time.saturating_sub(early).div_duration_f64(late - early)
    }

    /// How long after its start the axis comes to `place`.
    pub fn time_until(&self, place: f64) -> Duration {
        let [(early, left), (late, right)] = self.segment(|&(_, knot)| knot <= place);
        let part = ((place - left) / (right - left).max(f64::EPSILON)).clamp(0.0, 1.0);
        early - self.knots[0].0 + (late - early).mul_f64(part)
    }

    fn segment(&self, is_before: impl Fn(&(Duration, f64)) -> bool) -> [(Duration, f64); 2] {
        let next = self.knots.partition_point(is_before).clamp(1, self.knots.len() - 1);
        [self.knots[next - 1], self.knots[next]]
    }
}

/// The widths between `times`: `by_time` in all, and then what the spans still lack.
fn gaps(times: &[Duration], spans: &[Range<Duration>], least_width: f64, by_time: f64) -> Vec<f64> {
    let whole = times[times.len() - 1] - times[0];
    let share = |pair: &[Duration]| by_time * (pair[1] - pair[0]).div_duration_f64(whole);
    let mut gaps = Vec::from_iter(times.windows(2).map(share));
    for span in spans {
        let [first, last] =
            [span.start, span.end].map(|end| times.partition_point(|&time| time < end));
        let own = &mut gaps[first..last];
        let lack = (least_width - own.iter().sum::<f64>()).max(0.0) / own.len() as f64;
        own.iter_mut().for_each(|gap| *gap += lack);
    }
    gaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_that_is_a_million_times_shorter_still_has_room() {
        let time = Duration::from_nanos;
        let spans = vec![time(10)..time(11), time(11)..time(1_000_011)];
        let widened = Axis::new(time(0)..time(2_000_000), spans, 20.0, 100.0..1100.0);
        assert!(widened.place(time(11)) - widened.place(time(10)) >= 19.9);
        assert!((widened.place(time(2_000_000)) - 1100.0).abs() < 1e-6);
        assert_eq!(widened.time_until(widened.place(time(11))), time(11));

        let straight = Axis::new(time(0)..time(2_000_000), Vec::new(), 20.0, 100.0..1100.0);
        assert_eq!(straight.place(time(500_000)), 350.0);
    }
}
