//! Why a [`Value`] is not of the type that was wanted.

use std::fmt;

use super::tagged::scalar_name;
use super::tree::Value;
use super::wire::Malformed;

/// A [`Value`] does not fit a type. It names the field, what is there, and what was expected.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Innermost first.
    path: Vec<String>,
    /// Completes "its field `name` …".
    problem: String,
    pub(crate) is_unknown_field: bool,
}

impl Mismatch {
    /// `expected` completes "… but the program expects", as "a list of 3" does.
    pub fn new(expected: &str, found: &Value) -> Self {
        let found = match found {
            Value::Variant(name) | Value::DataVariant(name, _) => format!("the variant `{name}`"),
            Value::Bytes(bytes) => format!("{} bytes", bytes.len()),
            Value::Text(_) => "a text".to_owned(),
            Value::Optional(_) => "an option".to_owned(),
            Value::List(elements) => format!("a list of {}", elements.len()),
            Value::Packed(list) => format!("a list of {}", list.len),
            Value::Struct(_) => "a struct".to_owned(),
            _ => scalar_name(found.as_scalar().expect("the others are scalars").0).to_owned(),
        };
        let problem = format!("is {found}, but the program expects {expected}");
        Self { path: Vec::new(), problem, is_unknown_field: false }
    }

    /// A struct has the field `name`, and the program's has only `known`.
    fn unknown_field(name: &str, known: &[&str]) -> Self {
        let known =
            if known.is_empty() { "none".into() } else { format!("`{}`", known.join("`, `")) };
        let problem = format!("is not in the program's type, whose fields are: {known}");
        Self { path: vec![name.to_owned()], problem, is_unknown_field: true }
    }

    /// `found` is none of an enum's variants.
    pub(super) fn of_variants<'a>(names: impl IntoIterator<Item = &'a str>, found: &Value) -> Self {
        Self::new(&format!("one of `{}`", Vec::from_iter(names).join("`, `")), found)
    }

    /// A struct lacks a field whose type has no zero value.
    pub(super) fn missing_field(name: &str) -> Self {
        let problem = "is missing, and its type has no zero value to stand in for it".to_owned();
        Self { path: vec![name.to_owned()], problem, is_unknown_field: false }
    }

    /// A value has the right type, but is not one that the type can have.
    pub(crate) fn out_of_range(found: &Value) -> Self {
        let problem = format!("is {found}, which is out of its type's range");
        Self { path: Vec::new(), problem, is_unknown_field: false }
    }

    /// The same mismatch, seen from the struct or list that has it as `field`.
    pub fn within(mut self, field: &str) -> Self {
        self.path.push(field.to_owned());
        self
    }
}

impl From<Malformed> for Mismatch {
    fn from(Malformed(reason): Malformed) -> Self {
        Self {
            path: Vec::new(),
            problem: format!("cannot be read: {reason}"),
            is_unknown_field: false,
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path: Vec<_> = self.path.iter().rev().map(String::as_str).collect();
        match path.is_empty() {
            true => write!(f, "its value {}", self.problem),
            false => write!(f, "its field `{}` {}", path.join("."), self.problem),
        }
    }
}

impl std::error::Error for Mismatch {}

impl Value {
    /// Refuses anything but a struct whose fields are all among `known`, each once (F7). An unknown
    /// field that holds nothing is allowed, since no data is lost with it.
    #[doc(hidden)]
    pub fn refuse_other_fields(&self, known: &[&str]) -> Result<(), Mismatch> {
        let Self::Struct(fields) = self else { return Err(Mismatch::new("a struct", self)) };
        // Unless the program has changed, the fields are in the same order.
        if fields.iter().map(|(name, _)| name).eq(known) {
            return Ok(());
        }
        let mut unmet = known.to_vec();
        for (name, value) in fields {
            match unmet.iter().position(|known| known == name) {
                Some(place) => _ = unmet.swap_remove(place),
                None if *value == Self::UNIT => {}
                None => return Err(Mismatch::unknown_field(name, known)),
            }
        }
        Ok(())
    }
}
