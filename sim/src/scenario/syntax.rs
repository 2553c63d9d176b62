//! Plain words for the common slips that the TOML parser names only by their effect.

/// The cause of a fault that lies between `before` and `rest` on one line, if it is a known slip.
pub(super) fn slip(before: &str, rest: &str) -> Option<String> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    if before.trim_end().ends_with('=') && (rest.is_empty() || rest.starts_with('#')) {
        return Some("the value is missing".to_owned());
    }
    if before.ends_with(is_digit) && rest.strip_prefix(',').is_some_and(|r| r.starts_with(is_digit))
    {
        return Some("a number has no commas; write it like 12000 or 0.5".to_owned());
    }
    // The parser guesses by the first letter, and calls `fog` or `train` an invalid boolean.
    if is_before_value(before) && rest.starts_with(char::is_alphabetic) {
        return Some(
            "put text in quotes; a boolean is `true` or `false`, in lower case".to_owned(),
        );
    }
    // Text in quotes and comments may hold any character.
    let is_in_quotes = before.matches('"').count() % 2 == 1 || before.contains('\'');
    let bare = rest.split(['"', '\'', '#']).next().filter(|_| !is_in_quotes)?;
    bare.chars().find_map(|letter| {
        let (what, remedy) = look_alike(letter)?;
        Some(format!("it has {what} (U+{:04X}); {remedy}", u32::from(letter)))
    })
}

fn is_before_value(before: &str) -> bool {
    let is_in_list = before.contains('=') && before.rfind('[') > before.rfind([']', '{']);
    match before.trim_end().chars().next_back() {
        Some('=') => true,
        Some('[' | ',') => is_in_list,
        _ => false,
    }
}

/// What word processors and web pages put into pasted text, and what to do about it.
fn look_alike(letter: char) -> Option<(&'static str, &'static str)> {
    match letter {
        '\u{2018}'..='\u{201f}' => Some(("a curly quote", "type a straight one")),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some(("a typographic dash", "type a plain `-`")),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {
            Some(("an invisible character", "delete it"))
        }
        _ if letter.is_whitespace() && !letter.is_ascii() => {
            Some(("a special space", "type a plain one"))
        }
        _ => None,
    }
}
