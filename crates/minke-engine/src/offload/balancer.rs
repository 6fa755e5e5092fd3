//! Kargus's opportunistic offloading (Jamshed et al., CCS 2012, section 5), by the length of the input's queue.
//!
//! Offloading starts at the middle threshold, but stops only at the low one. Below the high one it takes
//! three rounds in four, so that the queue drains slowly and the choice does not flap.

/// Lengths of the queue, in frames. The paper calls them α, β and γ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thresholds {
    /// Offloading stops at this.
    pub stop: usize,
    /// It starts at this.
    pub start: usize,
    /// It takes every round from this on, until the queue is back at `start`.
    pub all: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { stop: 64, start: 2048, all: 8192 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Share {
    None,
    Most,
    All,
}

#[derive(Debug)]
pub(super) struct Balancer {
    thresholds: Thresholds,
    share: Share,
    rounds: u64,
    pub starts: u64,
    pub stops: u64,
}

impl Balancer {
    pub fn new(thresholds: Thresholds) -> Self {
        Self { thresholds, share: Share::None, rounds: 0, starts: 0, stops: 0 }
    }

    /// Whether the next round is offloaded, with `queue` frames waiting behind it.
    pub fn offloads(&mut self, queue: usize) -> bool {
        let Thresholds { stop, start, all } = self.thresholds;
        let share = match self.share {
            _ if queue >= all => Share::All,
            _ if queue <= stop => Share::None,
            Share::None if queue < start => Share::None,
            Share::All if queue > start => Share::All,
            _ => Share::Most,
        };
        self.starts += u64::from(self.share == Share::None && share != Share::None);
        self.stops += u64::from(self.share != Share::None && share == Share::None);
        (self.share, self.rounds) = (share, self.rounds + 1);
        share == Share::All || (share == Share::Most && !self.rounds.is_multiple_of(4))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RING: f64 = 32_768.0;
    /// The frames that are inspected in a millisecond, without and with the device.
    const SPEEDS: [f64; 2] = [200.0, 600.0];

    #[derive(Debug, Default)]
    struct Outcome {
        lost: f64,
        /// When each offloaded round was read.
        offloads: Vec<f64>,
        starts: u64,
    }

    /// Ten seconds in which `rate` gives the frames that arrive in each millisecond.
    fn simulate(thresholds: Thresholds, rate: impl Fn(f64) -> f64) -> Outcome {
        let (mut balancer, mut outcome, mut now, mut queue) =
            (Balancer::new(thresholds), Outcome::default(), 0.0, 0.0_f64);
        while now < 10_000.0 {
            let round = queue.min(256.0);
            let offloads = balancer.offloads((queue - round) as usize);
            let taken = (round / SPEEDS[usize::from(offloads)]).max(0.05);
            outcome.offloads.extend(offloads.then_some(now));
            queue += rate(now) * taken - round;
            outcome.lost += (queue - RING).max(0.0);
            (queue, now) = (queue.min(RING), now + taken);
        }
        Outcome { starts: balancer.starts, ..outcome }
    }

    #[test]
    fn a_rising_load_is_offloaded_only_once_the_cpu_falls_behind_and_loses_nothing() {
        let rising = |now: f64| now / 17.0;
        let outcome = simulate(Thresholds::default(), rising);
        assert!(
            outcome.lost == 0.0
                && (SPEEDS[0]..1.1 * SPEEDS[0]).contains(&rising(outcome.offloads[0]))
        );
        assert!(
            simulate(Thresholds { stop: 0, start: usize::MAX, all: usize::MAX }, rising).lost > 0.0
        );
    }

    #[test]
    fn a_falling_load_returns_to_the_cpu_when_that_can_keep_up() {
        let falling = |now: f64| 590.0 - now / 17.0;
        let outcome = simulate(Thresholds::default(), falling);
        assert!(
            outcome.lost == 0.0
                && (0.95 * SPEEDS[0]..1.1 * SPEEDS[0])
                    .contains(&falling(*outcome.offloads.last().unwrap()))
        );
    }

    #[test]
    fn short_bursts_are_absorbed_and_each_long_one_starts_it_once() {
        let bursts = |length: f64| move |now: f64| if now % 1000.0 < length { 550.0 } else { 50.0 };
        assert_eq!(simulate(Thresholds::default(), bursts(4.0)).starts, 0);
        let outcome = simulate(Thresholds::default(), bursts(400.0));
        assert_eq!((outcome.starts, outcome.lost), (10, 0.0));
    }

    #[test]
    fn hysteresis_keeps_a_steady_overload_from_flapping() {
        let single = Thresholds { stop: 2047, start: 2048, all: 2048 };
        let [calm, flapping] = [Thresholds::default(), single]
            .map(|thresholds| simulate(thresholds, |_| 380.0).starts);
        assert!(20 * calm < flapping, "{calm} against {flapping}");
    }
}
