//! Header prediction: the short way for a segment that is just what an established connection awaits.
//!
//! It does what [`Turn`](super::turn::Turn) would do with such a segment, and a test holds it to that.

use super::header::Header;
use super::session::{State, TcpSession};
use super::stream::Progress;
use super::{Delivery, Fate, StreamContext};
use crate::{Direction, TcpFlags};

const CONTROL_FLAGS: u8 = TcpFlags::SYN.0 | TcpFlags::FIN.0 | TcpFlags::RST.0 | TcpFlags::ACK.0;

impl TcpSession {
    /// `None` if the segment is in any way unusual. Nothing has changed then.
    #[inline(always)]
    pub(super) fn take_expected(
        &mut self,
        context: &mut StreamContext,
        direction: Direction,
        header: &Header,
        deliver: &mut impl FnMut(Delivery),
    ) -> Option<Fate> {
        let (acknowledgement, length) = (header.acknowledgement?, header.payload.len());
        let depth = self.depth(context);
        let [client, server] = &mut self.streams.0;
        let (own, peer) =
            if direction == Direction::ToServer { (client, server) } else { (server, client) };
        let is_expected = self.state == State::Established
            && header.flags.0 & CONTROL_FLAGS == TcpFlags::ACK.0
            && header.start == own.next
            && header.start == own.highest
            && !own.acknowledged.is_after(header.start)
            && !peer.acknowledged.is_after(acknowledgement)
            && !acknowledgement.is_after(peer.next)
            && !peer.is_silent()
            && match own.progress {
                Progress::Open => own.position() + (length as u64) < depth,
                progress => progress == Progress::PastDepth,
            };
        if !is_expected || (length > 0 && !own.accept_timestamp(header)) {
            return None;
        }

        own.flags.0 |= header.flags.0;
        peer.window_end = acknowledgement + own.scaled(header.window);
        peer.acknowledged = acknowledgement;
        if let Some(backlogs) = &mut self.backlogs {
            backlogs[direction.opposite()]
                .forget_acknowledged(acknowledgement, &mut context.budget);
        }
        let fate = match (length, own.progress) {
            (0, _) => Fate::Empty,
            (_, Progress::Open) => Fate::Reassembled,
            _ => Fate::PastDepth,
        };
        if length > 0 {
            own.has_data = true;
            own.advance(length);
        }
        if fate == Fate::Reassembled {
            let fingerprint = context.fingerprint(header.start, header.payload);
            let backlogs = self.backlogs.get_or_insert_with(|| context.lend_backlogs());
            backlogs[direction].remember(fingerprint, &mut context.budget);
            deliver(Delivery::Data { direction, bytes: header.payload, whole_payload: true });
        } else if let Some(spent) =
            self.backlogs.take_if(|both| both.0.iter().all(|backlog| backlog.is_empty()))
        {
            context.recycle(spent);
        }
        Some(fate)
    }
}

#[cfg(test)]
mod tests {
    use minke_capture::LinkType;
    use minke_craft::{ACK, Connection, FIN, PSH, Side};
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{StreamConfig, Transport};

    /// What each frame gave and left behind.
    fn follow(frames: &[Vec<u8>], predicts: bool) -> Vec<String> {
        let mut context = StreamContext::new(StreamConfig { depth: 60, ..StreamConfig::default() });
        let (mut session, mut log) = (TcpSession::default(), Vec::new());
        for bytes in frames {
            let packet = crate::decode(LinkType::ETHERNET, bytes).unwrap();
            let Transport::Tcp(fields) = packet.transport else { unreachable!() };
            let direction = Direction::BOTH[usize::from(packet.source_port == 80)];
            let deliver = |delivery: Delivery| log.push(format!("{delivery:?}"));
            let segment = match predicts {
                true => session.track(&mut context, direction, fields, &packet, bytes, deliver),
                false => session.track_any(
                    &mut context,
                    direction,
                    &Header::new(fields, &packet, bytes),
                    deliver,
                ),
            };
            log.push(format!(
                "{segment:?} {session:?} {:?} {}",
                context.counters, context.budget.used
            ));
        }
        log
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn prediction_changes_nothing(steps in prop::collection::vec(
            (any::<bool>(), select(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -9, -1, 4][..]), 0..40_u8, 0..9_usize), 0..40,
        )) {
            let mut connection = Connection::new("10.0.0.1:1", "10.0.0.2:80");
            connection.handshake();
            for (is_client, shift, kind, length) in steps {
                let side = if is_client { Side::Client } else { Side::Server };
                let flags = if kind == 0 { ACK | FIN } else { ACK | PSH };
                connection.segment(side, (connection.sent(side) + shift).max(0), flags, &vec![kind % 2; length]);
            }
            let frames = connection.take_frames();
            prop_assert_eq!(follow(&frames, true), follow(&frames, false));
        }
    }
}
