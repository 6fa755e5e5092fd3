//! What the sections share: the chosen inputs, and the engines that are slow to build.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use minke_match::InstructionSet;

use crate::engine::{Contender, Engine};
use crate::hyperscan::{self, Hyperscan};
use crate::options::{Options, allows};
use crate::patterns::PatternSet;
use crate::payload::{self, Payload};
use crate::race::Field;
use crate::report::{Report, whole};

#[derive(Clone)]
pub struct Built {
    pub engine: Rc<Engine>,
    /// How long the build took, unless the engine came from the cache.
    pub seconds: Option<f64>,
}

impl Built {
    pub fn new(contender: Contender, set: &PatternSet) -> Result<Self> {
        let start = Instant::now();
        let engine = contender.build(&set.literals);
        let seconds = Some(start.elapsed().as_secs_f64());
        let engine = engine.with_context(|| format!("building {contender} for {}", set.name))?;
        Ok(Self { engine: Rc::new(engine), seconds })
    }
}

pub struct Bench<'a> {
    pub options: &'a Options,
    pub sets: Vec<PatternSet>,
    pub payloads: Vec<Payload>,
    rivals: RefCell<HashMap<(Contender, String), Built>>,
}

impl<'a> Bench<'a> {
    pub fn load(options: &'a Options) -> Result<Self> {
        let mut sets = PatternSet::read_folder(&options.patterns)?;
        for name in &options.sets {
            let known = sets.iter().any(|set| set.name == *name);
            ensure!(known, "{} holds no {name}.txt", options.patterns.display());
        }
        sets.retain(|set| allows(&options.sets, &set.name));
        let length = usize::from(options.megabytes) * 1_000_000;
        let names = payload::NAMES.into_iter().filter(|name| allows(&options.payload, name));
        let payloads = names.map(|name| Payload::load(&options.payloads, name, length));
        Ok(Self {
            options,
            sets,
            payloads: payloads.collect::<Result<_>>()?,
            rivals: RefCell::default(),
        })
    }

    /// Those of `contenders` that the command line and the CPU allow.
    pub fn chosen(&self, contenders: impl IntoIterator<Item = Contender>) -> Vec<Contender> {
        let wanted = |it: &Contender| it.runs_here() && allows(&self.options.contenders, it);
        contenders.into_iter().filter(wanted).collect()
    }

    pub fn field(&self, contenders: &[Contender], set: &PatternSet) -> Result<Field> {
        let entry = |&contender: &Contender| Ok((contender, self.build(contender, set)?.engine));
        contenders.iter().map(entry).collect::<Result<_>>().map(Field)
    }

    /// Hyperscan and the DFA take seconds to build, so those of the sets from files are kept.
    pub fn build(&self, contender: Contender, set: &PatternSet) -> Result<Built> {
        let key = (contender, set.name.clone());
        if let Some(built) = self.rivals.borrow().get(&key) {
            return Ok(built.clone());
        }
        let built = match (contender, &self.options.cache) {
            (Contender::Hyperscan, Some(folder)) => cached_hyperscan(folder, set)?,
            _ => Built::new(contender, set)?,
        };
        let is_rival = matches!(contender, Contender::Hyperscan | Contender::Dfa);
        if is_rival && self.sets.iter().any(|known| known.name == set.name) {
            self.rivals.borrow_mut().insert(key, built.clone());
        }
        Ok(built)
    }

    pub fn describe(&self) -> Report {
        let cpu = system_value("/proc/cpuinfo", "model name").unwrap_or("An unnamed CPU".into());
        let model = |key| system_value("/proc/cpuinfo", key).unwrap_or("unknown".into());
        let sets = self
            .sets
            .iter()
            .map(|set| format!("{} ({})", set.name, whole(set.literals.len() as f64)));
        let mut report = Report::default();
        report.paragraph(&format!(
            "{cpu} (family {}, model {}), {} cores, {} kernel. Hyperscan {}. \
             {} MB of each payload, best of {} rounds.\nSets and their patterns: {}.",
            model("cpu family"),
            model("model"),
            cores(),
            InstructionSet::detect(),
            hyperscan::version(),
            self.options.megabytes,
            self.options.rounds,
            sets.collect::<Vec<_>>().join(", "),
        ));
        report
    }
}

fn cached_hyperscan(folder: &Path, set: &PatternSet) -> Result<Built> {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&set.literals);
    let path = folder.join(format!("{hash:016x}.hyperscan"));
    // A file that is cut short or from another version is compiled anew.
    if let Some(database) =
        fs::read(&path).ok().and_then(|bytes| Hyperscan::deserialize(&bytes).ok())
    {
        return Ok(Built { engine: Rc::new(Engine::Hyperscan(database)), seconds: None });
    }
    let built = Built::new(Contender::Hyperscan, set)?;
    if let Engine::Hyperscan(database) = &*built.engine {
        let bytes = database.serialize()?;
        let saved = fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes));
        saved.with_context(|| path.display().to_string())?;
    }
    Ok(built)
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The value on the first `key: value` line of a file under /proc.
pub fn system_value(path: &str, key: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let (_, value) = text
        .lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| name.trim() == key)?;
    Some(value.trim().to_owned())
}
