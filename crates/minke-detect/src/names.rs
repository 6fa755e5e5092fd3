use std::sync::Arc;

use foldhash::HashMap;

/// A flowbit, counter or xbit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NameId(u32);

impl NameId {
    /// Its bit in a one-word summary of a set of names. Names share bits, so a summary can only
    /// prove that a name is absent.
    pub(crate) const fn summary(self) -> u64 {
        1 << (self.0 % 64)
    }
}

/// The names that rules keep state under. Ids are only ever added, so a database that starts from
/// another's names can take over its flows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    ids: HashMap<Arc<str>, NameId>,
    names: Vec<Arc<str>>,
}

impl Names {
    pub(crate) fn add(&mut self, name: &Arc<str>) -> NameId {
        *self.ids.entry(Arc::clone(name)).or_insert_with(|| {
            self.names.push(Arc::clone(name));
            NameId(self.names.len() as u32 - 1)
        })
    }

    pub(crate) fn name(&self, id: NameId) -> &str {
        &self.names[id.0 as usize]
    }

    /// The id of a name that a compiled rule uses.
    pub(crate) fn id(&self, name: &str) -> NameId {
        self.ids[name]
    }
}
