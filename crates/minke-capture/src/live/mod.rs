//! Interfaces and netfilter queues to batches of frames, and verdicts back.
//!
//! [`open`] gives two halves, so that one worker can wait for frames while another forwards earlier ones.

#[allow(unsafe_code)]
mod filter;
mod inlet;
mod outlet;
mod queue;
#[allow(unsafe_code)]
mod ring;
#[allow(unsafe_code)]
mod system;
#[allow(unsafe_code)]
mod xdp;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use self::filter::Filter;
pub use self::inlet::Inlet;
use self::inlet::{Receiver, Tap};
use self::outlet::Exit;
pub use self::outlet::Outlet;
use self::system::Device;
use crate::LinkType;

/// Where frames come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sources {
    /// Interfaces, through AF_PACKET rings.
    Rings(Vec<Interface>),
    /// Interfaces, through AF_XDP sockets.
    Xdp(Vec<Interface>),
    /// Netfilter queues.
    Queues {
        /// Their numbers.
        numbers: Vec<u16>,
        /// A tcpdump expression for the packets to inspect.
        filter: Option<String>,
    },
}

/// How one interface is captured from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interface {
    /// Its name.
    pub name: String,
    /// The interface that its frames are forwarded to.
    pub peer: Option<String>,
    /// Whether frames for other hosts are received.
    pub promiscuous: bool,
    /// How many frames can wait in each ring.
    pub ring_frames: u32,
    /// How many AF_PACKET rings the kernel spreads its flows over.
    pub rings: u16,
    /// A tcpdump expression for the frames to inspect.
    pub filter: Option<String>,
}

/// How frames are waited for, and what an inline sensor does with more than it can inspect.
#[derive(Clone, Copy, Debug, Default)]
pub struct Manner {
    /// Whether waiting keeps a CPU busy.
    pub busy_poll: bool,
    /// Whether the excess is forwarded unseen, or lost.
    pub fail_open: bool,
}

/// What has happened on one interface or queue.
#[derive(Debug, Default)]
pub struct Port {
    /// Its name.
    pub name: String,
    /// Frames that were received.
    pub received: AtomicU64,
    /// Frames that the kernel had no room for.
    pub dropped: AtomicU64,
    /// Frames from it that could not be forwarded.
    pub unsent: AtomicU64,
    /// Whether its link is down, or it has been removed.
    pub is_down: AtomicBool,
}

/// Why capturing cannot start, or go on.
#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    /// No interface has this name.
    #[error("there is no interface `{}`: `ip link` lists them", .0.escape_debug())]
    NoInterface(String),
    /// The kernel refused something.
    #[error("cannot {what}: {cause}{remedy}")]
    Refused {
        /// What was tried.
        what: String,
        /// What the kernel said.
        cause: io::Error,
        /// What might be done about it, after a semicolon.
        remedy: &'static str,
    },
    /// An interface was removed and made anew, and its sockets cannot follow it.
    #[error("the interface `{}` was replaced by another of that name: start minke again", .0.escape_debug())]
    Replaced(String),
    /// A filter expression cannot be used.
    #[error("cannot use the filter `{}`: {reason}", expression.escape_debug())]
    Filter {
        /// The expression.
        expression: String,
        /// Why not.
        reason: String,
    },
}

impl LiveError {
    fn refused(what: String, permission: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |cause| {
            let remedy = match cause.raw_os_error() {
                Some(libc::EPERM | libc::EACCES) => permission,
                Some(libc::EAFNOSUPPORT | libc::EPROTONOSUPPORT | libc::ENOSYS) => {
                    "; this kernel lacks that method, so try another"
                }
                Some(libc::EBUSY | libc::EEXIST) => "; another program has it, so stop that first",
                Some(libc::ENOMEM | libc::ENOBUFS) => "; lower `ring-size`",
                _ => "",
            };
            Self::Refused { what, cause, remedy }
        }
    }
}

const NEEDS_RAW: &str = "; run minke as root, or with CAP_NET_RAW";
const NEEDS_BPF: &str =
    "; run minke as root, or with CAP_NET_RAW, CAP_NET_ADMIN, CAP_BPF and CAP_IPC_LOCK";
const NEEDS_ADMIN: &str =
    "; run minke as root, or with CAP_NET_ADMIN, and check that no other program has the queue";

impl Sources {
    /// Whether frames wait for minke's verdict.
    pub fn are_inline(&self) -> bool {
        match self {
            Self::Rings(all) | Self::Xdp(all) => {
                all.iter().any(|interface| interface.peer.is_some())
            }
            Self::Queues { .. } => true,
        }
    }
}

/// Opens every socket. Nothing later needs privileges, except that verdicts on a queue need CAP_NET_ADMIN.
pub fn open(sources: &Sources, manner: Manner) -> Result<(Inlet, Outlet), LiveError> {
    let (mut taps, mut exits, mut ports) = (Vec::new(), Vec::new(), Vec::new());
    let mut add =
        |name: String, link, filter: &Option<String>, receivers: Vec<Box<dyn Receiver>>| {
            for receiver in receivers {
                let filter = filter
                    .as_deref()
                    .map(|expression| Filter::compile(expression, link))
                    .transpose()?;
                taps.push(Tap { receiver, port: ports.len(), filter });
            }
            ports.push(Port { name, ..Port::default() });
            Ok::<(), LiveError>(())
        };
    match sources {
        Sources::Rings(interfaces) | Sources::Xdp(interfaces) => {
            for interface in interfaces {
                let (name, device) = (&interface.name, Device::named(&interface.name)?);
                let receivers = match sources {
                    Sources::Xdp(_) => xdp::open(interface, &device).map_err(
                        LiveError::refused(format!("capture from {name} with AF_XDP"), NEEDS_BPF),
                    )?,
                    _ => ring::open(interface, &device)
                        .map_err(LiveError::refused(format!("capture from {name}"), NEEDS_RAW))?,
                };
                add(name.clone(), device.link, &interface.filter, receivers)?;
                exits.push(match &interface.peer {
                    Some(peer) => Exit::bridge(device, Device::named(peer)?)
                        .map_err(LiveError::refused(format!("send on {peer}"), NEEDS_RAW))?,
                    None => Exit::None,
                });
            }
        }
        Sources::Queues { numbers, filter } => {
            for &number in numbers {
                let refused =
                    || LiveError::refused(format!("bind to netfilter queue {number}"), NEEDS_ADMIN);
                let (receiver, verdicts) =
                    queue::open(number, manner.fail_open).map_err(refused())?;
                add(format!("queue-{number}"), LinkType::RAW, filter, vec![Box::new(receiver)])?;
                exits.push(Exit::queue(verdicts));
            }
        }
    }
    let ports: Arc<[Port]> = ports.into();
    Ok((
        Inlet::new(taps, Arc::clone(&ports), sources.are_inline(), manner),
        Outlet::new(exits, ports),
    ))
}

fn count(counter: &AtomicU64, more: u64) {
    counter.fetch_add(more, Relaxed);
}
