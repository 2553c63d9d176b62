//! Text inside HTML and SVG.

use std::fmt::{self, Display, Write};

use ashlar_sim::scenario::printable;

/// Text that stays text, in an element or in a quoted attribute.
pub struct Text<T>(pub T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        printable(&self.0.to_string()).chars().try_for_each(|letter| match letter {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => f.write_char(letter),
        })
    }
}

/// The items, with `separator` between them.
pub fn joined(items: impl IntoIterator<Item: Display>, separator: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(separator)
}

/// Each entry is a CSS background and what it stands for.
pub fn legend<'a>(
    out: &mut String,
    entries: impl IntoIterator<Item = (impl Display, &'a str)>,
) -> fmt::Result {
    out.push_str("<ul class='legend'>");
    for (background, meaning) in entries {
        write!(out, "<li><i style='background:{background}'></i>{}</li>", Text(meaning))?;
    }
    writeln!(out, "</ul>")
}

/// Opens a table. A heading that starts with `>` is that of a column of numbers.
pub fn begin_table(out: &mut String, headings: &[&str]) -> fmt::Result {
    out.push_str("<table><thead><tr>");
    for heading in headings {
        match heading.strip_prefix('>') {
            Some(heading) => write!(out, "<th class='number'>{heading}</th>")?,
            None => write!(out, "<th>{heading}</th>")?,
        }
    }
    writeln!(out, "</tr></thead><tbody>")
}
