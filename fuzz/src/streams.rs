//! TCP's reassembly, where every segment tells the truth about its bytes.

use minke_capture::{Frame, LinkType, Timestamp};
use minke_craft::{ACK, Connection, FIN, RST, Side};
use minke_net::{Delivery, FlowConfig, FlowTable, HostPolicies, StreamConfig, StreamContext};

fn byte_at(position: i64) -> u8 {
    position.rem_euclid(251) as u8
}

/// Three settings, then four bytes for each segment. Each byte must be delivered in its place, at most once.
pub(crate) fn streams(input: &[u8]) {
    let Some((&[depth, cap, origin], segments)) = input.split_first_chunk() else { return };
    let mut connection = Connection::new("10.0.0.1:4000", "10.0.0.2:80");
    connection
        .initial_sequences(0_u32.wrapping_sub(origin.into()), u32::from(origin) << 24)
        .handshake();
    let mut frames = connection.take_frames();
    for &[kind, offset, length, lag] in segments.as_chunks().0 {
        let side = if kind & 1 == 0 { Side::Client } else { Side::Server };
        let offset = connection.sent(side) + (i64::from(offset as i8) << (kind >> 5));
        let bytes = Vec::from_iter((offset..).take(length.into()).map(byte_at));
        let flags = match kind >> 1 & 15 {
            0 => FIN | ACK,
            1 => RST,
            _ => ACK,
        };
        let mut header = connection.header(side, offset, flags);
        header.acknowledgement = header.acknowledgement.wrapping_sub(u32::from(lag).pow(2));
        connection.segment(side, offset, ACK, &bytes).take_datagrams();
        frames.extend(connection.inject(side, &header, &bytes).take_frames());
    }

    let config = StreamConfig {
        depth: u64::from(depth) * 16,
        memory_cap: usize::from(!cap) * 32,
        ..StreamConfig::default()
    };
    let (mut context, mut table) =
        (StreamContext::new(config), FlowTable::<()>::new(FlowConfig::default()));
    context.follow_policies(HostPolicies::default());
    let mut positions = [Some(0); 2];
    let mut check = |delivery: Delivery| {
        let (Delivery::Data { direction, .. }
        | Delivery::Gap { direction, .. }
        | Delivery::End { direction }) = delivery;
        let position = positions[direction as usize].expect("nothing follows an end");
        positions[direction as usize] = match delivery {
            Delivery::Data { bytes, .. } => {
                assert!(
                    !bytes.is_empty()
                        && bytes.iter().zip(position..).all(|(&byte, at)| byte == byte_at(at))
                );
                Some(position + bytes.len() as i64)
            }
            Delivery::Gap { length, .. } => Some(position + length as i64),
            Delivery::End { .. } => None,
        };
    };
    let (link, time, mut flow) = (LinkType::ETHERNET, Timestamp::default(), None);
    for bytes in &frames {
        let packet = minke_net::decode(link, bytes).unwrap();
        let (index, direction) = table
            .touch(&packet, &Frame { sequence: 1, time, link, start: 0, length: 0, wire_length: 0 })
            .unwrap();
        table.get_mut(*flow.insert(index)).0.track_tcp(
            &mut context,
            direction,
            &packet,
            bytes,
            &mut check,
        );
        assert!(context.memory_used() <= config.memory_cap + 64);
    }
    flow.into_iter().for_each(|index| table.get_mut(index).0.flush_tcp(&mut context, &mut check));
    assert_eq!(context.memory_used(), 0);
}
