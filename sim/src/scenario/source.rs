//! TOML values with their positions in the file, so that each error can name its line.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::{ScenarioError, line_after};
use super::{keys, syntax};

pub(super) type Result<T> = std::result::Result<T, ScenarioError>;

const LONGEST_QUOTE: usize = 60;

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) file: &'a str,
    pub(super) text: &'a str,
}

impl<'a> Source<'a> {
    pub(super) fn parse(self) -> Result<Spanned<DeValue<'a>>> {
        let table = DeTable::parse(self.text).map_err(|error| {
            let place = self.text.floor_char_boundary(error.span().map_or(0, |span| span.start));
            let start = self.text[..place].rfind('\n').map_or(0, |newline| newline + 1);
            let end =
                self.text[place..].find('\n').map_or(self.text.len(), |length| place + length);
            let slip = syntax::slip(&self.text[start..place], &self.text[place..end]);
            let cause = slip.as_deref().unwrap_or(error.message());
            let line = quote(&self.text[start..end]);
            self.error(place, format_args!("{line}: not valid TOML: {cause}"))
        })?;
        Ok(Spanned::new(0..0, DeValue::Table(table.into_inner())))
    }

    fn error(self, place: usize, cause: impl Display) -> ScenarioError {
        ScenarioError::after(self.file, &self.text.as_bytes()[..place], cause)
    }
}

/// A piece of the file, on one line and of bounded length.
fn quote(text: &str) -> String {
    let mut letters = text.trim().chars().map(|letter| if letter == '\n' { ' ' } else { letter });
    let mut quote: String = letters.by_ref().take(LONGEST_QUOTE).collect();
    quote.extend(letters.next().map(|_| '…'));
    quote
}

/// A value, and the dotted key that leads to it.
#[derive(Clone)]
pub(super) struct Value<'a> {
    source: Source<'a>,
    /// Shared, since every item of a list has it.
    key: Rc<str>,
    value: &'a Spanned<DeValue<'a>>,
}

/// A table whose keys are all known.
pub(super) struct Table<'a> {
    whole: Value<'a>,
    entries: Vec<(&'static str, Value<'a>)>,
}

impl<'a> Value<'a> {
    pub(super) fn root(source: Source<'a>, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { source, key: Rc::default(), value }
    }

    pub(super) fn refuse(&self, cause: impl Display) -> ScenarioError {
        let Range { start, end } = self.value.span();
        let written = quote(&self.source.text[start..end]);
        // The span of a `[table]` is its header, and that of a dotted key's table is its key.
        let is_header = self.value.get_ref().is_table() && !written.starts_with('{');
        let subject = match is_header || written.starts_with("[[") {
            true => self.key.to_string(),
            false => format!("{} = {written}", self.key),
        };
        self.source.error(start, format_args!("{subject}: {cause}"))
    }

    pub(super) fn line(&self) -> usize {
        line_after(&self.source.text.as_bytes()[..self.value.span().start])
    }

    fn wrong_type(&self, expected: &str) -> ScenarioError {
        let found = match self.value.get_ref() {
            DeValue::String(_) => "text",
            DeValue::Integer(_) => "an integer",
            DeValue::Float(_) => "a float",
            DeValue::Boolean(_) => "a boolean",
            DeValue::Datetime(_) => "a date or time",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.refuse(format_args!("expected {expected}, found {found}"))
    }

    pub(super) fn boolean(&self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.wrong_type("true or false"))
    }

    pub(super) fn text(&self) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.wrong_type("text in quotes"))
    }

    pub(super) fn integer<T: TryFrom<i128> + PartialOrd + Display>(
        &self,
        range: RangeInclusive<T>,
    ) -> Result<T> {
        let integer =
            self.value.get_ref().as_integer().ok_or_else(|| self.wrong_type("an integer"))?;
        let wide = i128::from_str_radix(integer.as_str(), integer.radix()).ok();
        let within =
            wide.and_then(|wide| T::try_from(wide).ok()).filter(|value| range.contains(value));
        within.ok_or_else(|| {
            let (least, most) = range.into_inner();
            let is_signless = T::try_from(0).is_ok_and(|zero| zero == least);
            if is_signless && integer.as_str().starts_with('-') {
                return self.refuse("cannot be negative");
            }
            self.refuse(format_args!("is out of range; it must be from {least} to {most}"))
        })
    }

    /// Read as `f64`, and rounded to `f32`.
    pub(super) fn float(&self) -> Result<f32> {
        let wide = match self.value.get_ref() {
            DeValue::Float(float) => float.as_str().parse::<f64>().ok(),
            DeValue::Integer(integer) if integer.radix() == 10 => integer.as_str().parse().ok(),
            DeValue::Integer(integer) => u128::from_str_radix(integer.as_str(), integer.radix())
                .ok()
                .map(|whole| whole as f64),
            _ => return Err(self.wrong_type("a number")),
        };
        let finite = wide.map(|wide| wide as f32).filter(|float| float.is_finite());
        finite.ok_or_else(|| self.refuse("is not finite as a 32-bit float"))
    }

    /// The place of this word among `words`, whatever its letter case.
    pub(super) fn word(&self, words: &[&str]) -> Result<usize> {
        let text = self.text()?;
        let place = words.iter().position(|word| word.eq_ignore_ascii_case(text));
        place.ok_or_else(|| self.refuse(format_args!("unknown word; {}", suggest(text, words))))
    }

    /// `what` describes the items, for the error if this is not a list.
    pub(super) fn list(&self, what: impl Display) -> Result<Vec<Self>> {
        let list = self
            .value
            .get_ref()
            .as_array()
            .ok_or_else(|| self.wrong_type(&format!("a list of {what}")))?;
        Ok(list.iter().map(|value| Self { value, ..self.clone() }).collect())
    }

    pub(super) fn list_of<const N: usize>(&self, what: &str) -> Result<[Self; N]> {
        let wrong_length = |list: Vec<_>| {
            self.refuse(format_args!("expected a list of {what}, found a list of {}", list.len()))
        };
        self.list(what)?.try_into().map_err(wrong_length)
    }

    pub(super) fn table(&self, keys: &[&'static str]) -> Result<Table<'a>> {
        self.table_with(keys, str::eq)
    }

    /// A table whose keys are words, which may be in any letter case.
    pub(super) fn table_of_words(&self, words: &[&'static str]) -> Result<Table<'a>> {
        self.table_with(words, str::eq_ignore_ascii_case)
    }

    fn table_with(
        &self,
        keys: &[&'static str],
        is_same: fn(&str, &str) -> bool,
    ) -> Result<Table<'a>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.wrong_type("a table"))?;
        let mut in_file_order: Vec<_> = table.iter().collect();
        in_file_order.sort_by_key(|(key, _)| key.span().start);

        let mut entries: Vec<(&str, Self)> = Vec::new();
        for (written, value) in in_file_order {
            let value =
                Self { source: self.source, key: self.key_of(written.get_ref()).into(), value };
            let Some(&key) = keys.iter().find(|key| is_same(key, written.get_ref())) else {
                return Err(value.refuse(unknown_key(written.get_ref(), keys)));
            };
            if entries.iter().any(|&(earlier, _)| earlier == key) {
                return Err(value.refuse(format_args!("`{key}` is given twice")));
            }
            entries.push((key, value));
        }
        Ok(Table { whole: self.clone(), entries })
    }

    fn key_of(&self, entry: &str) -> String {
        if self.key.is_empty() { quote(entry) } else { format!("{}.{}", self.key, quote(entry)) }
    }
}

impl<'a> Table<'a> {
    pub(super) fn get(&self, key: &str) -> Option<&Value<'a>> {
        self.entries.iter().find(|(known, _)| *known == key).map(|(_, value)| value)
    }

    pub(super) fn required(&self, key: &str) -> Result<&Value<'a>> {
        let Value { source, value, .. } = &self.whole;
        self.get(key).ok_or_else(|| {
            let key = self.whole.key_of(key);
            source.error(value.span().start, format_args!("{key}: missing key; it is required"))
        })
    }

    pub(super) fn optional<T>(
        &self,
        key: &str,
        default: T,
        read: impl FnOnce(&Value<'a>) -> Result<T>,
    ) -> Result<T> {
        self.get(key).map_or(Ok(default), read)
    }
}

fn unknown_key(written: &str, known: &[&str]) -> String {
    let cause = format!("unknown key; {}", suggest(written, known));
    match keys::homes(written).as_slice() {
        [] => cause,
        homes => format!("{cause}; `{written}` belongs {}", homes.join(" or ")),
    }
}

fn suggest(written: &str, known: &[&str]) -> String {
    let written = quote(written).to_lowercase();
    let likeness = |known: &&&str| {
        strsim::jaro_winkler(&written, known)
            + strsim::normalized_damerau_levenshtein(&written, known)
    };
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or(&"");
    format!("the nearest is `{nearest}` (expected one of: {})", known.join(", "))
}
