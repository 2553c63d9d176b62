//! A test for each rule of `docs/semantics/`, named after it.
