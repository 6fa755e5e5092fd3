//! What the rules of one load share: definitions, and one copy of each repeated value.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::catalog::{Classifications, References};
use crate::datasets::Datasets;
use crate::diagnostic::{Fault, Parsed};
use crate::model::{AddressSet, Metadata, PortSet};
use crate::reputation::Reputation;
use crate::values::first_word;
use crate::variables::Variables;

#[derive(Default)]
pub(crate) struct Context {
    pub variables: Variables,
    pub limits: crate::RuleLimits,
    pub classifications: Classifications,
    pub references: References,
    pub datasets: Datasets,
    pub reputation: Reputation,
    pub countries: Option<Arc<maxminddb::Reader<Vec<u8>>>>,
    /// Whether it serves a thread that reads ahead, and so may define no dataset.
    pub is_fork: bool,
    /// The warnings about the rule being read.
    pub warnings: Vec<Fault>,
    /// The messages of the warnings that are given only once.
    warned: HashSet<String>,
    strings: HashSet<Arc<str>>,
    metadata: HashMap<Box<str>, Metadata>,
    address_lists: HashMap<Box<str>, Arc<AddressSet>>,
    port_lists: HashMap<Box<str>, Arc<PortSet>>,
}

impl Context {
    pub fn new(variables: Variables) -> Self {
        Self { variables, ..Self::default() }
    }

    /// A copy of the definitions that most rules need. A rule that needs more fails in it.
    pub fn fork(&self) -> Self {
        let (classifications, references) = (self.classifications.clone(), self.references.clone());
        Self {
            classifications,
            references,
            limits: self.limits,
            is_fork: true,
            ..Self::new(self.variables.clone())
        }
    }

    /// The datasets, which get their numbers in the order of the rules that name them.
    pub fn datasets_in_order(&mut self) -> Parsed<&mut Datasets> {
        if self.is_fork {
            Err(Fault::new("a dataset must wait for its turn"))
        } else {
            Ok(&mut self.datasets)
        }
    }

    /// Whether the last rule gave warnings. They are forgotten, as if it had not been read.
    pub fn take_back_warnings(&mut self) -> bool {
        self.warned.clear();
        self.warnings.drain(..).count() > 0
    }

    pub fn intern(&mut self, text: &str) -> Arc<str> {
        if let Some(shared) = self.strings.get(text) {
            return shared.clone();
        }
        let shared = Arc::<str>::from(text);
        self.strings.insert(shared.clone());
        shared
    }

    /// The key and value of a metadata entry. A key without a value has no place in an alert.
    pub fn metadata(&mut self, entry: &str) -> Option<Metadata> {
        if let Some(pair) = self.metadata.get(entry) {
            return Some(pair.clone());
        }
        let (key, value) = Some(first_word(entry)).filter(|(_, value)| !value.is_empty())?;
        let pair = Arc::new((key.into(), value.into()));
        Some(self.metadata.entry(entry.into()).or_insert(pair).clone())
    }

    /// Warns of a fault in the definitions, which any number of rules may meet.
    pub fn warn_once(&mut self, fault: Fault) {
        if self.warned.insert(fault.message.clone()) {
            self.warnings.push(fault);
        }
    }

    pub fn addresses(&mut self, text: &str) -> Parsed<Arc<AddressSet>> {
        if let Some(set) = self.address_lists.get(text) {
            return Ok(set.clone());
        }
        let (set, widened) = self.variables.address_list(text)?;
        if let Some(fault) = widened.map(read_as_any) {
            self.warn_once(fault);
        }
        Ok(self.address_lists.entry(text.into()).or_insert(set.into()).clone())
    }

    pub fn ports(&mut self, text: &str) -> Parsed<Arc<PortSet>> {
        if let Some(set) = self.port_lists.get(text) {
            return Ok(set.clone());
        }
        let (set, widened) = self.variables.port_list(text)?;
        if let Some(fault) = widened.map(read_as_any) {
            self.warn_once(fault);
        }
        Ok(self.port_lists.entry(text.into()).or_insert(set.into()).clone())
    }
}

fn read_as_any(name: &str) -> Fault {
    Fault::new(format!("${name} negates a variable that is `any`, so it is read as `any` too"))
        .help(format!("set {name} to `any` to say so"))
}
