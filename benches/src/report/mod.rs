//! The results, for people to read.

pub mod chart;
pub mod markdown;

/// Three significant digits, or all of the whole part.
fn rounded(figure: f64) -> String {
    let decimals = if figure > 0.0 { 2.0 - figure.log10().floor() } else { 0.0 };
    format!("{figure:.*}", decimals.clamp(0.0, 5.0) as usize)
}

/// Two decimals, or four where two would hide a miss.
fn rounded_ratio(ratio: f64) -> String {
    if ratio < 0.05 { format!("{ratio:.4}") } else { format!("{ratio:.2}") }
}
