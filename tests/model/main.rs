//! The engine against a naive model of the same rules.

mod regressions;
