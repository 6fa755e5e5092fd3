//! The flow table and TCP tracking, through their public interface.

mod connections;
mod reassembly;
mod table;
mod wire;
