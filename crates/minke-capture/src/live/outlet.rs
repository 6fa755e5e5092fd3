//! Carries out verdicts.

use std::io::{self, IoSlice};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;
use std::sync::Arc;

use rustix::net::{
    AddressFamily, SendFlags, SocketFlags, SocketType, ipproto, sendto, socket_with,
};

use super::queue::Verdicts;
use super::system::{self, Device, set_option};
use super::{Port, count};
use crate::{Batch, Verdict};

/// Where one port's frames go.
pub(super) enum Exit {
    None,
    Bridge {
        back: Sender,
        onward: Sender,
    },
    /// With raw sockets for IPv4 and IPv6, where the system gives them.
    Queue(Verdicts, [Option<OwnedFd>; 2]),
}

pub(super) struct Sender {
    socket: OwnedFd,
    device: Device,
}

/// The sending half of a live capture.
pub struct Outlet {
    exits: Vec<Exit>,
    ports: Arc<[Port]>,
}

impl Exit {
    pub(super) fn bridge(from: Device, to: Device) -> io::Result<Self> {
        Ok(Self::Bridge { back: Sender::open(from)?, onward: Sender::open(to)? })
    }

    pub(super) fn queue(verdicts: Verdicts) -> Self {
        let raw = |family| {
            socket_with(family, SocketType::RAW, SocketFlags::CLOEXEC, Some(ipproto::RAW)).ok()
        };
        Self::Queue(verdicts, [AddressFamily::INET, AddressFamily::INET6].map(raw))
    }
}

impl Sender {
    fn open(device: Device) -> io::Result<Self> {
        let socket = device.packet_socket()?;
        set_option(&socket, libc::SOL_PACKET, libc::PACKET_VNET_HDR, &1_i32)?;
        system::enlarge(&socket, system::SEND_BUFFER);
        device.bind(&socket, 0)?;
        Ok(Self { socket, device })
    }

    fn send(&mut self, offload: &[u8; 10], frame: &[u8]) -> bool {
        let write =
            |socket: &OwnedFd| rustix::io::writev(socket, &[offload, frame].map(IoSlice::new));
        match write(&self.socket) {
            Ok(_) => true,
            // The link has been down, or the interface has been made anew.
            Err(rustix::io::Errno::NETDOWN | rustix::io::Errno::NXIO) => {
                (!self.device.refresh() || self.device.bind(&self.socket, 0).is_ok())
                    && write(&self.socket).is_ok()
            }
            Err(_) => false,
        }
    }
}

impl Outlet {
    pub(super) fn new(exits: Vec<Exit>, ports: Arc<[Port]>) -> Self {
        Self { exits, ports }
    }

    /// Forwards or drops each frame of a batch that has been judged.
    pub fn release(&mut self, batch: &Batch) {
        for (index, (frame, label)) in batch.frames.iter().zip(&batch.labels).enumerate() {
            match (&mut self.exits[label.port], batch.verdict(index)) {
                (Exit::Bridge { onward, .. }, Verdict::Forward) => {
                    let is_sent = onward.send(&label.offload, batch.bytes_of(frame));
                    count(&self.ports[label.port].unsent, (!is_sent).into());
                }
                (Exit::Queue(verdicts, _), verdict) => verdicts.add(label.ticket, verdict),
                (Exit::None | Exit::Bridge { .. }, _) => {}
            }
        }
        for (exit, port) in self.exits.iter_mut().zip(&*self.ports) {
            if let Exit::Queue(verdicts, _) = exit {
                count(&port.unsent, verdicts.send());
            }
        }
    }

    /// Sends an IP `packet` for `host` towards the sender or the receiver of the frame at `index`, whose
    /// link-layer headers have `link_length` bytes. Says whether it went.
    pub fn inject(
        &mut self,
        (batch, index, link_length): (&Batch, usize, usize),
        to_sender: bool,
        host: IpAddr,
        packet: &[u8],
    ) -> bool {
        match &mut self.exits[batch.labels[index].port] {
            Exit::Bridge { back, onward } => {
                let mut frame =
                    [&batch.bytes_of(&batch.frames[index])[..link_length], packet].concat();
                if let Some(addresses) = frame.get_mut(..12).filter(|_| to_sender) {
                    addresses.rotate_left(6);
                }
                if to_sender { back } else { onward }.send(&[0; 10], &frame)
            }
            Exit::Queue(_, raw) => {
                raw[usize::from(host.is_ipv6())].as_ref().is_some_and(|socket| {
                    sendto(socket, packet, SendFlags::DONTWAIT, &SocketAddr::new(host, 0)).is_ok()
                })
            }
            Exit::None => false,
        }
    }
}
