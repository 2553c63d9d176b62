//! The compiler's names for types, as a user would write them.

/// `a::Barrier<b::Tag>` becomes `Barrier<Tag>`.
pub(crate) fn without_paths(type_name: &str) -> String {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_{}".contains(letter);
    type_name
        .split(':')
        .fold(String::new(), |name, next| name.trim_end_matches(is_in_name).to_owned() + next)
}
