//! Rules to traffic that fires them, and traffic for load tests. Internal to minke.
//!
//! A rule becomes a `Demand`: what each buffer must hold. `solve` writes bytes for one buffer, and
//! `protocols` puts buffers into a `Script` of who says what. Both only guess, so each script is
//! checked against the whole demand, and made again with other random choices until it passes. A
//! near miss is the script of a slightly changed demand that fails the original one.
//!
//! Nothing here uses the detection engine, so that its faults cannot hide in the traffic.

mod attempt;
mod demand;
mod endpoints;
mod load;
mod near_miss;
mod protocols;
mod random;
mod rule_traffic;
mod solve;
mod wire;

pub use demand::{Obstacle, Transport};
pub use load::{Load, LoadTraffic, NoRuleFits};
pub use near_miss::Change;
pub use rule_traffic::{Entry, write_rule_traffic};
