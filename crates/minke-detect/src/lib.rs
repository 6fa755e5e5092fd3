//! Rules to an immutable database, and traffic to matches. Internal to minke.
//!
//! Detection takes three steps, each over a whole batch of packets:
//!
//! 1. **Collect.** A [`Plan`] notes each buffer, with the prefilters of the rules that apply to it.
//! 2. **Scan.** [`Plan::scan`] finds the prefilters' literals. It touches no flow's state.
//! 3. **Evaluate.** An [`Evaluator`] tries the rules whose literals were found, in packet order.

mod compile;
mod database;
mod diagnose;
mod evaluate;
mod names;
mod plan;
mod prefilter;
mod regex;
mod search;
mod subject;
#[cfg(test)]
mod testing;
mod trace;
mod transform;

pub use database::{Database, LoadReport};
pub use diagnose::{
    Attempt, Cause, Cost, Inquiry, Miss, Profile, Searched, Stage, buffer_name, lint,
};
pub use evaluate::{
    Alert, DetectCounters, Evaluator, FlowMemory, Judgement, SharedMemory, Succession, Tally,
    Thresholds, Turn, Wishes,
};
pub use plan::{LiteralSet, Origin, Place, Plan, Screening, StreamTails, View};
pub use subject::{Ends, FlowFacts, Subject};
pub use trace::{Effort, Pronounced, Tracer, Untraced};
