use crate::number::{Shape, Sloped};
use crate::region::Region;
use crate::{Estimate, Function, Vector};

/// A node in a safe zone still speaks when it has moved away from the threshold by this many times the slack.
/// On the Intel Lab readings anything from 2 to 5 does about equally well.
const GOOD_NEWS: f64 = 3.0;

/// How a node decides that it may stay silent: see [the table](crate#expressions).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// A convex zone where the function has one, and otherwise a ball.
    #[default]
    SafeZone,
    /// A ball.
    Ball,
    /// A ball's bounding box.
    Box,
}

/// A function and its threshold. All nodes must have the same.
#[derive(Clone, Debug, PartialEq)]
pub struct Monitor {
    function: Function,
    threshold: f64,
    method: Method,
    shape: Shape,
}

impl Monitor {
    /// It watches for `function` to be above `threshold`.
    pub fn new(function: Function, threshold: f64, method: Method) -> Self {
        let shape = function.shape();
        let method = if method == Method::SafeZone && shape == Shape::Unknown {
            Method::Ball
        } else {
            method
        };
        Self { function, threshold, method, shape }
    }

    /// Its function.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Its threshold.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// The method in use.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The function at an estimate. Its side of the threshold is right, but its distance from that is only a guess.
    pub fn value(&self, estimate: &Estimate) -> f64 {
        if estimate.weight > 0.0 {
            self.function.value(&estimate.vector, estimate.weight)
        } else {
            f64::NAN
        }
    }

    /// A value that is undefined is not above.
    pub fn is_above(&self, estimate: &Estimate) -> bool {
        self.value(estimate) > self.threshold
    }

    pub(crate) fn is_safe(&self, estimate: &Estimate, drift: &Vector) -> bool {
        let value = self.value(estimate);
        let is_on_side = |other: f64| {
            if value > self.threshold { other > self.threshold } else { other <= self.threshold }
        };
        match self.method {
            _ if *drift == Vector::default() => true,
            _ if !value.is_finite() => false,
            Method::SafeZone => {
                let level = self.level(estimate, drift, value > self.threshold);
                is_on_side(level)
                    && (level - value).abs() <= GOOD_NEWS * (value - self.threshold).abs()
            }
            Method::Ball => Region::new(&self.function, estimate, drift).ball_is(&is_on_side),
            Method::Box => Region::new(&self.function, estimate, drift).box_is(&is_on_side),
        }
    }

    /// The function at the node's point, if the estimate's side is convex. If not, its tangent at the estimate,
    /// which errs towards the threshold.
    fn level(&self, estimate: &Estimate, drift: &Vector, is_above: bool) -> f64 {
        let [here, there] = [0.0, 1.0].map(|way| {
            let average = |index: usize| Sloped {
                value: estimate.vector[index] + way * drift[index],
                slope: drift[index],
                is_flipped: false,
            };
            self.function.run(estimate.weight, average)
        });
        match (self.shape, is_above) {
            (Shape::Convex, true) | (Shape::Concave, false) => here.value + here.slope,
            _ if here.is_flipped != there.is_flipped => f64::NAN,
            _ => there.value,
        }
    }
}
