//! Keywords that choose, change or measure a buffer.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed, refuse};
use crate::draft::Draft;
use crate::model::{Base64, Buffer, PacketHeader, Side, Step};
use crate::values::{arguments, choose, comparison, first_word, no_more, number};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["pkt_data"],
        argument: "",
        help: "Goes back to searching the payload.",
        parse: |draft, _| draft.searches.deselect(),
    },
    Keyword {
        names: &["ipv4.hdr"],
        argument: "",
        help: "Selects the IPv4 header, with its options.",
        parse: |draft, _| header(draft, PacketHeader::Ipv4),
    },
    Keyword {
        names: &["ipv6.hdr"],
        argument: "",
        help: "Selects the IPv6 header, with its extension headers.",
        parse: |draft, _| header(draft, PacketHeader::Ipv6),
    },
    Keyword {
        names: &["tcp.hdr"],
        argument: "",
        help: "Selects the TCP header, with its options.",
        parse: |draft, _| header(draft, PacketHeader::Tcp),
    },
    Keyword {
        names: &["udp.hdr"],
        argument: "",
        help: "Selects the UDP header.",
        parse: |draft, _| header(draft, PacketHeader::Udp),
    },
    Keyword {
        names: &["icmpv4.hdr"],
        argument: "",
        help: "Selects the ICMPv4 header.",
        parse: |draft, _| header(draft, PacketHeader::Icmpv4),
    },
    Keyword {
        names: &["icmpv6.hdr"],
        argument: "",
        help: "Selects the ICMPv6 header.",
        parse: |draft, _| header(draft, PacketHeader::Icmpv6),
    },
    Keyword {
        names: &["ip.src"],
        argument: "",
        help: "Selects the sender's address, as 4 or 16 bytes.",
        parse: |draft, _| draft.searches.select(Buffer::Address(Side::Source), draft.span, false),
    },
    Keyword {
        names: &["ip.dst"],
        argument: "",
        help: "Selects the receiver's address.",
        parse: |draft, _| {
            draft.searches.select(Buffer::Address(Side::Destination), draft.span, false)
        },
    },
    Keyword {
        names: &["absent"],
        argument: "[or_else]",
        help: "Tests that the sticky buffer is missing, or with `or_else`, that or what follows.",
        parse: absent,
    },
    Keyword {
        names: &["base64_decode"],
        argument: "[bytes NUMBER, offset NUMBER, relative]",
        help: "Decodes base64 in the current buffer.",
        parse: base64_decode,
    },
    Keyword {
        names: &["base64_data"],
        argument: "",
        help: "Selects the bytes that `base64_decode` gave.",
        parse: |draft, _| draft.searches.select_decoded(draft.span),
    },
    Keyword {
        names: &["bsize"],
        argument: "COMPARISON",
        help: "Tests the length of the sticky buffer.",
        parse: bsize,
    },
    Keyword {
        names: &["urilen"],
        argument: "COMPARISON[,norm|raw]",
        help: "Tests the length of the URI, by default the normalised one.",
        parse: urilen,
    },
];

fn header(draft: &mut Draft<'_>, header: PacketHeader) -> Parsed {
    draft.searches.select(Buffer::Header(header), draft.span, false)
}

fn base64_decode(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let mut decode = Base64 { length: None, offset: 0, relative: false, steps: Vec::new() };
    for argument in arguments(text).filter(|argument| !argument.is_empty()) {
        match first_word(argument) {
            ("bytes", length) => {
                decode.length = Some(number(length, 0..=u32::MAX)?).filter(|&length| length > 0);
            }
            ("offset", offset) => decode.offset = number(offset, 0..=u32::MAX)?,
            ("relative", "") => decode.relative = true,
            _ => return Err(Fault::expected("`bytes`, `offset` or `relative`", argument)),
        }
    }
    draft.search(Step::Base64(decode))
}

fn absent(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let or_else = choose(text, &[("", false), ("or_else", true)])?;
    if !draft.searches.has_unsearched_field() {
        refuse!("`absent` goes straight after a protocol's sticky buffer");
    }
    draft.search(Step::Absent { or_else })
}

fn bsize(draft: &mut Draft<'_>, text: &str) -> Parsed {
    if !draft.searches.is_sticky() {
        refuse!("`bsize` needs a sticky buffer before it; for the payload, use `dsize`");
    }
    draft.search(Step::Size(comparison(text, u64::MAX)?))
}

fn urilen(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let mut arguments = arguments(text);
    let size = comparison(arguments.next().unwrap_or_default(), u32::MAX.into())?;
    let form = arguments.next().unwrap_or("norm");
    let name = choose(form, &[("norm", "http.uri"), ("raw", "http.uri.raw")])?;
    let buffer = Buffer::Field(draft.lexicon.buffer(name)?);
    draft.searches.push_alone(buffer, draft.locate(Step::Size(size)));
    no_more(arguments)
}
