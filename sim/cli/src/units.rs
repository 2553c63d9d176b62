//! Numbers as people read them.

use std::time::Duration;

pub fn bytes(bytes: u64) -> String {
    match bytes.checked_ilog(1024).unwrap_or(0).min(3) {
        0 => format!("{bytes} B"),
        power => format!(
            "{:.1} {}",
            bytes as f64 / 1024_f64.powi(power as i32),
            ["KiB", "MiB", "GiB"][power as usize - 1]
        ),
    }
}

/// To about three digits.
pub fn time(time: Duration) -> String {
    let nanoseconds = time.as_nanos();
    let power = nanoseconds.checked_ilog(1000).unwrap_or(0).min(3);
    let number = nanoseconds as f64 / 1000_f64.powi(power as i32);
    let decimals =
        if power == 0 { 0 } else { usize::from(number < 100.0) + usize::from(number < 10.0) };
    format!("{number:.decimals$} {}", ["ns", "µs", "ms", "s"][power as usize])
}

/// Such as `1 job` or `1,024 jobs`.
pub fn count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_has_three_digits_and_the_unit_that_fits() {
        let nanoseconds = [0, 999, 1_234, 56_780_000, 123_000_000, 4_000_000_000_000];
        let times = nanoseconds.map(|nanoseconds| time(Duration::from_nanos(nanoseconds)));
        assert_eq!(times, ["0 ns", "999 ns", "1.23 µs", "56.8 ms", "123 ms", "4000 s"]);
    }
}
