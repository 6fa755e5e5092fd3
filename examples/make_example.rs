//! Writes `examples/example.pcap`: `cargo run --example make-example > examples/example.pcap`.

mod story;

use std::io::{self, Write};

fn main() -> io::Result<()> {
    io::stdout().write_all(&story::capture())
}
