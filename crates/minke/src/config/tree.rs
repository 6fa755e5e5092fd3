//! A configuration as nested keys, before any has a meaning.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

/// The most levels that keys may nest. Suricata's own file needs eight.
pub const DEPTH_LIMIT: usize = 32;

/// Where a key was written.
#[derive(Clone, Debug, Default)]
pub enum Place {
    /// In a file, with line and column counted from 1.
    File { name: Rc<str>, line: usize, column: usize },
    /// After this flag of the command line.
    Flag(&'static str),
    #[default]
    BuiltIn,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { name, line, column } => write!(formatter, "{name}:{line}:{column}"),
            Self::Flag(flag) => formatter.write_str(flag),
            Self::BuiltIn => formatter.write_str("the defaults"),
        }
    }
}

/// A mistake in the configuration.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub struct ConfigError {
    place: String,
    message: String,
}

impl ConfigError {
    pub fn new(place: impl fmt::Display, message: impl Into<String>) -> Self {
        Self { place: place.to_string(), message: message.into() }
    }
}

/// A key's value and the keys below it. The items of a list are keys named 0, 1, 2 and so on.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Option<String>,
    pub children: BTreeMap<String, Node>,
    pub place: Place,
    /// Whether the value had an effect. Those that had none are reported.
    pub honoured: Cell<bool>,
}

impl Node {
    pub fn new(value: Option<String>, place: Place) -> Self {
        Self { value, place, ..Self::default() }
    }

    /// The children, with list items in the order of their numbers.
    pub fn items(&self) -> Vec<(&str, &Node)> {
        let mut items: Vec<_> = self.children.iter().map(|(name, node)| (&**name, node)).collect();
        items.sort_by_key(|(name, _)| name.parse::<u64>().ok());
        items
    }

    /// The node that a dotted `key` names, made if need be. `depth` is the level of `self`.
    pub fn entry(
        &mut self,
        key: &str,
        depth: usize,
        place: &Place,
    ) -> Result<&mut Node, ConfigError> {
        if depth + key.split('.').count() > DEPTH_LIMIT {
            return Err(too_deep(place));
        }
        Ok(key.split('.').fold(self, |parent, name| {
            let child = parent.children.entry(name.to_owned());
            child.or_insert_with(|| Node::new(None, place.clone()))
        }))
    }

    /// Gives `key` a value from the command line.
    pub fn set(&mut self, key: &str, value: &str, flag: &'static str) -> Result<(), ConfigError> {
        let place = Place::Flag(flag);
        *self.entry(key, 0, &place)? = Node::new(Some(value.to_owned()), place.clone());
        Ok(())
    }

    /// Lists all the keys below it by their dotted names, each after `prefix`.
    pub fn flatten(&self, prefix: &str, out: &mut Vec<(String, Option<String>)>) {
        for (name, child) in self.items() {
            out.push((format!("{prefix}{name}"), child.value.clone()));
            child.flatten(&format!("{prefix}{name}."), out);
        }
    }

    /// Whether it is a section with `enabled: no`.
    pub fn is_switched_off(&self) -> bool {
        let enabled = self.children.get("enabled").and_then(|node| node.value.as_deref());
        enabled.and_then(super::value::parse_flag) == Some(false)
    }

    /// The number of levels below it.
    pub fn height(&self) -> usize {
        self.children.values().map(|child| child.height() + 1).max().unwrap_or(0)
    }

    /// About how many bytes it takes, with all below it.
    pub fn size(&self) -> usize {
        let below: usize = self.children.iter().map(|(name, node)| name.len() + node.size()).sum();
        size_of::<Self>() + self.value.as_ref().map_or(0, String::len) + below
    }
}

pub fn too_deep(place: &Place) -> ConfigError {
    ConfigError::new(place, format!("keys nest more than {DEPTH_LIMIT} levels deep"))
}
