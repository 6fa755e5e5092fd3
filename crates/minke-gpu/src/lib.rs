//! Batches of searches on an OpenCL 1.2 device. Internal to minke.
//!
//! A [`Device`] has the kernels, built for some [`Tuning`]. A [`Session`] puts tables on it, one for each
//! set of literals or regex. A [`Lane`] is one queue with its buffers: it sends a batch of buffers, each
//! with its own table, and waits for the answer. Two threads with a lane each make a double buffer.

mod device;
mod lane;
#[allow(unsafe_code)]
mod opencl;
mod session;
mod tables;
mod tuning;

pub use device::{Description, Device, Fault, Kind, devices};
pub use lane::{Found, Lane, Search, Times};
pub use session::{Session, Table};
pub use tables::{Literal, MOST_REGEX_STATES};
pub use tuning::{FilterMemory, Kernel, Transfer, Tuning, tune};

/// Why a device could not do something.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DeviceError {
    /// The library is not installed.
    #[error("there is no OpenCL driver: install your device's, and the loader libOpenCL.so.1")]
    NoDriver,
    /// It lists no device that fits.
    #[error("there is no {0}: `minke gpu list` shows the devices")]
    NoDevice(String),
    /// With the first line of the compiler's log.
    #[error("the kernels did not build: {0}")]
    Build(String),
    /// A call failed.
    #[error("cannot {what}: {}", cl3::error_codes::error_text(*code))]
    Call {
        /// What it was for.
        what: &'static str,
        /// OpenCL's code.
        code: i32,
    },
    /// A kernel never finished.
    #[error("the device has stopped answering")]
    Stalled,
    /// A table, a batch or its matches are past a limit. The device is still good for others.
    #[error("{0} too large for the device")]
    TooLarge(&'static str),
}
