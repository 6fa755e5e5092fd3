//! Who does what next: the three schedulers of `docs/threads.md`.
//!
//! The [`board`] holds the queues and makes every decision, as plain data. The [`crew`] puts it
//! behind a lock, which a worker takes a few times for each batch. Neither knows of packets, so the
//! tests can run them under a model checker with stages of their own.

mod board;
mod crew;
mod placement;
#[cfg(test)]
mod tests;

pub(crate) use self::crew::{Crew, Pace};
pub(crate) use self::placement::Demand;
use crate::shard::ShardSet;

/// Where something stands among all that one round's workers judge.
pub(crate) type Rank = (u64, u64);

/// What one worker can do.
pub(crate) trait Stages {
    type Round: Default;
    /// One worker's share of a round, between passes.
    type Work;
    /// What judging leaves to be published in order.
    type Findings;
    type Error;

    /// Makes the next round, and notes the shards that it needs. False at the end of the input.
    /// Unless it `may_wait`, the round may be empty.
    fn read(&mut self, round: &mut Self::Round, demand: &mut Demand, may_wait: bool) -> bool;

    fn track(&mut self, round: &Self::Round, shards: ShardSet) -> Self::Work;

    /// Touches no shard, so any worker may do it.
    fn scan(&mut self, round: &Self::Round, work: &mut Self::Work);

    /// Does the part of a scan that is not worth sending to a device.
    fn begin_scan(&mut self, round: &Self::Round, work: &mut Self::Work);

    /// `wait` returns once everything before a rank, in this round or an earlier one, is judged.
    fn judge(
        &mut self,
        round: &Self::Round,
        work: Self::Work,
        wait: &dyn Fn(Rank),
    ) -> Result<Option<Self::Findings>, Self::Error>;

    /// Gets each round that has been judged, in order, with its findings.
    fn publish(
        &mut self,
        round: &Self::Round,
        findings: Vec<Self::Findings>,
    ) -> Result<(), Self::Error>;
}
