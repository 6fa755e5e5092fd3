#![doc = include_str!("../README.md")]
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

pub mod arctium;
#[cfg(feature = "alloc")]
mod coordinator;
mod function;
mod message;
mod monitor;
mod node;
mod number;
mod parse;
mod region;

#[cfg(feature = "alloc")]
pub use coordinator::Coordinator;
pub use function::{Function, MOST_AVERAGES, Vector};
pub use message::{Ack, Estimate, Update};
pub use monitor::{Method, Monitor};
pub use node::{Node, Timing};
pub use parse::ExpressionError;
