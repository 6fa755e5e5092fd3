//! What is asked about rules, and not of them: why one did not fire, what each costs, and what is doubtful.

mod attempt;
mod backtracking;
mod contradiction;
mod inquiry;
mod lint;
mod profile;
mod searching;

use minke_rules::model::{Buffer, PacketHeader, Side};

pub use self::attempt::{Attempt, Cause, Miss, Searched, Stage};
pub use self::inquiry::Inquiry;
pub(crate) use self::inquiry::Watched;
pub use self::lint::lint;
pub use self::profile::{Cost, Profile};
pub(crate) use self::searching::Searching;

/// A buffer's keyword.
pub fn buffer_name(buffer: Buffer) -> &'static str {
    match buffer {
        Buffer::Payload => "payload",
        Buffer::Field(field) | Buffer::Request(field) => minke_proto::field(field).keyword.names[0],
        Buffer::Address(Side::Source) => "ip.src",
        Buffer::Address(Side::Destination) => "ip.dst",
        Buffer::Header(PacketHeader::Ipv4) => "ipv4.hdr",
        Buffer::Header(PacketHeader::Ipv6) => "ipv6.hdr",
        Buffer::Header(PacketHeader::Tcp) => "tcp.hdr",
        Buffer::Header(PacketHeader::Udp) => "udp.hdr",
        Buffer::Header(PacketHeader::Icmpv4) => "icmpv4.hdr",
        Buffer::Header(PacketHeader::Icmpv6) => "icmpv6.hdr",
    }
}
