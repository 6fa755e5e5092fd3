//! The ball from the estimate to a node's point. All nodes' balls cover the true average, in any coordinates that they share.

use core::array::from_fn;

use crate::number::{Interval, Sloped};
use crate::{Estimate, Function, MOST_AVERAGES, Vector};

/// How often a box is halved before its part of the ball counts as unsafe.
const MOST_HALVINGS: u32 = 10;

type Bounds = [Interval; MOST_AVERAGES];

pub(crate) struct Region<'a> {
    function: &'a Function,
    weight: f64,
    centre: Vector,
    /// The radius, along each axis.
    reach: Vector,
}

impl<'a> Region<'a> {
    pub fn new(
        function: &'a Function,
        &Estimate { weight, mut vector, .. }: &Estimate,
        drift: &Vector,
    ) -> Self {
        let (mut drift, variances) =
            (*drift, || (0..MOST_AVERAGES).filter(|&index| function.starts_variance[index]));
        // From the averages of x and x², to those of (x - mean) and (x - mean)².
        for index in variances() {
            let mean = core::mem::take(&mut vector[index]);
            vector[index + 1] -= mean * mean;
            drift[index + 1] -= 2.0 * mean * drift[index];
        }
        let effect = |axis: usize| {
            let average = |index: usize| Sloped {
                value: vector[index],
                slope: f64::from(index == axis),
                is_flipped: false,
            };
            if axis < function.averages() { function.run(weight, average).slope.abs() } else { 0.0 }
        };
        let mut scale: Vector = from_fn(effect);
        variances()
            .for_each(|index| scale[index] = scale[index + 1] * libm::sqrt(vector[index + 1]));
        let scale = scale.map(|scale| if scale.is_normal() { scale } else { 1.0 });
        let radius = (0..MOST_AVERAGES)
            .fold(0.0, |length, index| libm::hypot(length, scale[index] * drift[index]))
            / 2.0;
        Self {
            function,
            weight,
            centre: from_fn(|index| vector[index] + drift[index] / 2.0),
            reach: scale.map(|scale| radius / scale),
        }
    }

    pub fn box_is(&self, is_on_side: &dyn Fn(f64) -> bool) -> bool {
        self.part_is(is_on_side, [Interval { low: -1.0, high: 1.0 }; MOST_AVERAGES], MOST_HALVINGS)
    }

    pub fn ball_is(&self, is_on_side: &dyn Fn(f64) -> bool) -> bool {
        self.part_is(is_on_side, [Interval { low: -1.0, high: 1.0 }; MOST_AVERAGES], 0)
    }

    /// For the ball's part in a box, whose `bounds` are in radii from the centre.
    fn part_is(&self, is_on_side: &dyn Fn(f64) -> bool, bounds: Bounds, halvings: u32) -> bool {
        let nearest = bounds.iter().map(|side| 0.0_f64.clamp(side.low, side.high));
        if nearest.map(|offset| offset * offset).sum::<f64>() > 1.0 {
            return true;
        }
        let at = |index: usize, offset: f64| self.centre[index] + offset * self.reach[index];
        let range = self.function.run(self.weight, |index| Interval {
            low: at(index, bounds[index].low),
            high: at(index, bounds[index].high),
        });
        if is_on_side(range.low) && is_on_side(range.high) {
            return true;
        }
        let axis = halvings as usize % self.function.averages();
        let Interval { low, high } = bounds[axis];
        let half_is = |half: Interval| {
            self.part_is(
                is_on_side,
                from_fn(|index| if index == axis { half } else { bounds[index] }),
                halvings + 1,
            )
        };
        halvings < MOST_HALVINGS
            && [
                Interval { low, high: low.midpoint(high) },
                Interval { low: low.midpoint(high), high },
            ]
            .into_iter()
            .all(half_is)
    }
}
