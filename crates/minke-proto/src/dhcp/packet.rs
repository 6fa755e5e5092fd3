//! The wire format of RFC 2131, section 2, and the options of RFC 2132.

use std::net::Ipv4Addr;

use crate::reader::Reader;

const PADDING: u8 = 0;
pub(super) const HOST_NAME: u8 = 12;
pub(super) const LEASE_TIME: u8 = 51;
pub(super) const MESSAGE_TYPE: u8 = 53;
pub(super) const RENEWAL_TIME: u8 = 58;
pub(super) const REBINDING_TIME: u8 = 59;
pub(super) const CLIENT_ID: u8 = 61;
const END: u8 = 255;

/// The fixed fields and the magic cookie.
const HEADER_SIZE: usize = 240;

pub(super) struct Packet<'a> {
    pub is_request: bool,
    pub id: u32,
    pub assigned_address: Ipv4Addr,
    pub hardware_address: &'a [u8],
    options: &'a [u8],
}

impl<'a> Packet<'a> {
    pub fn read(datagram: &'a [u8]) -> Option<Self> {
        let (header, options) = datagram.split_at_checked(HEADER_SIZE)?;
        let mut reader = Reader(header);
        let [operation, _hardware_type, hardware_length, _hops] = reader.array()?;
        let id = reader.u32()?;
        let _seconds_flags_and_client = reader.bytes(8)?;
        let assigned_address = reader.u32()?.into();
        let _server_and_relay = reader.bytes(8)?;
        let hardware_address = reader.bytes(hardware_length.min(16).into())?;
        Some(Self { is_request: operation == 1, id, assigned_address, hardware_address, options })
    }

    pub fn options(&self) -> Options<'a> {
        Options(self.options)
    }
}

/// The code and value of each option.
pub(super) struct Options<'a>(&'a [u8]);

impl Options<'_> {
    pub fn is_at_end_marker(&self) -> bool {
        self.0.first() == Some(&END)
    }
}

impl<'a> Iterator for Options<'a> {
    type Item = (u8, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        while let [PADDING, rest @ ..] = self.0 {
            self.0 = rest;
        }
        let mut reader = Reader(self.0);
        let option = (reader.u8().filter(|&code| code != END)?, reader.counted::<1>()?);
        self.0 = reader.0;
        Some(option)
    }
}
