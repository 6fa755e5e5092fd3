//! Applies a matched rule's effects.

use minke_net::Direction;
use minke_rules::model::{CounterChange, Effect, Located};

use super::Session;
use super::flow_memory::Wishes;
use super::tag::Allowance;
use crate::names::NameId;
use crate::{Ends, Tracer};

impl<T: Tracer> Session<'_, '_, T> {
    pub(super) fn apply(&mut self, effect: &Effect, ends: &Ends) {
        let (names, now) = (&self.database.names, self.subject.time);
        match effect {
            Effect::Flowbit(name, change) => self.flow.change_bit(names.id(name), *change),
            Effect::Xbit { bit, change, expire_seconds } => {
                let life = (now, now.plus_seconds((*expire_seconds).into()));
                self.shared.wait().change_xbit(
                    (names.id(&bit.name), bit.host),
                    *change,
                    ends,
                    life,
                );
            }
            Effect::Flowint(name, change, operand) => {
                let (name, operand) = (names.id(name), self.value_of(operand));
                let value = self.flow.counter(name).unwrap_or(0);
                let value = match change {
                    CounterChange::Assign => operand,
                    CounterChange::Add => value.wrapping_add(operand),
                    CounterChange::Subtract => value.wrapping_sub(operand),
                };
                self.flow.set_counter(name, value);
            }
            Effect::Tag(tag) => match tag.host {
                Some(host) => {
                    self.shared.wait().tag_host(host, Allowance::new(*tag, now), ends, now)
                }
                None => self.flow.notes().tag = Some(Allowance::new(*tag, now)),
            },
            // It waits for the verdict, so that other rules still see this packet.
            Effect::Bypass => {}
            Effect::TransactionBit(_)
            | Effect::SkipRecord
            | Effect::StoreFiles(_)
            | Effect::StoreCertificates => {}
        }
    }

    /// Applies the effects that concern the transaction that matched.
    pub(super) fn apply_to_transaction(
        &mut self,
        effects: &[Located<Effect>],
        direction: Direction,
        (bits, wishes): (&mut Vec<NameId>, &mut Wishes),
    ) {
        for effect in effects {
            match &effect.value {
                Effect::TransactionBit(name) => bits.push(self.database.names.id(name)),
                Effect::SkipRecord => wishes.skip_record = true,
                Effect::StoreCertificates => wishes.store_certificates = true,
                Effect::StoreFiles(storage) => {
                    let wanted =
                        storage.directions.unwrap_or(Direction::BOTH.map(|way| way == direction));
                    let kept = if storage.whole_flow {
                        &mut self.flow.notes().stores_files
                    } else {
                        &mut wishes.store_files
                    };
                    *kept = [kept[0] | wanted[0], kept[1] | wanted[1]];
                }
                _ => {}
            }
        }
    }
}
