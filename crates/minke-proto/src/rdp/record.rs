//! The `rdp` object of EVE records.

use minke_net::Direction;

use super::packet::{self, Negotiation, Packet};
use crate::messages::{MESSAGE_NOTE, Notation};
use crate::reader::Reader;
use crate::{Record, Transaction};

const CORE_BLOCK: u16 = 0xc001;
const NETWORK_BLOCK: u16 = 0xc003;

const REQUEST_FLAGS: &[(&str, u64)] = &[
    ("restricted_admin_mode_required", 0x01),
    ("redirected_authentication_mode_required", 0x02),
    ("correlation_info_present", 0x08),
];
const SERVER_FLAGS: &[(&str, u64)] = &[
    ("extended_client_data", 0x01),
    ("dynvc_gfx", 0x02),
    ("restricted_admin", 0x08),
    ("redirected_authentication", 0x10),
];
const CAPABILITIES: &[(&str, u64)] = &[
    ("support_errinfo_pdf", 0x01),
    ("want_32bpp_session", 0x02),
    ("support_statusinfo_pdu", 0x04),
    ("strong_asymmetric_keys", 0x08),
    ("valid_connection_type", 0x20),
    ("support_monitor_layout_pdu", 0x40),
    ("support_netchar_autodetect", 0x80),
    ("support_dynvc_gfx_protocol", 0x100),
    ("support_dynamic_time_zone", 0x200),
    ("support_heartbeat_pdu", 0x400),
];
const PROTOCOLS: &[(u32, &str)] =
    &[(0, "rdp"), (1, "ssl"), (2, "hybrid"), (4, "rds_tls"), (8, "hybrid_ex")];
const FAILURES: &[(u32, &str)] = &[
    (1, "ssl required by server"),
    (2, "ssl not allowed by server"),
    (3, "ssl cert not on server"),
    (4, "inconsistent flags"),
    (5, "hybrid required by server"),
    (6, "ssl with user auth required by server"),
];
const KEYBOARDS: &[(u32, &str)] =
    &[(1, "xt"), (2, "ico"), (3, "at"), (4, "enhanced"), (5, "1050"), (6, "9140"), (7, "jp")];
const LAYOUTS: &[(u32, &str)] = &[
    (0x404, "zh-TW"),
    (0x407, "de-DE"),
    (0x409, "en-US"),
    (0x40c, "fr-FR"),
    (0x410, "it-IT"),
    (0x411, "ja-JP"),
    (0x412, "ko-KR"),
    (0x416, "pt-BR"),
    (0x419, "ru-RU"),
    (0x804, "zh-CN"),
    (0x809, "en-GB"),
];

pub(super) fn describe(transaction: &Transaction, direction: Direction, record: &mut dyn Record) {
    let Some(packet) = transaction.noted_text(MESSAGE_NOTE, direction).and_then(Packet::read)
    else {
        return;
    };
    record.open_object("rdp");
    record.number("tx_id", transaction.id + 1);
    match packet {
        Packet::InitialRequest { cookie, negotiation } => {
            record.text("event_type", b"initial_request");
            cookie.into_iter().for_each(|cookie| record.text("cookie", cookie));
            record.bits("flags", REQUEST_FLAGS, negotiation.map_or(0, |asked| asked.flags.into()));
        }
        Packet::InitialResponse(negotiation) => {
            record.text("event_type", b"initial_response");
            negotiation.into_iter().for_each(|answer| describe_answer(answer, record));
        }
        Packet::ConnectRequest(settings) => {
            record.text("event_type", b"connect_request");
            if let Some(core) = packet::block(settings, CORE_BLOCK) {
                record.open_object("client");
                describe_client(Reader(core), record);
                record.close();
            }
            if let Some([_, _, _, _, channels @ ..]) = packet::block(settings, NETWORK_BLOCK) {
                describe_channels(channels, record);
            }
        }
        Packet::ConnectResponse => record.text("event_type", b"connect_response"),
        Packet::Certificates(list) => {
            let mut list = Reader(list);
            record.text("event_type", b"tls_handshake");
            record.open_array("x509_serials");
            let serials =
                std::iter::from_fn(|| list.counted::<3>()).filter_map(packet::serial_number);
            serials.for_each(|serial| record.hex("", serial, b""));
            record.close();
        }
    }
    record.close();
}

fn describe_answer(Negotiation { is_failure, flags, value }: Negotiation, record: &mut dyn Record) {
    if is_failure {
        record.number("error_code", value.into());
        record.named("reason", FAILURES, value);
    } else {
        record.bits("server_supports", SERVER_FLAGS, flags.into());
        record.named("protocol", PROTOCOLS, value);
    }
}

/// The block may end after any of its later fields.
fn describe_client(mut core: Reader<'_>, record: &mut dyn Record) -> Option<()> {
    match core.u32_le()? & 0xffff {
        ..4 => record.text("version", b"v4"),
        4 => record.text("version", b"v5"),
        minor => record.display("version", format_args!("v10.{}", minor - 5)),
    }
    record.number("desktop_width", core.u16_le()?.into());
    record.number("desktop_height", core.u16_le()?.into());
    let _old_depth_and_attention_keys = core.bytes(4)?;
    record.named("keyboard_layout", LAYOUTS, core.u32_le()?);
    record.display("build", core.u32_le()?);
    let mut name = Reader(core.bytes(32)?);
    let name: Vec<_> = std::iter::from_fn(|| name.u16_le().filter(|&unit| unit != 0)).collect();
    record.display("client_name", String::from_utf16_lossy(&name));
    record.named("keyboard_type", KEYBOARDS, core.u32_le()?);
    let _keyboard_subtype = core.u32_le()?;
    record.number("function_keys", core.u32_le()?.into());
    let _input_method_and_old_depth = core.bytes(66)?;
    record.number("product_id", core.u16_le()?.into());
    let _serial_number = core.u32_le()?;
    record.number("color_depth", core.u16_le()?.into());
    let _supported_depths = core.u16_le()?;
    record.bits("capabilities", CAPABILITIES, core.u16_le()?.into());
    Some(())
}

/// Each channel has eight bytes for its name, and four for its options.
fn describe_channels(channels: &[u8], record: &mut dyn Record) {
    record.open_array("channels");
    for channel in channels.as_chunks::<12>().0 {
        record.text("", &channel[..memchr::memchr(0, &channel[..8]).unwrap_or(8)]);
    }
    record.close();
}
