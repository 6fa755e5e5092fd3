//! Divides packet time into windows, in frame order.

use super::TalkerSettings;
use crate::round::{Round, Sweep};

/// The time of one window.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Period {
    /// From 1. It rises even where a capture's clock jumps back.
    pub(super) serial: u64,
    /// In seconds.
    pub(super) start: u64,
}

pub(crate) struct PeriodClock {
    length: u64,
    present: Period,
}

impl PeriodClock {
    /// How far a frame may be out of order and still count in the present window.
    const GRACE_SECONDS: u64 = 2;

    pub(crate) fn new(settings: &TalkerSettings) -> Option<Self> {
        settings
            .enabled
            .then(|| Self { length: settings.window_seconds.into(), present: Period::default() })
    }

    /// Lists the periods of a round, each with its first frame.
    pub(crate) fn mark(&mut self, round: &mut Round) {
        match round.sweep {
            Some(Sweep::All) => self.present.serial += 1,
            Some(Sweep::Expired(second)) if second >= self.present.start => {
                _ = self.move_to(second)
            }
            _ => {}
        }
        round.periods.clear();
        round.periods.push((0, self.present));
        for (index, frame) in (0..).zip(round.batch.frames()) {
            if self.move_to(frame.time.seconds()) {
                round.periods.push((index, self.present));
            }
        }
    }

    /// Says whether a new period has begun.
    #[inline]
    fn move_to(&mut self, second: u64) -> bool {
        let Period { serial, start } = self.present;
        let is_within = self.length == 0
            || (start.saturating_sub(Self::GRACE_SECONDS)..start + self.length).contains(&second);
        let is_new = serial == 0 || !is_within;
        if is_new {
            self.present = Period {
                serial: serial + 1,
                start: second - second.checked_rem(self.length).unwrap_or(0),
            };
        }
        is_new
    }
}
