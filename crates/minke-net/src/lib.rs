//! Frames to packets, flows and ordered streams. Internal to minke.

mod direction;
mod packet;

pub use direction::{Direction, PerDirection};
pub use packet::{Address, Extent, IpVersion, Packet, TcpFields, TcpFlags, Transport};
