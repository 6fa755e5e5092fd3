//! The flow table and TCP tracking, through their public interface.

mod connections;
mod events;
mod reassembly;
mod table;
mod wire;
