//! The four ways to run an expression: on points, on intervals, with a slope, and for its shape.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unary {
    Negate,
    Power(i32),
    Root,
    Logarithm,
    Absolute,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Least,
    Most,
}

pub(crate) trait Number: Copy {
    fn constant(value: f64) -> Self;

    fn unary(self, operator: Unary) -> Self;

    fn binary(self, operator: Binary, other: Self) -> Self;
}

impl Number for f64 {
    fn constant(value: f64) -> Self {
        value
    }

    fn unary(self, operator: Unary) -> Self {
        match operator {
            Unary::Negate => -self,
            Unary::Power(2) => self * self,
            Unary::Power(exponent) => libm::pow(self, exponent.into()),
            Unary::Root => libm::sqrt(self),
            Unary::Logarithm => libm::log(self),
            Unary::Absolute => self.abs(),
        }
    }

    fn binary(self, operator: Binary, other: Self) -> Self {
        match operator {
            Binary::Add => self + other,
            Binary::Subtract => self - other,
            Binary::Multiply => self * other,
            Binary::Divide => self / other,
            Binary::Least => self.min(other),
            Binary::Most => self.max(other),
        }
    }
}

/// Its bounds are not numbers if the expression is undefined somewhere in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    const UNDEFINED: Self = Self { low: f64::NAN, high: f64::NAN };

    /// Rounded outwards.
    fn around(points: &[f64]) -> Self {
        if points.iter().any(|point| point.is_nan()) {
            return Self::UNDEFINED;
        }
        let bound = |pick: fn(f64, f64) -> f64| points.iter().copied().fold(f64::NAN, pick);
        Self { low: bound(f64::min).next_down(), high: bound(f64::max).next_up() }
    }

    fn has_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }
}

/// On each side of zero, every operator is monotonic in each argument. So its extremes are at the ends, or at zero.
impl Number for Interval {
    fn constant(value: f64) -> Self {
        Self { low: value, high: value }
    }

    fn unary(self, operator: Unary) -> Self {
        if self.low.is_nan() || self.has_zero() && matches!(operator, Unary::Power(..0)) {
            return Self::UNDEFINED;
        }
        Self::around(
            &[self.low, self.high, 0.0_f64.max(self.low).min(self.high)]
                .map(|point| point.unary(operator)),
        )
    }

    fn binary(self, operator: Binary, other: Self) -> Self {
        if self.low.is_nan() || other.low.is_nan() || operator == Binary::Divide && other.has_zero()
        {
            return Self::UNDEFINED;
        }
        Self::around(
            [self.low, self.high]
                .map(|left| [other.low, other.high].map(|right| left.binary(operator, right)))
                .as_flattened(),
        )
    }
}

/// A value, and its derivative in one direction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sloped {
    pub value: f64,
    pub slope: f64,
    /// Whether an odd number of its divisors are negative. Two points that differ in this have a pole between them.
    pub is_flipped: bool,
}

impl Number for Sloped {
    fn constant(value: f64) -> Self {
        Self { value, slope: 0.0, is_flipped: false }
    }

    fn unary(self, operator: Unary) -> Self {
        let value = self.value.unary(operator);
        let factor = match operator {
            Unary::Negate => -1.0,
            Unary::Power(exponent) => {
                f64::from(exponent) * self.value.unary(Unary::Power(exponent - 1))
            }
            Unary::Root => 0.5 / value,
            Unary::Logarithm => 1.0 / self.value,
            Unary::Absolute => self.value.signum(),
        };
        Self { value, slope: factor * self.slope, ..self }
    }

    fn binary(self, operator: Binary, other: Self) -> Self {
        let value = self.value.binary(operator, other.value);
        let slope = match operator {
            Binary::Add | Binary::Subtract => self.slope.binary(operator, other.slope),
            Binary::Multiply => self.slope * other.value + self.value * other.slope,
            Binary::Divide => (self.slope - value * other.slope) / other.value,
            Binary::Least | Binary::Most if value == self.value => self.slope,
            Binary::Least | Binary::Most => other.slope,
        };
        Self {
            value,
            slope,
            is_flipped: self.is_flipped
                ^ other.is_flipped
                ^ (operator == Binary::Divide && other.value < 0.0),
        }
    }
}

/// What can be proved of an expression, by the usual rules for composing convex functions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Constant(f64),
    Linear,
    /// Of two linear ones.
    Ratio,
    Convex,
    Concave,
    Unknown,
}

impl Shape {
    fn is_within(self, bend: Self) -> bool {
        matches!(self, Self::Constant(_) | Self::Linear) || self == bend
    }
}

impl Number for Shape {
    fn constant(value: f64) -> Self {
        Self::Constant(value)
    }

    fn unary(self, operator: Unary) -> Self {
        match (operator, self) {
            (_, Self::Constant(value)) => Self::Constant(value.unary(operator)),
            (Unary::Negate, Self::Convex) => Self::Concave,
            (Unary::Negate, Self::Concave) => Self::Convex,
            (Unary::Negate | Unary::Power(1), _) => self,
            (Unary::Absolute, Self::Linear) => Self::Convex,
            (Unary::Power(exponent @ 2..), Self::Linear) if exponent % 2 == 0 => Self::Convex,
            (Unary::Root | Unary::Logarithm, Self::Linear | Self::Concave) => Self::Concave,
            _ => Self::Unknown,
        }
    }

    fn binary(self, operator: Binary, other: Self) -> Self {
        let are = |bend: Self| self.is_within(bend) && other.is_within(bend);
        match (self, operator, other) {
            (Self::Constant(left), _, Self::Constant(right)) => {
                Self::Constant(left.binary(operator, right))
            }
            (_, Binary::Subtract, _) => self.binary(Binary::Add, other.unary(Unary::Negate)),
            (Self::Constant(_), Binary::Add, shape) | (shape, Binary::Add, Self::Constant(_)) => {
                shape
            }
            (Self::Constant(factor), Binary::Multiply, shape)
            | (shape, Binary::Multiply | Binary::Divide, Self::Constant(factor)) => {
                if factor < 0.0 { shape.unary(Unary::Negate) } else { shape }
            }
            (_, Binary::Divide, _) if are(Self::Linear) => Self::Ratio,
            (_, Binary::Add, _) if are(Self::Linear) => Self::Linear,
            (_, Binary::Add | Binary::Most, _) if are(Self::Convex) => Self::Convex,
            (_, Binary::Add | Binary::Least, _) if are(Self::Concave) => Self::Concave,
            _ => Self::Unknown,
        }
    }
}
