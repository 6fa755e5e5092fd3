//! Reads a `snort.conf` as the keys that say the same: its variables, and the files that it includes.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::tree::{ConfigError, Node, Place};

/// The most files that may include each other in a row, and in all.
const INCLUDE_DEPTH: usize = 8;
const INCLUDE_LIMIT: usize = 1024;
/// The most that variables may grow a line to.
const LINE_LIMIT: usize = 1 << 20;

pub fn is_snort_file(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("conf") || end.eq_ignore_ascii_case("lua"))
}

pub fn read_file(path: &Path) -> Result<Node, ConfigError> {
    if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("lua")) {
        let reason = "minke runs no Lua: give the variables with `--set`, or as `ipvar` and `portvar` lines in a snort.conf";
        return Err(ConfigError::new(path.display(), reason));
    }
    let mut reader = Reader::default();
    reader.read(path, 0)?;
    Ok(reader.root)
}

#[derive(Default)]
struct Reader {
    root: Node,
    /// Each `var`, which may be part of a path.
    texts: BTreeMap<String, String>,
    rule_files: usize,
    includes: usize,
}

impl Reader {
    fn read(&mut self, path: &Path, depth: usize) -> Result<(), ConfigError> {
        let name: Rc<str> = path.to_string_lossy().into();
        let bytes = minke_rules::read_text(path)
            .map_err(|cause| ConfigError::new(&name, cause.to_string()))?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let (mut statement, mut first) = (String::new(), 1);
        for (line, number) in
            text.trim_start_matches('\u{feff}').split(['\n', '\r']).chain([""]).zip(1..)
        {
            let line = line.split('#').next().unwrap_or_default().trim();
            statement.extend([line.trim_end_matches('\\'), " "]);
            if !line.ends_with('\\') {
                let place = Place::File { name: Rc::clone(&name), line: first, column: 1 };
                self.obey(std::mem::take(&mut statement).trim(), &place, path, depth)?;
                first = number + 1;
            }
        }
        Ok(())
    }

    fn obey(
        &mut self,
        statement: &str,
        place: &Place,
        file: &Path,
        depth: usize,
    ) -> Result<(), ConfigError> {
        let (command, rest) = first_word(statement);
        let (name, value) = first_word(rest);
        let key = match &*command.to_ascii_lowercase() {
            "" => return Ok(()),
            "include" => {
                let path = file.with_file_name("").join(self.expand(rest, place)?);
                return self.include(&path, place, depth);
            }
            "ipvar" | "portvar" | "var" if value.is_empty() => {
                return Err(ConfigError::new(
                    place,
                    format!("`{command}` needs a name and a value"),
                ));
            }
            "ipvar" => format!("vars.address-groups.{name}"),
            "portvar" => format!("vars.port-groups.{name}"),
            "var" if name.contains("PORT") => format!("vars.port-groups.{name}"),
            "var" if is_address_list(value) => format!("vars.address-groups.{name}"),
            "var" => {
                self.texts.insert(name.to_owned(), self.expand(value, place)?);
                return Ok(());
            }
            // No key has such a name, so it is listed as ignored.
            other => format!("{other}.{}", name.trim_end_matches(':').replace('.', "-")),
        };
        self.set(key.trim_end_matches('.'), value, place)
    }

    fn include(&mut self, path: &Path, place: &Place, depth: usize) -> Result<(), ConfigError> {
        self.includes += 1;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let key = match &*name {
            "classification.config" => "classification-file".to_owned(),
            "reference.config" => "reference-config-file".to_owned(),
            _ if name.starts_with("threshold.") => "threshold-file".to_owned(),
            _ if name.ends_with(".rules") => {
                self.rule_files += 1;
                format!("rule-files.{}", self.rule_files)
            }
            _ if depth < INCLUDE_DEPTH && self.includes < INCLUDE_LIMIT => {
                return self.read(path, depth + 1);
            }
            _ => return Err(ConfigError::new(place, "too many files include each other")),
        };
        self.set(&key, &path.to_string_lossy(), place)
    }

    fn set(&mut self, key: &str, value: &str, place: &Place) -> Result<(), ConfigError> {
        *self.root.entry(key, 0, place)? = Node::new(Some(value.to_owned()), place.clone());
        Ok(())
    }

    /// Replaces each `$NAME` and `$(NAME)` in a path.
    fn expand(&self, text: &str, place: &Place) -> Result<String, ConfigError> {
        let mut pieces = text.trim_matches('"').split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let bare = || {
                piece.split_at(
                    piece
                        .find(|it: char| !it.is_alphanumeric() && it != '_')
                        .unwrap_or(piece.len()),
                )
            };
            let (name, rest) = piece
                .strip_prefix('(')
                .and_then(|inner| inner.split_once(')'))
                .unwrap_or_else(bare);
            let value =
                self.texts.get(name).filter(|value| expanded.len() + value.len() < LINE_LIMIT);
            let value = value.ok_or_else(|| {
                ConfigError::new(place, format!("`${name}` is not defined, or too long"))
            })?;
            expanded.extend([value, rest]);
        }
        Ok(expanded)
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// Old files define addresses with `var` too.
fn is_address_list(value: &str) -> bool {
    let first =
        value.trim_start_matches(['[', '!', ' ']).split([',', ']', ' ']).next().unwrap_or_default();
    let address = first.split('/').next().unwrap_or_default();
    first == "any"
        || address.parse::<std::net::IpAddr>().is_ok()
        || first.ends_with("_NET")
        || first.ends_with("_SERVERS")
}
