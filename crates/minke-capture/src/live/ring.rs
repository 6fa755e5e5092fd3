//! AF_PACKET rings, as Linux's `Documentation/networking/packet_mmap.rst` describes them.
//!
//! It is version 2, which hands over each frame at once; version 3 holds frames for a millisecond or
//! more. A frame that is too large for a slot, as offloads make them, comes through the socket.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::Ordering::{Acquire, Release};

use libc::SOL_PACKET;
use rustix::net::{RecvFlags, recv};

use super::Interface;
use super::inlet::{Link, Receiver};
use super::system::{self, Device, Mapping, field, set_option};
use crate::{Batch, Label, LinkType, Timestamp};

const SLOT: usize = 2048;
const SLOTS_IN_A_BLOCK: u32 = 32;
/// Linux's largest offloaded frames have 512 KiB.
const LARGEST_FRAME: usize = 520 << 10;
const OFFLOAD_HEADER: usize = 10;
const ADDRESSES: usize = 12;
/// Where a slot's `sockaddr_ll` says which way the frame went.
const PACKET_TYPE_AT: usize = 42;

struct Ring {
    socket: OwnedFd,
    device: Device,
    promiscuous: bool,
    is_inline: bool,
    slots: Mapping,
    count: usize,
    next: usize,
    large: Vec<u8>,
}

pub(super) fn open(interface: &Interface, device: &Device) -> io::Result<Vec<Box<dyn Receiver>>> {
    let mut group = None;
    let ring = |_| {
        let ring = Ring::open(interface, device)?;
        if interface.rings > 1 {
            // The kernel's hash for this is symmetric. The first socket has it choose an unused group.
            let fresh = libc::PACKET_FANOUT_FLAG_UNIQUEID << 16;
            set_option(&ring.socket, SOL_PACKET, libc::PACKET_FANOUT, &group.unwrap_or(fresh))?;
            group = Some(
                u32::from_ne_bytes(system::option(&ring.socket, SOL_PACKET, libc::PACKET_FANOUT)?)
                    & 0xffff,
            );
        }
        Ok(Box::new(ring) as Box<dyn Receiver>)
    };
    (0..interface.rings).map(ring).collect()
}

impl Ring {
    fn open(interface: &Interface, device: &Device) -> io::Result<Self> {
        let (socket, is_inline) = (device.packet_socket()?, interface.peer.is_some());
        let set = |name, value: i32| set_option(&socket, SOL_PACKET, name, &value);
        set(libc::PACKET_VERSION, libc::tpacket_versions::TPACKET_V2 as i32)?;
        set(libc::PACKET_COPY_THRESH, 1)?;
        if is_inline {
            set(libc::PACKET_VNET_HDR, 1)?;
        }
        system::enlarge(&socket, system::RECEIVE_BUFFER);
        let blocks = interface.ring_frames.div_ceil(SLOTS_IN_A_BLOCK);
        let count = blocks * SLOTS_IN_A_BLOCK;
        let shape = [SLOTS_IN_A_BLOCK * SLOT as u32, blocks, SLOT as u32, count];
        set_option(&socket, SOL_PACKET, libc::PACKET_RX_RING, &shape)?;
        // This only saves work, as `peek` passes over such frames too.
        let _ = set(libc::PACKET_IGNORE_OUTGOING, (is_inline || device.is_loopback).into());
        let (slots, count) = (Mapping::of(&socket, 0, count as usize * SLOT)?, count as usize);
        let (device, promiscuous, large) =
            (device.clone(), interface.promiscuous, vec![0; LARGEST_FRAME]);
        let ring = Self { socket, device, promiscuous, is_inline, slots, count, next: 0, large };
        ring.attach()?;
        Ok(ring)
    }

    fn attach(&self) -> io::Result<()> {
        self.device.bind(&self.socket, libc::ETH_P_ALL as u16)?;
        if self.promiscuous { self.device.make_promiscuous(&self.socket) } else { Ok(()) }
    }

    fn give_back(&mut self) {
        self.slots.word(self.next * SLOT).store(libc::TP_STATUS_KERNEL, Release);
        self.next = (self.next + 1) % self.count;
    }
}

/// The status and the bytes of a slot, if it is this process's to read.
fn slot_at(slots: &Mapping, index: usize) -> Option<(u32, &[u8])> {
    let status = slots.word(index * SLOT).load(Acquire);
    // SAFETY: the status hands the slot over, and giving it back needs the ring to be unborrowed.
    (status & libc::TP_STATUS_USER != 0)
        .then(|| (status, unsafe { slots.bytes(index * SLOT, SLOT) }))
}

fn time_of(slot: &[u8]) -> Timestamp {
    let [seconds, nanos] = [16, 20].map(|at| u64::from(u32::from_ne_bytes(field(slot, at))));
    Timestamp::from_nanos(nanos).plus_seconds(seconds)
}

/// Reads the next frame that was too large for its slot.
fn receive_large(socket: &OwnedFd, buffer: &mut [u8]) -> Option<usize> {
    // The first try may only get the news that the link was down.
    (0..2)
        .find_map(|_| recv(socket, &mut *buffer, RecvFlags::DONTWAIT).ok())
        .map(|(length, _)| length)
}

impl Receiver for Ring {
    fn socket(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    fn peek(&mut self) -> Option<Timestamp> {
        loop {
            let (status, slot) = slot_at(&self.slots, self.next)?;
            // Loopback shows each frame twice, and a bridge would see what it has just sent.
            if slot[PACKET_TYPE_AT] != libc::PACKET_OUTGOING
                || !(self.is_inline || self.device.is_loopback)
            {
                return Some(time_of(slot));
            }
            if status & libc::TP_STATUS_COPY != 0 {
                receive_large(&self.socket, &mut self.large);
            }
            self.give_back();
        }
    }

    fn take(&mut self, batch: &mut Batch) {
        let Some((status, slot)) = slot_at(&self.slots, self.next) else { return };
        let [wire_length, kept] = [4, 8].map(|at| u32::from_ne_bytes(field(slot, at)) as usize);
        let [start, tag, tag_type] = [12, 24, 26].map(|at| u16::from_ne_bytes(field(slot, at)));
        let (start, header) = (usize::from(start), if self.is_inline { OFFLOAD_HEADER } else { 0 });
        let large = (status & libc::TP_STATUS_COPY != 0)
            .then(|| receive_large(&self.socket, &mut self.large));
        let bytes = large
            .flatten()
            .and_then(|length| self.large.get(header..length))
            .unwrap_or(&slot[start..start + kept]);

        let is_vouched_for =
            status & (libc::TP_STATUS_CSUMNOTREADY | libc::TP_STATUS_CSUM_VALID) != 0;
        let mut label = Label { is_vouched_for, ..Label::default() };
        label.offload[..header].copy_from_slice(&slot[start - header..start]);
        let (origin, missing) =
            ((time_of(slot), self.device.link), wire_length.saturating_sub(bytes.len()) as u32);
        let has_tag =
            status & libc::TP_STATUS_VLAN_VALID != 0 && self.device.link == LinkType::ETHERNET;
        match bytes.split_at_checked(ADDRESSES).filter(|_| has_tag) {
            // Part of a frame cannot be forwarded.
            _ if missing > 0 && self.is_inline => {}
            Some((addresses, rest)) => {
                let tag_type =
                    if status & libc::TP_STATUS_VLAN_TPID_VALID != 0 { tag_type } else { 0x8100 };
                // The header's length and the checksum's start move with the tag.
                for at in [2, 6] {
                    let offset = u16::from_ne_bytes(field(&label.offload, at));
                    label.offload[at..at + 2]
                        .copy_from_slice(&(offset + 4 * u16::from(offset != 0)).to_ne_bytes());
                }
                batch.push_live(
                    origin,
                    &[addresses, &tag_type.to_be_bytes(), &tag.to_be_bytes(), rest],
                    missing,
                    label,
                );
            }
            None => batch.push_live(origin, &[bytes], missing, label),
        }
        self.give_back();
    }

    /// The kernel fills slots in order, so a binary search finds the last.
    fn waiting(&self) -> usize {
        let steps = std::iter::successors(Some(self.count.next_power_of_two()), |step| {
            (*step > 1).then_some(step / 2)
        });
        let is_filled = |count: usize| {
            count <= self.count
                && slot_at(&self.slots, (self.next + count - 1) % self.count).is_some()
        };
        steps.fold(0, |found, step| if is_filled(found + step) { found + step } else { found })
    }

    fn is_crowded(&self) -> bool {
        slot_at(&self.slots, (self.next + self.count / 4 * 3) % self.count).is_some()
    }

    /// A socket in a fan-out cannot be bound again.
    fn link(&mut self) -> Link {
        if self.device.refresh() && self.attach().is_err() {
            Link::Replaced
        } else {
            self.device.link()
        }
    }

    fn dropped(&mut self) -> u64 {
        let statistics = system::option::<8>(&self.socket, SOL_PACKET, libc::PACKET_STATISTICS);
        statistics.map_or(0, |counts| u32::from_ne_bytes(field(&counts, 4)).into())
    }
}
