//! Kinds of value that several tables have.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::scenario::source::{Result, Table, Value};

/// Reads each `[[kind]]` table, and refuses a name that an earlier one has.
pub(super) fn named_tables<'a, T>(
    top: &Table<'a>,
    kind: &str,
    keys: &[&'static str],
    mut read: impl FnMut(String, &Table) -> Result<T>,
) -> Result<Vec<T>> {
    let tables = top.optional(kind, Vec::new(), |list| {
        list.list(format_args!("tables, each headed [[{kind}]]"))
    })?;
    let mut names = HashMap::new();
    let read_one = |table: &Value<'a>| {
        let table = table.table(keys)?;
        let name = table.required("name")?;
        if let Some(earlier) = names.insert(name.text()?, name.clone()) {
            let line = earlier.line();
            return Err(
                name.refuse(format_args!("repeated name; the {kind} on line {line} has it too"))
            );
        }
        read(name.text()?.to_owned(), &table)
    };
    tables.iter().map(read_one).collect()
}

pub(super) fn any_integer(value: &Value) -> Result<i32> {
    value.integer(i32::MIN..=i32::MAX)
}

pub(super) fn count(value: &Value) -> Result<i32> {
    value.integer(0..=i32::MAX)
}

pub(super) fn float_within(value: &Value, range: RangeInclusive<f32>) -> Result<f32> {
    let float = value.float()?;
    if range.contains(&float) {
        return Ok(float);
    }
    let (least, most) = range.into_inner();
    Err(value.refuse(format_args!("is out of range; it must be from {least} to {most}")))
}

pub(super) fn try_map<T, U: Copy + Default, const N: usize>(
    inputs: [T; N],
    mut read: impl FnMut(T) -> Result<U>,
) -> Result<[U; N]> {
    let mut outputs = [U::default(); N];
    for (output, input) in outputs.iter_mut().zip(inputs) {
        *output = read(input)?;
    }
    Ok(outputs)
}
