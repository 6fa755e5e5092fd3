//! For the cost model: the share of positions that each filter lets through.

use std::convert::Infallible;
use std::ops::ControlFlow;

use super::class::Class;
use super::direct::DirectFilter;
use super::{Classes, Dfc, Initial};
use crate::model::{Frequencies, share};
use crate::verify::load;

#[derive(Clone, Copy, Debug)]
pub(crate) struct DfcRates {
    pub(crate) initial: f64,
    /// Passing the initial filter and all of a class's, for each class that has patterns.
    pub(crate) classes: [Option<f64>; 4],
}

impl Dfc {
    pub(crate) fn predict_rates(&self, input: &Frequencies) -> DfcRates {
        match &self.initial {
            Initial::Pairs(initial) => predict(initial, &self.classes, input),
            Initial::Triples(initial) => predict(initial, &self.classes, input),
        }
    }

    pub(crate) fn count_rates(&self, input: &[u8]) -> DfcRates {
        let passes = |&position: &usize| match &self.initial {
            Initial::Pairs(initial) => initial.test(load(input, position)),
            Initial::Triples(initial) => initial.test(load(input, position)),
        };
        let passed = || (0..input.len()).filter(passes);
        let Classes { one, two_to_three, four_to_seven, eight_or_more } = &*self.classes;
        DfcRates {
            initial: share(passed().count(), input.len()),
            classes: [
                one.as_ref().map(|class| class.count_rate(input, passed())),
                two_to_three.as_ref().map(|class| class.count_rate(input, passed())),
                four_to_seven.as_ref().map(|class| class.count_rate(input, passed())),
                eight_or_more.as_ref().map(|class| class.count_rate(input, passed())),
            ],
        }
    }
}

fn predict<const SIZE: usize>(
    initial: &DirectFilter<SIZE>,
    classes: &Classes,
    input: &Frequencies,
) -> DfcRates {
    let chance = |index: u64| input.chance(&index.to_le_bytes()[..DirectFilter::<SIZE>::WIDTH]);
    DfcRates {
        initial: initial.indices().map(chance).sum(),
        classes: [
            classes.one.as_ref().map(|class| class.predict_rate(initial, input)),
            classes.two_to_three.as_ref().map(|class| class.predict_rate(initial, input)),
            classes.four_to_seven.as_ref().map(|class| class.predict_rate(initial, input)),
            classes.eight_or_more.as_ref().map(|class| class.predict_rate(initial, input)),
        ],
    }
}

impl<const FILTERS: usize> Class<FILTERS> {
    /// Segments overlap, so their rates cannot be multiplied. This goes along the bytes instead,
    /// with the chance of having passed every filter so far and ending in each value.
    fn predict_rate<const SIZE: usize>(
        &self,
        initial: &DirectFilter<SIZE>,
        input: &Frequencies,
    ) -> f64 {
        let allows = |offset: usize, pair: u64| {
            self.segments.iter().all(|it| it.offset != offset || it.filter.test(pair))
        };
        let (mut alive, mut offset) = (input.0, 0);
        while self.segments.iter().any(|segment| segment.offset >= offset) {
            let added = if offset == self.anchor { DirectFilter::<SIZE>::WIDTH - 1 } else { 1 };
            let mut next = [0.0; 256];
            let extend = |index: u64| {
                if (0..added).all(|place| allows(offset + place, index >> (8 * place))) {
                    let bytes = index.to_le_bytes();
                    next[usize::from(bytes[added])] +=
                        alive[usize::from(bytes[0])] * input.chance(&bytes[1..=added]);
                }
            };
            if offset == self.anchor {
                initial.indices().for_each(extend);
            } else {
                (0..1 << 16).for_each(extend);
            }
            (alive, offset) = (next, offset + added);
        }
        alive.iter().sum()
    }

    fn count_rate(&self, input: &[u8], passed_initial: impl Iterator<Item = usize>) -> f64 {
        let mut count = 0;
        for position in passed_initial {
            let ControlFlow::<Infallible>::Continue(()) =
                self.filter(input, position, &mut |_, _| {
                    count += 1;
                    ControlFlow::Continue(())
                });
        }
        share(count, input.len())
    }
}
