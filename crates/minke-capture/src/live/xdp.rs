//! AF_XDP sockets, one for each of an interface's queues, as Linux's `Documentation/networking/af_xdp.rst`
//! describes them. The program that redirects frames to them is detached when minke ends, however it ends.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use libc::SOL_XDP;
use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};

use super::Interface;
use super::inlet::{Link, Receiver};
use super::system::{self, Device, Mapping, checked, field, set_option};
use crate::{Batch, Label, LinkType, Timestamp};

/// The memory for one frame, of which the kernel keeps 256 bytes free.
const CHUNK: usize = 4096;
const MOST_QUEUES: u32 = 256;

/// One of the rings that a socket shares with the kernel, and where its parts are.
struct SharedRing {
    memory: Mapping,
    producer: usize,
    consumer: usize,
    entries: usize,
}

struct Queue {
    socket: OwnedFd,
    device: Device,
    chunks: Mapping,
    /// Frames that have arrived, and chunks that are free.
    received: SharedRing,
    free: SharedRing,
    size: u32,
    taken: u32,
    last_taken: Timestamp,
    dropped: u64,
    _attachment: Arc<[OwnedFd; 2]>,
}

pub(super) fn open(interface: &Interface, device: &Device) -> io::Result<Vec<Box<dyn Receiver>>> {
    const MAP_CREATE: i32 = 0;
    const MAP_UPDATE: i32 = 2;
    const SOCKET_MAP: u32 = 17;
    let map = bpf_object(MAP_CREATE, &[SOCKET_MAP, 4, 4, MOST_QUEUES])?;
    let holder = device.packet_socket()?;
    if interface.promiscuous {
        device.make_promiscuous(&holder)?;
    }
    let attachment = Arc::new([attach_redirect(&map, device)?, holder]);
    let mut queues: Vec<Box<dyn Receiver>> = Vec::new();
    for number in 0..MOST_QUEUES {
        // Binding to a queue that does not exist is how their number is learnt.
        let size = interface.ring_frames.next_power_of_two();
        let queue = match Queue::open(device, number, size, &attachment) {
            Err(error) if number > 0 && error.raw_os_error() == Some(libc::EINVAL) => break,
            queue => queue?,
        };
        let socket = queue.socket.as_raw_fd();
        let ([key_low, key_high], [value_low, value_high]) =
            (halves(&raw const number), halves(&raw const socket));
        bpf(MAP_UPDATE, &[map.as_raw_fd() as u32, 0, key_low, key_high, value_low, value_high])?;
        queues.push(Box::new(queue));
    }
    Ok(queues)
}

/// Loads and attaches `return bpf_redirect_map(map, context->rx_queue_index, XDP_DROP)`.
fn attach_redirect(map: &OwnedFd, device: &Device) -> io::Result<OwnedFd> {
    const PROGRAM_LOAD: i32 = 5;
    const LINK_CREATE: i32 = 28;
    const XDP_PROGRAM: u32 = 6;
    const XDP_ATTACHMENT: u32 = 37;
    const GENERIC_MODE: u32 = 2;
    let instruction = |code: u64, target: u64, source: u64, offset: u64, constant: u32| {
        code | target << 8 | source << 12 | offset << 16 | u64::from(constant) << 32
    };
    let code = [
        instruction(0x61, 2, 1, 16, 0),                     // r2 = the queue
        instruction(0x18, 1, 1, 0, map.as_raw_fd() as u32), // r1 = the map, in two words
        0,
        instruction(0xb7, 3, 0, 0, 1), // r3 = XDP_DROP, so that no frame slips past a bridge
        instruction(0x85, 0, 0, 0, 51), // call bpf_redirect_map
        instruction(0x95, 0, 0, 0, 0), // return
    ];
    let ([code_low, code_high], [licence_low, licence_high]) =
        (halves(code.as_ptr()), halves(c"MIT".as_ptr()));
    let program = bpf_object(
        PROGRAM_LOAD,
        &[XDP_PROGRAM, code.len() as u32, code_low, code_high, licence_low, licence_high],
    )?;
    let attach = |mode| {
        bpf_object(LINK_CREATE, &[program.as_raw_fd() as u32, device.index, XDP_ATTACHMENT, mode])
    };
    attach(0).or_else(|_| attach(GENERIC_MODE))
}

/// A pointer, as two words of a `bpf_attr` on a little-endian machine.
fn halves<T>(pointer: *const T) -> [u32; 2] {
    let address = pointer.expose_provenance() as u64;
    [address as u32, (address >> 32) as u32]
}

/// `words` are the first of a `bpf_attr`.
fn bpf(command: i32, words: &[u32]) -> io::Result<i64> {
    let mut attributes = [0_u32; 32];
    attributes[..words.len()].copy_from_slice(words);
    // SAFETY: the commands in this file only read, and only through pointers that outlive the call.
    checked(unsafe {
        libc::syscall(libc::SYS_bpf, command, attributes.as_mut_ptr(), size_of_val(&attributes))
    })
}

fn bpf_object(command: i32, words: &[u32]) -> io::Result<OwnedFd> {
    // SAFETY: these commands return a new descriptor.
    bpf(command, words).map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor as i32) })
}

impl Queue {
    fn open(
        device: &Device,
        number: u32,
        size: u32,
        attachment: &Arc<[OwnedFd; 2]>,
    ) -> io::Result<Self> {
        let socket = socket_with(AddressFamily::XDP, SocketType::RAW, SocketFlags::CLOEXEC, None)?;
        let length = size as usize * CHUNK;
        let chunks = Mapping::anonymous(length)?;
        set_option(
            &socket,
            SOL_XDP,
            libc::XDP_UMEM_REG,
            &[chunks.address(), length as u64, CHUNK as u64, 0],
        )?;
        for ring in [libc::XDP_UMEM_FILL_RING, libc::XDP_UMEM_COMPLETION_RING, libc::XDP_RX_RING] {
            set_option(&socket, SOL_XDP, ring, &size)?;
        }
        let layout = system::option::<128>(&socket, SOL_XDP, libc::XDP_MMAP_OFFSETS)?;
        let ring = |nth: usize, page_offset: u64, entry_size: usize| {
            let [producer, consumer, entries] =
                [0, 8, 16].map(|at| u64::from_ne_bytes(field(&layout, 32 * nth + at)) as usize);
            let memory = Mapping::of(&socket, page_offset, entries + size as usize * entry_size)?;
            Ok::<_, io::Error>(SharedRing { memory, producer, consumer, entries })
        };
        let (received, free) = (ring(0, 0, 16)?, ring(2, 1 << 32, 8)?);
        let (last_taken, _attachment) = (Timestamp::default(), Arc::clone(attachment));
        let queue = Self {
            socket,
            device: device.clone(),
            chunks,
            received,
            free,
            size,
            taken: 0,
            last_taken,
            dropped: 0,
            _attachment,
        };
        (0..length).step_by(CHUNK).for_each(|chunk| queue.give_back(chunk));
        let address = libc::sockaddr_xdp {
            sxdp_family: libc::AF_XDP as u16,
            sxdp_flags: 0,
            sxdp_ifindex: device.index,
            sxdp_queue_id: number,
            sxdp_shared_umem_fd: 0,
        };
        system::bind(&queue.socket, &address).map(|()| queue)
    }

    /// The ring has a place for every chunk, so it cannot be full.
    fn give_back(&self, chunk: usize) {
        let SharedRing { memory, producer, entries, .. } = &self.free;
        let count = memory.word(*producer).load(Relaxed);
        memory.word(entries + 8 * (count % self.size) as usize).store(chunk as u32, Relaxed);
        memory.word(*producer).store(count.wrapping_add(1), Release);
    }
}

impl Receiver for Queue {
    fn socket(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    /// Frames carry no time, so the queues take turns.
    fn peek(&mut self) -> Option<Timestamp> {
        (self.received.memory.word(self.received.producer).load(Acquire) != self.taken)
            .then_some(self.last_taken)
    }

    fn take(&mut self, batch: &mut Batch) {
        let SharedRing { memory, consumer, entries, .. } = &self.received;
        let entry = entries + 16 * (self.taken % self.size) as usize;
        let [start, length] = [0, 8].map(|at| memory.word(entry + at).load(Relaxed) as usize);
        self.last_taken = Timestamp::now();
        // SAFETY: `peek` saw the kernel hand this chunk over, and it is given back only below.
        let bytes = unsafe { self.chunks.bytes(start, length) };
        batch.push_live((self.last_taken, LinkType::ETHERNET), &[bytes], 0, Label::default());
        self.taken = self.taken.wrapping_add(1);
        memory.word(*consumer).store(self.taken, Release);
        self.give_back(start / CHUNK * CHUNK);
    }

    fn waiting(&self) -> usize {
        self.received.memory.word(self.received.producer).load(Relaxed).wrapping_sub(self.taken)
            as usize
    }

    fn is_crowded(&self) -> bool {
        self.waiting() > self.size as usize / 4 * 3
    }

    fn link(&mut self) -> Link {
        self.device.link()
    }

    fn dropped(&mut self) -> u64 {
        let Ok(counts) = system::option::<48>(&self.socket, SOL_XDP, libc::XDP_STATISTICS) else {
            return 0;
        };
        // Frames without a chunk, and frames without a place in the ring.
        let dropped = [0, 24].map(|at| u64::from_ne_bytes(field(&counts, at))).iter().sum();
        dropped - std::mem::replace(&mut self.dropped, dropped)
    }
}
