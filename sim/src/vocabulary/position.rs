//! World coordinates, in 32.32 fixed point.

use ashlar_ecs::Component;

/// One metre as a coordinate: 2³².
pub const FIXED_PER_METRE: f64 = (1_u64 << 32) as f64;

/// Where a building or a weather event is.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(name = "city::CurrentTransform")]
#[non_exhaustive]
pub struct CurrentTransform {
    /// East, up and north, as [`fixed`] gives them.
    pub position: [i64; 3],
}

/// Metres as coordinates, rounded towards zero. Beyond ±2³¹ m a coordinate stays at its limit, and
/// NaN gives 0.
///
/// ```
/// use ashlar_sim::vocabulary::{FIXED_PER_METRE, fixed, metres};
///
/// let position = fixed([10.5, 2.0, -4.0]);
/// assert_eq!(position[0], (10.5 * FIXED_PER_METRE) as i64);
/// assert_eq!(metres(position), [10.5, 2.0, -4.0]);
/// ```
pub fn fixed(metres: [f64; 3]) -> [i64; 3] {
    metres.map(|length| (length * FIXED_PER_METRE) as i64)
}

/// Coordinates as metres. It is exact within ±2²¹ m, and for whatever [`fixed`] gave.
pub fn metres(position: [i64; 3]) -> [f64; 3] {
    position.map(|coordinate| coordinate as f64 / FIXED_PER_METRE)
}

/// A transform's position in metres.
pub fn transform_position(transform: &CurrentTransform) -> [f64; 3] {
    metres(transform.position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn m11_a_position_out_of_range_saturates_and_nan_is_zero() {
        assert_eq!(fixed([3e9, f64::NEG_INFINITY, f64::NAN]), [i64::MAX, i64::MIN, 0]);
    }

    #[test]
    fn m11_a_transform_gives_back_the_metres_it_was_made_from() {
        let place = [-2_000_000_000.25, 1.0 / FIXED_PER_METRE, 10.5];
        assert_eq!(transform_position(&CurrentTransform { position: fixed(place) }), place);
    }
}
