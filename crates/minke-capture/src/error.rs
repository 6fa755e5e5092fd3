use std::io;

/// Why a capture cannot be read. Each names its file, with control characters escaped.
#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    /// The system refused to open or read it.
    #[error("cannot read {name}: {cause}")]
    Unreadable {
        /// The file or folder.
        name: String,
        /// What the system said.
        cause: io::Error,
    },
    /// It holds something else.
    #[error("{name} is not a pcap or pcapng capture: {reason}")]
    NotCapture {
        /// The file.
        name: String,
        /// What it holds instead.
        reason: String,
    },
    /// No file in a folder is a capture that can be read.
    #[error("the folder {name} holds no readable capture")]
    NoCaptures {
        /// The folder.
        name: String,
    },
}
