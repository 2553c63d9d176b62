//! Components and helpers that the tests share.
