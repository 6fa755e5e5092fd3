//! Values, read as the types that their keys call for.

use std::ops::RangeInclusive;

use super::tree::{ConfigError, Node};

/// One key of a configuration, with its value. Reading the value marks the key as honoured.
#[derive(Clone, Debug)]
pub struct Setting<'a> {
    /// The names from the root down.
    pub path: Vec<&'a str>,
    pub node: &'a Node,
}

impl<'a> Setting<'a> {
    pub fn root(node: &'a Node) -> Self {
        Self { path: Vec::new(), node }
    }

    /// The settings below this one that match a dotted `pattern`, in which `*` is any one name.
    ///
    /// In a section with `enabled: no`, only that key counts.
    pub fn below(&self, pattern: &str) -> Vec<Self> {
        let mut found = vec![self.clone()];
        for wanted in pattern.split('.') {
            let open = found.iter().filter(|at| wanted == "enabled" || !at.node.is_switched_off());
            found = open
                .flat_map(Self::children)
                .filter(|child| wanted == "*" || child.name().replace('_', "-") == wanted)
                .collect();
        }
        // A key with nothing after it keeps its default.
        found.retain(|setting| setting.node.value.is_some() || !setting.node.children.is_empty());
        found
    }

    /// The value of the key `name` below this one, if there is such a key.
    pub fn optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Self) -> Result<T, ConfigError>,
    ) -> Result<Option<T>, ConfigError> {
        self.below(name).first().map(read).transpose()
    }

    pub fn children(&self) -> Vec<Self> {
        let child = |(name, node)| Self { path: [&self.path[..], &[name]].concat(), node };
        self.node.items().into_iter().map(child).collect()
    }

    /// The last name of its key.
    pub fn name(&self) -> &'a str {
        self.path.last().copied().unwrap_or_default()
    }

    /// An error that names the key.
    pub fn error(&self, problem: &str) -> ConfigError {
        ConfigError::new(&self.node.place, format!("`{}` {problem}", self.path.join(".")))
    }

    pub fn text(&self) -> Result<&'a str, ConfigError> {
        self.node.honoured.set(true);
        let value = self.node.value.as_deref();
        value.ok_or_else(|| self.error("takes one value, not a list or more keys"))
    }

    /// The values of a list. A single value is a list of one.
    pub fn list(&self) -> Result<Vec<&'a str>, ConfigError> {
        match self.node.value {
            Some(_) => Ok(vec![self.text()?]),
            None => self.children().iter().map(Self::text).collect(),
        }
    }

    pub fn flag(&self) -> Result<bool, ConfigError> {
        self.parsed("yes or no", parse_flag)
    }

    pub fn number<T: TryFrom<u64>>(&self) -> Result<T, ConfigError> {
        let most = u64::MAX >> (u64::BITS as usize - 8 * size_of::<T>());
        let parse = |text: &str| text.parse::<u64>().ok()?.try_into().ok();
        self.parsed(&format!("a whole number from 0 to {most}"), parse)
    }

    /// A number or a size in `range`.
    pub fn within(&self, range: RangeInclusive<usize>) -> Result<usize, ConfigError> {
        let parse = |text: &str| {
            usize::try_from(parse_size(text)?).ok().filter(|number| range.contains(number))
        };
        self.parsed(&format!("a number from {} to {}", range.start(), range.end()), parse)
    }

    /// A number of bytes.
    pub fn size<T: TryFrom<u64>>(&self) -> Result<T, ConfigError> {
        let bytes = self.parsed("a size such as 4096, 100kb, 1.5mb or 2gb", parse_size)?;
        bytes.try_into().map_err(|_| self.error("is too large"))
    }

    /// The meaning of one of a few words.
    pub fn choice<T: Copy>(&self, words: &[(&str, T)]) -> Result<T, ConfigError> {
        let names: Vec<_> = words.iter().map(|&(word, _)| word).collect();
        self.parsed(&format!("one of {}", names.join(", ")), |text| {
            let known = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
            known.map(|&(_, meaning)| meaning)
        })
    }

    pub fn parsed<T>(
        &self,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T, ConfigError> {
        let text = self.text()?.trim();
        parse(text).ok_or_else(|| self.error(&format!("must be {expected}, not `{text:.80}`")))
    }
}

pub fn parse_flag(text: &str) -> Option<bool> {
    match &*text.to_ascii_lowercase() {
        "yes" | "true" | "on" | "1" => Some(true),
        "no" | "false" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// Units are powers of 1024 however they are spelled, as in Suricata.
fn parse_size(text: &str) -> Option<u64> {
    let number = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let shift = match &*text[number.len()..].to_ascii_lowercase() {
        "" | "b" => 0,
        "kb" | "kib" => 10,
        "mb" | "mib" => 20,
        "gb" | "gib" => 30,
        _ => return None,
    };
    let bytes = number.trim_end().parse::<f64>().ok()? * f64::from(1 << shift);
    (0.0..u64::MAX as f64).contains(&bytes).then_some(bytes as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_units_and_fractions() {
        for (text, bytes) in [("0", 0), ("100kb", 102_400), ("1.5 MiB", 3 << 19), ("4GB", 4 << 30)]
        {
            assert_eq!(parse_size(text), Some(bytes), "{text}");
        }
        for text in ["", "kb", "-1", "1tb", "1 2", "inf", "nan", "99999999999999999999gb", "1é"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }
}
