//! The system calls that the capture methods share.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::atomic::AtomicU32;

use rustix::mm::{MapFlags, ProtFlags, mmap, mmap_anonymous, munmap};
use rustix::net::{AddressFamily, SocketFlags, SocketType, netdevice, socket_with};

use super::LiveError;
use super::inlet::Link;
use crate::LinkType;

/// An interface.
#[derive(Clone, Debug)]
pub(super) struct Device {
    pub name: String,
    pub index: u32,
    pub link: LinkType,
    pub is_loopback: bool,
    is_up: bool,
}

impl Device {
    pub fn named(name: &str) -> Result<Self, LiveError> {
        let missing = || LiveError::NoInterface(name.to_owned());
        let socket =
            socket_with(AddressFamily::UNIX, SocketType::DGRAM, SocketFlags::CLOEXEC, None)
                .map_err(|_| missing())?;
        let index = netdevice::name_to_index(&socket, name).map_err(|_| missing())?;
        let mut request = request_for(name);
        // SAFETY: these write only to `request`, and each fills in the member that is then read.
        let (hardware, flags) = unsafe {
            libc::ioctl(socket.as_raw_fd(), libc::SIOCGIFHWADDR as _, &raw mut request);
            let hardware = request.ifr_ifru.ifru_hwaddr.sa_family;
            libc::ioctl(socket.as_raw_fd(), libc::SIOCGIFFLAGS as _, &raw mut request);
            (hardware, request.ifr_ifru.ifru_flags)
        };
        let is_up = i32::from(flags) & libc::IFF_RUNNING != 0;
        let is_loopback = hardware == libc::ARPHRD_LOOPBACK;
        let link = if is_loopback || hardware == libc::ARPHRD_ETHER {
            LinkType::ETHERNET
        } else {
            LinkType::RAW
        };
        Ok(Self { name: name.to_owned(), index, link, is_loopback, is_up })
    }

    /// Follows the name to an interface that has replaced this one, and says whether there was one.
    pub fn refresh(&mut self) -> bool {
        let replacement = Self::named(&self.name).ok().filter(|now| now.index != self.index);
        replacement.map(|now| *self = now).is_some()
    }

    /// What has become of it.
    pub fn link(&self) -> Link {
        match Self::named(&self.name) {
            Ok(now) if now.index != self.index => Link::Replaced,
            Ok(now) if now.is_up => Link::Up,
            _ => Link::Down,
        }
    }

    /// A packet socket that receives nothing until it is bound to a protocol.
    pub fn packet_socket(&self) -> io::Result<OwnedFd> {
        let kind =
            if self.link == LinkType::ETHERNET { SocketType::RAW } else { SocketType::DGRAM };
        Ok(socket_with(
            AddressFamily::PACKET,
            kind,
            SocketFlags::CLOEXEC | SocketFlags::NONBLOCK,
            None,
        )?)
    }

    pub fn bind(&self, socket: impl AsFd, protocol: u16) -> io::Result<()> {
        bind(
            socket,
            &libc::sockaddr_ll {
                sll_family: libc::AF_PACKET as u16,
                sll_protocol: protocol.to_be(),
                sll_ifindex: self.index as i32,
                sll_hatype: 0,
                sll_pkttype: 0,
                sll_halen: 0,
                sll_addr: [0; 8],
            },
        )
    }

    /// It lasts as long as `socket`, a packet socket.
    pub fn make_promiscuous(&self, socket: impl AsFd) -> io::Result<()> {
        let request = libc::packet_mreq {
            mr_ifindex: self.index as i32,
            mr_type: libc::PACKET_MR_PROMISC as u16,
            mr_alen: 0,
            mr_address: [0; 8],
        };
        set_option(socket, libc::SOL_PACKET, libc::PACKET_ADD_MEMBERSHIP, &request)
    }
}

fn request_for(name: &str) -> libc::ifreq {
    // SAFETY: zeros are a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    let room = &mut request.ifr_name[..libc::IFNAMSIZ - 1];
    room.iter_mut().zip(name.bytes()).for_each(|(to, byte)| *to = byte as _);
    request
}

pub(super) fn checked(outcome: impl Into<i64>) -> io::Result<i64> {
    Some(outcome.into()).filter(|&outcome| outcome >= 0).ok_or_else(io::Error::last_os_error)
}

pub(super) fn bind<T>(socket: impl AsFd, address: &T) -> io::Result<()> {
    // SAFETY: the kernel reads only the bytes of `address`.
    checked(unsafe {
        libc::bind(
            socket.as_fd().as_raw_fd(),
            std::ptr::from_ref(address).cast(),
            size_of::<T>() as _,
        )
    })
    .map(drop)
}

pub(super) fn set_option<T>(socket: impl AsFd, level: i32, name: i32, value: &T) -> io::Result<()> {
    let (socket, pointer) = (socket.as_fd().as_raw_fd(), std::ptr::from_ref(value).cast());
    // SAFETY: the kernel reads only the bytes of `value`.
    checked(unsafe { libc::setsockopt(socket, level, name, pointer, size_of::<T>() as _) })
        .map(drop)
}

/// An option whose value has `N` bytes.
pub(super) fn option<const N: usize>(
    socket: impl AsFd,
    level: i32,
    name: i32,
) -> io::Result<[u8; N]> {
    let (mut value, mut length) = ([0; N], N as libc::socklen_t);
    // SAFETY: the kernel writes at most `length` bytes.
    checked(unsafe {
        libc::getsockopt(
            socket.as_fd().as_raw_fd(),
            level,
            name,
            value.as_mut_ptr().cast(),
            &raw mut length,
        )
    })?;
    Ok(value)
}

/// Asks for a large buffer, past the system's limit if the process may.
pub(super) fn enlarge(socket: impl AsFd, [forced, plain]: [i32; 2]) {
    let set = |name| set_option(&socket, libc::SOL_SOCKET, name, &(32_i32 << 20));
    // A smaller buffer only overflows sooner, which is counted.
    let _ = set(forced).or_else(|_| set(plain));
}

pub(super) const RECEIVE_BUFFER: [i32; 2] = [libc::SO_RCVBUFFORCE, libc::SO_RCVBUF];
pub(super) const SEND_BUFFER: [i32; 2] = [libc::SO_SNDBUFFORCE, libc::SO_SNDBUF];

/// The `N` bytes at `at`.
pub(super) fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[at + index])
}

/// Memory that is shared with the kernel.
pub(super) struct Mapping {
    start: *mut u8,
    length: usize,
}

// SAFETY: it owns its memory, which belongs to no thread.
unsafe impl Send for Mapping {}

impl Mapping {
    const ACCESS: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

    pub fn of(socket: impl AsFd, offset: u64, length: usize) -> io::Result<Self> {
        // SAFETY: the kernel chooses an unused address.
        let start = unsafe {
            mmap(std::ptr::null_mut(), length, Self::ACCESS, MapFlags::SHARED, socket, offset)
        }?;
        Ok(Self { start: start.cast(), length })
    }

    pub fn anonymous(length: usize) -> io::Result<Self> {
        // SAFETY: the kernel chooses an unused address.
        let start = unsafe {
            mmap_anonymous(std::ptr::null_mut(), length, Self::ACCESS, MapFlags::PRIVATE)
        }?;
        Ok(Self { start: start.cast(), length })
    }

    pub fn address(&self) -> u64 {
        self.start.expose_provenance() as u64
    }

    /// A word that the kernel and this process both change.
    pub fn word(&self, at: usize) -> &AtomicU32 {
        assert!(at + 4 <= self.length && at.is_multiple_of(4));
        // SAFETY: it is in bounds and aligned, and lives as long as `self`.
        unsafe { AtomicU32::from_ptr(self.start.add(at).cast()) }
    }

    /// # Safety
    ///
    /// The kernel must have handed these bytes over, and must not get them back while they are borrowed.
    pub unsafe fn bytes(&self, at: usize, length: usize) -> &[u8] {
        assert!(at + length <= self.length);
        // SAFETY: they are in bounds, and the caller says that nothing changes them.
        unsafe { std::slice::from_raw_parts(self.start.add(at), length) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: nothing borrows it any more.
        let _ = unsafe { munmap(self.start.cast(), self.length) };
    }
}
