//! What rules remember about one flow.

use minke_net::{Direction, PerDirection, Reach};
use minke_proto::{Recognition, Transaction};
use minke_rules::model::{Action, BitChange, Stored, TextVariable};

use super::tag::Allowance;
use super::threshold::Period;
use super::window::Window;
use crate::compile::RuleId;
use crate::names::{NameId, Names};

/// What rules remember about one flow. Most flows need nothing beyond its few words.
#[derive(Debug, Default)]
pub struct FlowMemory {
    /// A summary of the flowbits that have ever been set.
    pub(super) bits: u64,
    pub(super) windows: PerDirection<Option<Box<Window>>>,
    #[expect(clippy::vec_box, reason = "an idle flow keeps this list's memory")]
    pub(super) transactions: Vec<Box<OpenTransaction>>,
    /// That of their parts.
    pub(super) weight: usize,
    pub(super) notes: Option<Box<Notes>>,
    /// The action that a rule applied to the whole flow.
    pub(super) fate: Option<Action>,
    /// Whether the address index has rules for packets that go this way.
    pub(super) listed: PerDirection<bool>,
    /// The protocol as the last payload each way saw it.
    pub(super) recognition: PerDirection<Recognition>,
}

#[derive(Debug, Default)]
pub(super) struct Notes {
    flowbits: Vec<NameId>,
    counters: Vec<(NameId, u32)>,
    /// Rules that have matched the raw stream, which a retransmission does not fire again.
    pub(super) fired: Vec<(RuleId, Direction)>,
    pub(super) periods: Vec<(RuleId, Period)>,
    pub(super) tag: Option<Allowance>,
    texts: Vec<(TextVariable, Box<[u8]>)>,
    /// The directions in which all files are kept.
    pub(super) stores_files: [bool; 2],
}

#[derive(Debug)]
pub(super) struct OpenTransaction {
    pub(super) transaction: Transaction,
    /// Rules that were triggered, and need a later part.
    pub(super) waiting: PerDirection<Vec<RuleId>>,
    /// Rules that have failed so far. A part with more of what they read revives them.
    pub(super) failed: PerDirection<Vec<RuleId>>,
    pub(super) matched: Vec<(RuleId, Direction)>,
    pub(super) bits: Vec<NameId>,
    pub(super) wishes: Wishes,
    pub(super) finished: bool,
}

/// What rules want done with a transaction when it ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wishes {
    /// It gets no record.
    pub skip_record: bool,
    /// Its files to the server, and to the client, are kept.
    pub store_files: [bool; 2],
    /// Its certificates are kept.
    pub store_certificates: bool,
}

impl FlowMemory {
    /// Starts to bring what it points to into the cache.
    #[inline]
    pub fn prefetch(&self, reach: Reach) {
        self.windows.0.iter().flatten().for_each(|window| window.prefetch(reach));
    }

    /// The memory that the parts of its unfinished transactions take.
    pub fn weight(&self) -> usize {
        self.weight
    }

    /// Empties those parts. They have been inspected, but later rules and logs will lack them.
    pub fn shed(&mut self) {
        self.weight = 0;
        for part in self.transactions.iter_mut().flat_map(|open| &mut open.transaction.parts) {
            part.shed();
            self.weight += part.weight();
        }
    }

    pub(super) fn reverse(&mut self) {
        self.windows.0.reverse();
        self.listed.0.reverse();
        self.recognition.0.reverse();
        for (_, direction) in self.notes.iter_mut().flat_map(|notes| &mut notes.fired) {
            *direction = direction.opposite();
        }
    }

    pub(super) fn notes(&mut self) -> &mut Notes {
        self.notes.get_or_insert_default()
    }

    pub(super) fn has_bit(&self, name: NameId) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.flowbits.contains(&name))
    }

    pub(super) fn change_bit(&mut self, name: NameId, change: BitChange) {
        match (change, self.has_bit(name)) {
            (BitChange::Set | BitChange::Toggle, false) => {
                self.bits |= name.summary();
                self.notes().flowbits.push(name);
            }
            (BitChange::Unset | BitChange::Toggle, true) => {
                self.notes().flowbits.retain(|&set| set != name)
            }
            (BitChange::Set, true) | (BitChange::Unset, false) => {}
        }
    }

    pub(super) fn counter(&self, name: NameId) -> Option<u32> {
        let counters = &self.notes.as_ref()?.counters;
        counters.iter().find(|(counter, _)| *counter == name).map(|&(_, value)| value)
    }

    pub(super) fn set_counter(&mut self, name: NameId, value: u32) {
        let counters = &mut self.notes().counters;
        counters.retain(|&(counter, _)| counter != name);
        counters.push((name, value));
    }

    pub(super) fn text(&self, variable: &TextVariable) -> Option<&[u8]> {
        self.notes
            .as_ref()?
            .texts
            .iter()
            .find(|(stored, _)| stored == variable)
            .map(|(_, text)| &**text)
    }

    pub(super) fn set_text(&mut self, variable: TextVariable, text: Box<[u8]>) {
        let texts = &mut self.notes().texts;
        texts.retain(|(stored, _)| *stored != variable);
        texts.push((variable, text));
    }

    pub(super) fn forget_packet(&mut self) {
        if let Some(notes) = &mut self.notes {
            notes.texts.retain(|(variable, _)| variable.lasts);
        }
    }

    /// All that rules have stored, for an alert to show.
    pub(super) fn stored<'a>(&'a self, names: &'a Names) -> impl Iterator<Item = Stored<'a>> {
        self.notes.iter().flat_map(move |notes| {
            let bits = notes.flowbits.iter().map(move |&bit| Stored::Bit(names.name(bit)));
            let counters = notes
                .counters
                .iter()
                .map(move |&(name, value)| Stored::Counter(names.name(name), value));
            let texts = notes
                .texts
                .iter()
                .map(|(variable, text)| Stored::Text(&variable.name, text, variable.lasts));
            bits.chain(counters).chain(texts)
        })
    }

    pub(super) fn has_fired(&self, rule: RuleId, direction: Direction) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.fired.contains(&(rule, direction)))
    }

    pub(super) fn note_fired(&mut self, rule: RuleId, direction: Direction) {
        if !self.has_fired(rule, direction) {
            self.notes().fired.push((rule, direction));
        }
    }
}
