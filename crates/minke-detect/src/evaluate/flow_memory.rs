//! What rules remember about one flow.

use minke_net::{Direction, PerDirection};
use minke_proto::{Recognition, Transaction};
use minke_rules::model::{Action, BitChange};

use super::tag::Allowance;
use super::threshold::Period;
use super::window::Window;
use crate::compile::RuleId;
use crate::names::NameId;

/// What rules remember about one flow. Most flows need nothing beyond its few words.
#[derive(Debug, Default)]
pub struct FlowMemory {
    /// A summary of the flowbits that have ever been set.
    pub(super) bits: u64,
    pub(super) windows: PerDirection<Option<Box<Window>>>,
    pub(super) transactions: Vec<OpenTransaction>,
    pub(super) notes: Option<Box<Notes>>,
    /// The action that a rule applied to the whole flow.
    pub(super) fate: Option<Action>,
    /// Whether the address index has rules for packets that go this way.
    pub(super) listed: PerDirection<bool>,
    /// The protocol as the last payload each way saw it.
    pub(super) recognition: PerDirection<Recognition>,
    pub(super) alerted: bool,
}

#[derive(Debug, Default)]
pub(super) struct Notes {
    flowbits: Vec<NameId>,
    counters: Vec<(NameId, u32)>,
    /// Rules that have matched the raw stream, which a retransmission does not fire again.
    pub(super) fired: Vec<(RuleId, Direction)>,
    pub(super) periods: Vec<(RuleId, Period)>,
    pub(super) tag: Option<Allowance>,
}

#[derive(Debug)]
pub(super) struct OpenTransaction {
    pub(super) transaction: Transaction,
    /// Rules that were triggered, and need a later part.
    pub(super) waiting: PerDirection<Vec<RuleId>>,
    pub(super) matched: Vec<(RuleId, Direction)>,
    pub(super) finished: bool,
}

impl FlowMemory {
    /// Whether any rule has alerted on the flow.
    pub fn alerted(&self) -> bool {
        self.alerted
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

    pub(super) fn has_fired(&self, rule: RuleId, direction: Direction) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.fired.contains(&(rule, direction)))
    }

    pub(super) fn note_fired(&mut self, rule: RuleId, direction: Direction) {
        if !self.has_fired(rule, direction) {
            self.notes().fired.push((rule, direction));
        }
    }
}
