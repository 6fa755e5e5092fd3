//! One thread's way to search a block: on a device while that works, and otherwise on the CPU.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use minke_gpu::{DeviceError, Found, Lane, Search, Session, Table};
use minke_match::Matcher;

use crate::console::Console;
use crate::pattern_list::PatternList;

/// What all threads search with.
pub struct Means<'a> {
    pub list: &'a PatternList,
    pub matcher: &'a Matcher,
    pub device: Option<(&'a Session<'a>, Table)>,
    pub is_lost: AtomicBool,
    pub console: Console,
}

pub struct Searcher<'a> {
    means: &'a Means<'a>,
    lane: Option<(Lane<'a>, Table)>,
    found: Vec<Found>,
}

impl<'a> Means<'a> {
    pub fn searcher(&'a self) -> Searcher<'a> {
        let lane = self.device.and_then(|(session, table)| {
            Some((Lane::new(session).inspect_err(|error| self.lose(error)).ok()?, table))
        });
        Searcher { means: self, lane, found: Vec::new() }
    }

    fn lose(&self, error: &DeviceError) {
        if !matches!(error, DeviceError::TooLarge(_)) && !self.is_lost.swap(true, Relaxed) {
            warn(error, self.console);
        }
    }
}

pub fn warn(error: &DeviceError, console: Console) {
    console.warning(format_args!("the CPU takes over from the device: {error}"));
}

impl Searcher<'_> {
    pub fn longest_pattern(&self) -> usize {
        self.means.matcher.longest_pattern()
    }

    /// Gives the start and the pattern of each occurrence, in no order.
    #[inline]
    pub fn try_for_each(
        &mut self,
        bytes: &[u8],
        mut report: impl FnMut(usize, usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if let Some((lane, table)) =
            self.lane.as_mut().filter(|_| !self.means.is_lost.load(Relaxed))
        {
            match lane.find(&[Search { table: *table, bytes }], &mut self.found) {
                Ok(()) => {
                    let length = |pattern: usize| self.means.list.get(pattern).bytes.len();
                    return self.found.iter().try_for_each(|found| {
                        report(
                            found.end as usize - length(found.literal as usize),
                            found.literal as usize,
                        )
                    });
                }
                Err(error) => self.means.lose(&error),
            }
        }
        self.means.matcher.try_for_each(bytes, |hit| report(hit.start(), hit.pattern()))
    }
}
