#![doc = include_str!("../README.md")]

mod augmented;
#[doc(hidden)]
pub mod baselines;
mod config;
mod count_min;
mod delegation;
mod hash;
#[allow(unsafe_code)]
mod prefetch;
#[allow(unsafe_code)]
mod tags;
mod weight;
mod window;

pub use augmented::{Augmented, Heavy};
pub use config::{Config, SketchError};
pub use count_min::CountMin;
pub use delegation::{Delegation, Inserter};
pub use weight::Weight;
pub use window::{Window, Windows};
