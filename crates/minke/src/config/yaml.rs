//! YAML files to a tree of keys, with Suricata's includes and dotted keys.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use super::tree::{ConfigError, DEPTH_LIMIT, Node, Place, too_deep};

/// The bytes of files and nodes that a configuration may come to, aliases and includes expanded.
/// Suricata's own file takes 150 KB.
const SIZE_LIMIT: usize = 32 << 20;
/// How many files may be open at once. It also ends any cycle of includes.
const INCLUDE_LIMIT: usize = 16;

/// Reads the configuration in `path`.
pub fn read_file(path: &Path) -> Result<Node, ConfigError> {
    let mut root = Node::default();
    let mut loader = Loader::new(path.parent().unwrap_or(Path::new("")));
    loader.read_into(&mut root, 0, path, &Place::Flag("-c"))?;
    Ok(root)
}

/// Adds the keys in `text` to `root`.
pub fn read_text(root: &mut Node, name: &str, text: &str) -> Result<(), ConfigError> {
    Document::new(&mut Loader::new(Path::new("")), name, text).read_into(root, 0)
}

/// What the files of one configuration share.
struct Loader {
    /// Where included files are, unless their paths are absolute.
    folder: PathBuf,
    bytes_left: usize,
    open_files: usize,
}

impl Loader {
    fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), bytes_left: SIZE_LIMIT, open_files: 0 }
    }

    fn spend(&mut self, bytes: usize, place: &Place) -> Result<(), ConfigError> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| {
            let limit = SIZE_LIMIT >> 20;
            ConfigError::new(place, format!("the configuration expands to more than {limit} MB"))
        })?;
        Ok(())
    }

    /// Adds the keys in the file `path`, which was named at `place`, to `target`.
    fn read_into(
        &mut self,
        target: &mut Node,
        depth: usize,
        path: &Path,
        place: &Place,
    ) -> Result<(), ConfigError> {
        const COST_OF_OPENING: usize = 4096;
        let name = path.display().to_string();
        if self.open_files == INCLUDE_LIMIT {
            let problem = format!("includes nest more than {INCLUDE_LIMIT} deep");
            return Err(ConfigError::new(place, format!("{problem}: does {name} include itself?")));
        }
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(SIZE_LIMIT as u64).read_to_end(&mut bytes))
            .map_err(|cause| ConfigError::new(place, format!("cannot read {name}: {cause}")))?;
        self.spend(COST_OF_OPENING + bytes.len(), place)?;
        let bytes = minke_rules::as_utf8(bytes);
        // The parser would take a NUL for the end of the file, and drop the rest unseen.
        if bytes.contains(&0) {
            return Err(ConfigError::new(place, format!("{name} is not a text file")));
        }
        let text = String::from_utf8_lossy(&bytes);
        self.open_files += 1;
        Document::new(self, &name, text.trim_start_matches('\u{feff}')).read_into(target, depth)?;
        self.open_files -= 1;
        Ok(())
    }

    /// Adds to `target` the keys of the file, or of each in the list, that `names` gives.
    fn include(
        &mut self,
        target: &mut Node,
        depth: usize,
        names: &Node,
    ) -> Result<(), ConfigError> {
        for node in names.items().into_iter().map(|(_, item)| item).chain([names]) {
            if let Some(name) = &node.value {
                self.read_into(target, depth, &self.folder.join(name), &node.place)?;
            }
        }
        Ok(())
    }
}

/// One file being read.
struct Document<'a> {
    loader: &'a mut Loader,
    name: Rc<str>,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
}

impl<'a> Document<'a> {
    fn new(loader: &'a mut Loader, name: &str, text: &'a str) -> Self {
        let parser = Parser::new_from_str(text);
        Self { loader, name: name.into(), parser, anchors: HashMap::new() }
    }

    fn place(&self, marker: &Marker) -> Place {
        Place::File { name: Rc::clone(&self.name), line: marker.line(), column: marker.col() + 1 }
    }

    fn next(&mut self) -> Result<(Event<'a>, Place), ConfigError> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.place(&span.start))),
            Some(Err(error)) => {
                let message = format!("this is not valid YAML: {}", error.info());
                Err(ConfigError::new(self.place(error.marker()), message))
            }
            None => Err(ConfigError::new(&self.name, "the file ends too early")),
        }
    }

    fn read_into(mut self, target: &mut Node, depth: usize) -> Result<(), ConfigError> {
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok(()),
                (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
                (Event::MappingStart(..), _) => self.mapping(target, depth)?,
                // The file that `key: !include file` names may hold a list.
                (Event::SequenceStart(..), _) if depth > 0 => self.sequence(target, depth)?,
                (Event::Scalar(text, style, ..), _) if is_null(&text, style) => {}
                (_, place) => return Err(ConfigError::new(place, "expected `key: value`")),
            }
        }
    }

    /// The node that starts with `event`, at level `depth`.
    fn node(&mut self, event: Event<'a>, place: Place, depth: usize) -> Result<Node, ConfigError> {
        if depth > DEPTH_LIMIT {
            return Err(too_deep(&place));
        }
        let mut node = Node::new(None, place);
        self.loader.spend(size_of::<Node>(), &node.place)?;
        let anchor = match event {
            Event::Scalar(text, style, anchor, tag) => {
                if tag.is_some_and(|tag| tag.suffix == "include") {
                    let name = Node::new(Some(text.into_owned()), node.place.clone());
                    self.loader.include(&mut node, depth, &name)?;
                } else if !is_null(&text, style) {
                    node.value = Some(text.into_owned());
                }
                anchor
            }
            Event::SequenceStart(anchor, _) => self.sequence(&mut node, depth).map(|()| anchor)?,
            Event::MappingStart(anchor, _) => self.mapping(&mut node, depth).map(|()| anchor)?,
            Event::Alias(anchor) => return self.alias(anchor, &node.place, depth),
            _ => return Err(ConfigError::new(node.place, "expected a value")),
        };
        if anchor != 0 {
            self.loader.spend(node.size(), &node.place)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, place: &Place, depth: usize) -> Result<Node, ConfigError> {
        let Some(node) = self.anchors.get(&anchor) else {
            return Err(ConfigError::new(place, "this alias is inside the value that it names"));
        };
        if depth + node.height() > DEPTH_LIMIT {
            return Err(too_deep(place));
        }
        self.loader.spend(node.size(), place)?;
        Ok(node.clone())
    }

    fn sequence(&mut self, target: &mut Node, depth: usize) -> Result<(), ConfigError> {
        loop {
            let item = match self.next()? {
                (Event::SequenceEnd, _) => return Ok(()),
                (event, place) => self.node(event, place, depth + 1)?,
            };
            target.children.insert(target.children.len().to_string(), item);
        }
    }

    /// A key that is written again replaces what it was, as in Suricata.
    fn mapping(&mut self, target: &mut Node, depth: usize) -> Result<(), ConfigError> {
        loop {
            let (key, key_place) = match self.next()? {
                (Event::MappingEnd, _) => return Ok(()),
                (Event::Scalar(key, ..), place) => (key, place),
                (_, place) => return Err(ConfigError::new(place, "a key must be plain text")),
            };
            let levels = key.split('.').count();
            self.loader.spend(levels * size_of::<Node>(), &key_place)?;
            let (event, place) = self.next()?;
            let is_list = matches!(event, Event::SequenceStart(..));
            let node = self.node(event, place, depth + levels)?;
            match &*key {
                "include" => self.loader.include(target, depth, &node)?,
                "<<" if is_list => node.items().iter().for_each(|(_, item)| merge(target, item)),
                "<<" => merge(target, &node),
                _ => *target.entry(&key, depth, &key_place)? = node,
            }
        }
    }
}

/// YAML's `<<`: takes the keys that `target` lacks.
fn merge(target: &mut Node, defaults: &Node) {
    for (name, node) in &defaults.children {
        target.children.entry(name.clone()).or_insert_with(|| node.clone());
    }
}

fn is_null(text: &str, style: ScalarStyle) -> bool {
    style == ScalarStyle::Plain && matches!(text, "" | "~" | "null" | "Null" | "NULL")
}
