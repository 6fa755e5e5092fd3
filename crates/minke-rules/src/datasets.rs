//! The datasets of one load, and the files that they are read from and written to.

use std::net::{IpAddr, Ipv4Addr};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use foldhash::HashSet;

use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::model::{Dataset, DatasetKind};
use crate::source::Source;
use crate::values::{hex_bytes, number};

const DEFAULT_MEMORY_CAP: usize = 64 << 20;

pub(crate) const KINDS: &[(&str, DatasetKind)] = &[
    ("string", DatasetKind::Text),
    ("md5", DatasetKind::Digest(16)),
    ("sha256", DatasetKind::Digest(32)),
    ("ipv4", DatasetKind::Ipv4),
    ("ip", DatasetKind::Ip),
    ("ipv6", DatasetKind::Ip),
];

/// What a rule or the configuration says about a dataset. Several may describe one.
#[derive(Clone, Copy, Debug, Default)]
pub struct DatasetSpec<'a> {
    /// Its name.
    pub name: &'a str,
    /// What it holds: `string`, `md5`, `sha256`, `ipv4` or `ip`.
    pub kind: Option<&'a str>,
    /// A file that it starts from.
    pub load: Option<&'a str>,
    /// A file that it is written to.
    pub save: Option<&'a str>,
    /// A file for both, which need not exist yet.
    pub state: Option<&'a str>,
    /// The most bytes that rules may add.
    pub memory_cap: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Datasets {
    pub sets: Vec<Dataset>,
    /// Where files are sought when they are not beside the rule that names them.
    pub rule_folder: PathBuf,
    /// Where datasets are saved.
    pub data_folder: PathBuf,
    loaded: HashSet<(u32, PathBuf)>,
}

impl Datasets {
    /// Adds what `spec`, which stands in the file `beside`, says. Gives the dataset's index.
    pub fn define(&mut self, spec: DatasetSpec<'_>, beside: &Path) -> Parsed<u32> {
        let kind = spec.kind.map(|kind| crate::values::choose(kind, KINDS)).transpose()?;
        if spec.state.is_some() && spec.load.or(spec.save).is_some() {
            refuse!("`state` does not mix with `load` and `save`");
        }
        let saved_to = spec.save.or(spec.state).map(|name| self.writable(name)).transpose()?;
        let source = match spec.load {
            Some(name) => Some(self.find(name, beside)),
            None => saved_to.clone().filter(|path| spec.state.is_some() && path.exists()),
        };
        let index = self.open(spec.name, kind, source)?;
        let set = &mut self.sets[index as usize];
        if saved_to.is_some() && set.saved_to.is_some() && saved_to != set.saved_to {
            refuse!("the dataset {} is already saved to another file", Quoted(spec.name));
        }
        set.saved_to = set.saved_to.take().or(saved_to);
        set.memory_cap = spec.memory_cap.unwrap_or(set.memory_cap);
        Ok(index)
    }

    /// The dataset of a file that lists digests, as `md5sum` writes them.
    pub fn digests(&mut self, name: &str, length: usize, beside: &Path) -> Parsed<u32> {
        let path = self.find(name, beside);
        self.open(
            &format!("{length}:{}", path.display()),
            Some(DatasetKind::Digest(length)),
            Some(path),
        )
    }

    /// A set that cannot be read is not made, so that each rule on it is refused.
    fn open(
        &mut self,
        name: &str,
        kind: Option<DatasetKind>,
        file: Option<PathBuf>,
    ) -> Parsed<u32> {
        let known = self.sets.iter().position(|set| *set.name == *name);
        let kind = match (known.map(|index| self.sets[index].kind), kind) {
            (Some(earlier), Some(kind)) if earlier != kind => {
                refuse!("the dataset {} already has another type", Quoted(name));
            }
            (Some(kind), _) | (_, Some(kind)) => kind,
            (None, None) => {
                return Err(Fault::new(format!("the dataset {} has no type", Quoted(name)))
                    .help("add `type string`, `md5`, `sha256`, `ipv4` or `ip`"));
            }
        };
        let index = known.unwrap_or(self.sets.len()) as u32;
        let unread = file.filter(|path| !self.loaded.contains(&(index, path.clone())));
        let members = unread.as_deref().map(|path| read(path, kind)).transpose()?;
        self.loaded.extend(unread.map(|path| (index, path)));
        if known.is_none() {
            let (name, members, memory_cap) =
                (Arc::from(name), Default::default(), DEFAULT_MEMORY_CAP);
            self.sets.push(Dataset { name, kind, members, memory_cap, saved_to: None });
        }
        self.sets[index as usize].members.extend(members.into_iter().flatten());
        Ok(index)
    }

    fn find(&self, name: &str, beside: &Path) -> PathBuf {
        let folders = [beside.parent().unwrap_or(beside), &self.rule_folder, &self.data_folder];
        let places = folders.map(|folder| folder.join(name));
        places.iter().find(|path| path.exists()).unwrap_or(&places[0]).clone()
    }

    /// Rules come from others, and must not be able to overwrite any file that they like.
    fn writable(&self, name: &str) -> Parsed<PathBuf> {
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            refuse!("{} must be a plain name within the data folder", Quoted(name));
        }
        Ok(self.data_folder.join(name))
    }
}

fn read(path: &Path, kind: DatasetKind) -> Parsed<Vec<(Box<[u8]>, u16)>> {
    let source = Source::read(path).map_err(|error| Fault::new(error.to_string()))?;
    let member = |line: crate::source::Line<'_>| {
        parse(line.text(), kind).map_err(|fault| {
            Fault::new(format!("{}:{}: {}", path.display(), line.number, fault.message))
        })
    };
    source.lines().map(member).collect()
}

fn parse(line: &str, kind: DatasetKind) -> Parsed<(Box<[u8]>, u16)> {
    // After a digest, `md5sum` writes the file's name.
    let line = match line.split_once(char::is_whitespace) {
        Some((digest, rest)) if !digest.contains(',') && !rest.trim_start().starts_with(',') => {
            if matches!(kind, DatasetKind::Digest(_)) { digest } else { line }
        }
        _ => line,
    };
    let (text, score) = line.split_once(',').unwrap_or((line, "0"));
    let text = text.trim();
    let (value, wanted) = match kind {
        DatasetKind::Text => (STANDARD_PAD_INDIFFERENT.decode(text).ok(), "base64".to_owned()),
        DatasetKind::Digest(length) => (hex_bytes(text), format!("{} hex digits", 2 * length)),
        DatasetKind::Ipv4 | DatasetKind::Ip => {
            (text.parse().ok().map(octets), "an address of the dataset's type".to_owned())
        }
    };
    let key = value.as_deref().and_then(|value| kind.key(value));
    let key = key.ok_or_else(|| Fault::expected(&wanted, text))?;
    Ok((key.into(), number(score.trim(), 0..=u16::MAX)?))
}

fn octets(address: IpAddr) -> Vec<u8> {
    match address {
        IpAddr::V4(address) => address.octets().into(),
        IpAddr::V6(address) => address.octets().into(),
    }
}

impl DatasetKind {
    /// A member as a line of a file, without the line break.
    pub fn spell(self, key: &[u8], score: u16) -> String {
        let value = match (self, <[u8; 4]>::try_from(key), <[u8; 16]>::try_from(key)) {
            (Self::Ipv4, Ok(octets), _) => Ipv4Addr::from(octets).to_string(),
            (Self::Ip, Ok(octets), _) => Ipv4Addr::from(octets).to_ipv6_mapped().to_string(),
            (Self::Ip, _, Ok(octets)) => IpAddr::from(octets).to_string(),
            (Self::Text, ..) => STANDARD.encode(key),
            _ => key.iter().map(|byte| format!("{byte:02x}")).collect(),
        };
        if score == 0 { value } else { format!("{value},{score}") }
    }
}
