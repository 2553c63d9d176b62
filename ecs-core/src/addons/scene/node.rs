//! A scene as it was written: a tree that no format and no world has a say in.

use super::limits::BYTES_PER_VALUE;

/// How an empty option, a null entity and the default archetype are written, since TOML has no null.
pub(super) const NONE: &str = "None";
pub(super) const SOME: &str = "Some";

/// An error quotes no more of a name.
const MOST_QUOTED_CHARS: usize = 100;

/// An error lists the known names if none is near, and there are no more than this.
const MOST_LISTED: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    Null,
    /// RON's `()`.
    Unit,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

/// What is wrong with one node.
pub(super) struct Fault {
    /// Its address, from which its place is worked out only if there is an error to report.
    node: *const Node,
    pub(super) problem: String,
}

impl Node {
    pub(super) fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// A map of one entry, as an enum's variant is written.
    pub(super) fn tagged(tag: &str, inner: Self) -> Self {
        Self::Map(vec![(Self::text(tag), inner)])
    }

    /// The tag's node, its name and the content of a map of one entry.
    pub(super) fn as_tagged(&self) -> Option<(&Self, &str, &Self)> {
        let Self::Map(entries) = self else { return None };
        let [(tag @ Self::Text(name), inner)] = &**entries else { return None };
        Some((tag, name, inner))
    }

    /// What is inside RON's `Health(..)`, if `is_name` takes that word.
    pub(super) fn inside_name(&self, is_name: impl Fn(&str) -> bool) -> Option<&Self> {
        self.as_tagged().filter(|own| is_name(own.1)).map(|own| own.2)
    }

    pub(super) fn is_none(&self) -> bool {
        matches!(self, Self::Null) || matches!(self, Self::Text(text) if text == NONE)
    }

    pub(super) fn is_empty_map(&self) -> bool {
        self.as_map().is_ok_and(<[_]>::is_empty)
    }

    pub(super) fn as_name(&self) -> Result<&str, Fault> {
        if let Self::Text(text) = self { Ok(text) } else { Err(self.expected("a name")) }
    }

    pub(super) fn as_list(&self) -> Result<&[Self], Fault> {
        if let Self::List(elements) = self { Ok(elements) } else { Err(self.expected("a list")) }
    }

    pub(super) fn as_map(&self) -> Result<&[(Self, Self)], Fault> {
        match self {
            Self::Map(entries) => Ok(entries),
            Self::Unit => Ok(&[]),
            _ => Err(self.expected("a map")),
        }
    }

    /// How many values it counts as.
    pub(super) fn weight(&self) -> usize {
        1 + match self {
            Self::Text(text) => text.len() / BYTES_PER_VALUE,
            Self::List(elements) => elements.iter().map(Self::weight).sum(),
            Self::Map(entries) => entries.iter().map(|(_, value)| value.weight()).sum(),
            _ => 0,
        }
    }

    /// Whether its lists and maps are nested more than `most` deep.
    pub(super) fn is_deeper_than(&self, most: usize) -> bool {
        match self {
            Self::List(all) => most == 0 || all.iter().any(|own| own.is_deeper_than(most - 1)),
            Self::Map(all) => most == 0 || all.iter().any(|own| own.1.is_deeper_than(most - 1)),
            _ => false,
        }
    }

    pub(super) fn fault(&self, problem: impl ToString) -> Fault {
        Fault { node: self, problem: problem.to_string() }
    }

    pub(super) fn expected(&self, what: &str) -> Fault {
        let found = match self {
            Self::Null => "null".to_owned(),
            Self::Unit => "`()`".to_owned(),
            Self::Bool(flag) => format!("`{flag}`"),
            Self::Integer(number) => format!("`{number}`"),
            Self::Float(number) => format!("`{number:?}`"),
            Self::Text(text) => format!("the text `{}`", quoted(text)),
            Self::List(elements) => format!("a list of {}", elements.len()),
            Self::Map(_) => "a map".to_owned(),
        };
        self.fault(format!("expected {what}, but found {found}"))
    }

    /// This node has a name that is not among the `known` ones of its sort, such as "field".
    pub(super) fn unknown<'a>(
        &self,
        sort: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Fault {
        let name = quoted(self.as_name().unwrap_or_default());
        let lower = name.to_lowercase();
        let mut known = Vec::from_iter(known.into_iter().map(quoted));
        known.sort_unstable();
        let scored =
            known.iter().rev().map(|own| (strsim::jaro_winkler(&lower, &own.to_lowercase()), own));
        let hint = match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            None => ", nor any other".to_owned(),
            Some((_, nearest)) if is_near(&name, nearest) => {
                format!("; the nearest is `{nearest}`")
            }
            Some(_) if known.len() <= MOST_LISTED => format!(", only `{}`", known.join("`, `")),
            Some(_) => String::new(),
        };
        self.fault(format!("there is no {sort} `{name}`{hint}"))
    }

    /// The path from here to the fault's node, and how many nodes a parser meets before that one.
    pub(super) fn place_of(&self, fault: &Fault) -> Option<(String, usize)> {
        let (mut steps, mut earlier) = (Vec::new(), 0);
        self.search(fault.node, &mut steps, &mut earlier).then(|| {
            (String::from_iter(steps.into_iter().rev()).trim_start_matches('.').into(), earlier)
        })
    }

    /// `steps` gets the path backwards.
    fn search(&self, wanted: *const Self, steps: &mut Vec<String>, earlier: &mut usize) -> bool {
        if std::ptr::eq(self, wanted) {
            return true;
        }
        *earlier += 1;
        let mut leads_there = |node: &Self| node.search(wanted, steps, earlier);
        let step = match self {
            Self::List(elements) => (elements.iter().position(leads_there))
                .map(|place| format!("[{}]", elements[place].label().unwrap_or(place.to_string()))),
            Self::Map(entries) => (entries.iter())
                .find(|(key, value)| leads_there(key) || leads_there(value))
                .map(|(key, _)| format!(".{}", quoted(key.as_name().unwrap_or("?")))),
            _ => None,
        };
        step.map(|step| steps.push(step)).is_some()
    }

    /// The `name` in a map, which says more in a path than the map's place in its list.
    fn label(&self) -> Option<String> {
        let is_name = |(key, _): &&(Self, _)| key.as_name().is_ok_and(|key| key == "name");
        self.as_map().ok()?.iter().find(is_name)?.1.as_name().ok().map(quoted)
    }
}

/// Whether one may be a slip for the other: up to a third of its letters are wrong.
pub(super) fn is_near(name: &str, known: &str) -> bool {
    let (name, known) = (quoted(name).to_lowercase(), quoted(known).to_lowercase());
    strsim::osa_distance(&name, &known) <= (name.chars().count() / 3).max(1)
}

/// A name from a scene, made short and safe to print.
pub(super) fn quoted(name: &str) -> String {
    name.chars().take(MOST_QUOTED_CHARS).flat_map(char::escape_debug).collect()
}
