//! Netfilter queues, in the netlink messages of Linux's `nfnetlink_queue.h`.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::net::{
    AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink, recv, send, socket_with,
};

use super::inlet::Receiver;
use super::system::{self, field};
use crate::{Batch, Label, LinkType, Timestamp, Verdict};

const PACKET: u16 = 3 << 8;
const VERDICT: u16 = PACKET + 1;
const CONFIGURATION: u16 = PACKET + 2;
/// A netlink header and netfilter's own.
const HEADERS: usize = 20;
/// How many packets may wait for a verdict.
const QUEUE_LENGTH: u32 = 16_384;

pub(super) struct Queue {
    socket: OwnedFd,
    number: u16,
    message: Vec<u8>,
    /// The length of the message that waits, and when it came.
    waiting: Option<(usize, Timestamp)>,
    streak: usize,
    dropped: u64,
}

pub(super) struct Verdicts {
    socket: OwnedFd,
    number: u16,
    messages: Vec<u8>,
}

pub(super) fn open(number: u16, fail_open: bool) -> io::Result<(Queue, Verdicts)> {
    const BIND: [u8; 4] = [1, 0, 0, 0];
    const COPY_WHOLE_PACKETS: [u8; 5] = [0, 0, 0xff, 0xff, 2];
    const FAIL_OPEN: u32 = 1;
    const KEEP_OFFLOADS: u32 = 4;
    let socket = socket_with(
        AddressFamily::NETLINK,
        SocketType::RAW,
        SocketFlags::CLOEXEC,
        Some(netlink::NETFILTER),
    )?;
    system::enlarge(&socket, system::RECEIVE_BUFFER);
    system::enlarge(&socket, system::SEND_BUFFER);
    // The kernel counts what overflows, and need not fail a read as well.
    system::set_option(&socket, libc::SOL_NETLINK, libc::NETLINK_NO_ENOBUFS, &1_i32)?;
    let flags = (KEEP_OFFLOADS | if fail_open { FAIL_OPEN } else { 0 }).to_be_bytes();
    let settings: [(u16, &[u8]); 5] = [
        (1, &BIND),
        (2, &COPY_WHOLE_PACKETS),
        (3, &QUEUE_LENGTH.to_be_bytes()),
        (4, &flags),
        (5, &flags),
    ];
    let mut request = Vec::new();
    push_message(&mut request, CONFIGURATION, number, &settings);
    send(&socket, &request, SendFlags::empty())?;

    let verdicts = Verdicts { socket: socket.try_clone()?, number, messages: Vec::new() };
    let mut queue =
        Queue { socket, number, message: vec![0; 80 << 10], waiting: None, streak: 0, dropped: 0 };
    // The kernel has answered by now if it refuses. Anything else is already a packet.
    if queue.peek().is_some()
        && i32::from(u16::from_ne_bytes(field(&queue.message, 4))) == libc::NLMSG_ERROR
    {
        return Err(io::Error::from_raw_os_error(-i32::from_ne_bytes(field(&queue.message, 16))));
    }
    Ok((queue, verdicts))
}

fn push_message(out: &mut Vec<u8>, kind: u16, queue: u16, attributes: &[(u16, &[u8])]) {
    let length = HEADERS
        + attributes.iter().map(|(_, value)| 4 + value.len().next_multiple_of(4)).sum::<usize>();
    out.extend((length as u32).to_ne_bytes());
    out.extend([kind, libc::NLM_F_REQUEST as u16].map(u16::to_ne_bytes).as_flattened());
    out.extend([0; 10]);
    out.extend(queue.to_be_bytes());
    for &(kind, value) in attributes {
        out.extend([4 + value.len() as u16, kind].map(u16::to_ne_bytes).as_flattened());
        out.extend(value);
        out.resize(out.len().next_multiple_of(4), 0);
    }
}

fn attributes(mut bytes: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let &[a, b, c, d] = bytes.first_chunk()?;
        let length = usize::from(u16::from_ne_bytes([a, b]));
        let value = bytes.get(4..length)?;
        bytes = bytes.get(length.next_multiple_of(4)..).unwrap_or_default();
        Some((u16::from_ne_bytes([c, d]), value))
    })
}

impl Receiver for Queue {
    fn socket(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    fn peek(&mut self) -> Option<Timestamp> {
        if self.waiting.is_none() {
            let received = recv(&self.socket, &mut self.message[..], RecvFlags::DONTWAIT);
            self.waiting = received.ok().map(|(length, _)| (length, Timestamp::now()));
            self.streak = if self.waiting.is_some() { self.streak + 1 } else { 0 };
        }
        self.waiting.map(|(_, time)| time)
    }

    fn take(&mut self, batch: &mut Batch) {
        const CHECKSUM_NOT_VERIFIED: u32 = 4;
        let Some((length, time)) = self.waiting.take() else { return };
        if length < HEADERS || u16::from_ne_bytes(field(&self.message, 4)) != PACKET {
            return;
        }
        let (mut label, mut payload, mut wire_length) =
            (Label { is_vouched_for: true, ..Label::default() }, &[][..], 0);
        for (kind, value) in attributes(&self.message[HEADERS..length]) {
            let number = value.first_chunk().copied().map_or(0, u32::from_be_bytes);
            match kind {
                1 => label.ticket = number,
                10 => payload = value,
                13 => wire_length = number,
                14 => label.is_vouched_for = number & CHECKSUM_NOT_VERIFIED == 0,
                _ => {}
            }
        }
        batch.push_live(
            (time, LinkType::RAW),
            &[payload],
            wire_length.saturating_sub(payload.len() as u32),
            label,
        );
    }

    /// The kernel does not say, so it is the number that have been read since none waited.
    fn waiting(&self) -> usize {
        self.streak
    }

    fn dropped(&mut self) -> u64 {
        let table = std::fs::read_to_string("/proc/thread-self/net/netfilter/nfnetlink_queue")
            .unwrap_or_default();
        let mut rows = table
            .lines()
            .map(|line| line.split_whitespace().flat_map(str::parse).collect::<Vec<u64>>());
        // The sixth and seventh columns count what did not fit in the queue, and in the socket.
        let own = rows.find(|row| row.len() > 6 && row[0] == u64::from(self.number));
        let dropped = own.map_or(self.dropped, |row| row[5] + row[6]);
        dropped.saturating_sub(std::mem::replace(&mut self.dropped, dropped))
    }
}

impl Verdicts {
    pub(super) fn add(&mut self, ticket: u32, verdict: Verdict) {
        let decision = [u32::from(verdict == Verdict::Forward), ticket].map(u32::to_be_bytes);
        push_message(&mut self.messages, VERDICT, self.number, &[(2, decision.as_flattened())]);
    }

    /// Says how many verdicts could not be given.
    pub(super) fn send(&mut self) -> u64 {
        const VERDICT_LENGTH: usize = HEADERS + 12;
        let failed = self
            .messages
            .chunks(1024 * VERDICT_LENGTH)
            .filter(|some| send(&self.socket, some, SendFlags::empty()).is_err());
        let lost = failed.map(|some| (some.len() / VERDICT_LENGTH) as u64).sum();
        self.messages.clear();
        lost
    }
}
