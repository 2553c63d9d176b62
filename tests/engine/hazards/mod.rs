//! Kinds of fault that have shipped in other engines. Each test is named after its hazard.

mod access;
mod caches;
mod commands;
mod copies;
mod jobs;
mod storage;
mod tokens;
