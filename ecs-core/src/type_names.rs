//! The compiler's names for types, as a user would write them.

/// `a::Barrier<b::Tag>` becomes `Barrier<Tag>`.
pub(crate) fn without_paths(type_name: &str) -> String {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_{}".contains(letter);
    let mut name = String::with_capacity(type_name.len());
    for next in type_name.split(':') {
        name.truncate(name.trim_end_matches(is_in_name).len());
        name.push_str(next);
    }
    name
}
