//! The time that sweeps go by. Captures are merged, looped and damaged, so packet time can jump.

/// A sweep leaves a flow this many seconds past its time-out, for packets that are slightly out of order.
const GRACE: u64 = 2;

/// A step of the clock by more seconds than this is a jump.
const JUMP: u64 = 10;

/// The seconds of the last two sweeps, the older first. After a jump it runs one sweep late, so
/// that one wrong timestamp cannot end every flow.
#[derive(Debug, Default)]
pub struct SweepClock(Option<[u64; 2]>);

impl SweepClock {
    /// The second to sweep by: `now`, or after a jump the median of three, which no single value can move.
    pub fn believe(&mut self, now: u64) -> u64 {
        let Some([older, previous]) = self.0 else {
            self.0 = Some([0, now]);
            return now;
        };
        self.0 = Some([previous, now]);
        if now.abs_diff(previous) <= JUMP {
            return now;
        }
        now.clamp(older.min(previous), older.max(previous))
    }
}

/// Whether a flow that was active in `second` has neither timed out nor come from the future.
pub(super) fn is_current(second: u64, timeout: u64, now: u64) -> bool {
    now <= second + timeout + GRACE && second <= now + timeout + JUMP
}
