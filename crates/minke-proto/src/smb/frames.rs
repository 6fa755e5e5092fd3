//! The frames of a NetBIOS session message.

use minke_net::Direction;
use minke_rules::FieldId;

use super::fields::*;
use super::header::*;
use super::recording::Recording;
use crate::{Context, ids};

const ENCRYPTED_SIZE: usize = 52;

/// The whole, its header and its data.
type Layer = [FieldId; 3];

const NETBIOS: Layer = [NETBIOS_PDU, NETBIOS_HEADER, NETBIOS_DATA];
const VERSION_1: Layer = [VERSION_1_PDU, VERSION_1_HEADER, VERSION_1_DATA];
const VERSION_2: Layer = [VERSION_2_PDU, VERSION_2_HEADER, VERSION_2_DATA];
const ENCRYPTED: Layer = [ENCRYPTED_PDU, ENCRYPTED_HEADER, ENCRYPTED_DATA];

pub(super) fn are_wanted(context: &Context) -> bool {
    [NETBIOS, VERSION_1, VERSION_2, ENCRYPTED].as_flattened().iter().any(|&id| context.wants(id))
}

/// Emits the frames of a message, as far as it was recorded.
pub(super) fn emit(context: &mut Context, direction: Direction, recording: &mut Recording) {
    let message = recording.take(context);
    let mut layer = |[whole, header, data]: Layer, bytes: &[u8], header_size: usize| {
        let (front, rest) = bytes.split_at(header_size.min(bytes.len()));
        for (frame, bytes) in [(whole, bytes), (header, front), (data, rest)] {
            if !bytes.is_empty() {
                context.frame(ids::SMB, direction, frame, bytes);
            }
        }
    };
    layer(NETBIOS, &message, NETBIOS_SIZE);
    let Envelope::Message(_) = Envelope::of(&message) else { return };
    let mut rest = &message[NETBIOS_SIZE..];
    while let Some(&mark) = rest.first() {
        let (command, later) = rest.split_at(command_size(rest, rest.len()));
        match mark {
            VERSION_1_MARK => layer(VERSION_1, command, VERSION_1_SIZE),
            VERSION_2_MARK => layer(VERSION_2, command, VERSION_2_SIZE),
            ENCRYPTED_MARK => layer(ENCRYPTED, command, ENCRYPTED_SIZE),
            _ => {}
        }
        rest = later;
    }
}
