//! An expression as two programs for a stack: one from a node's readings to its vector, and one from the average vector to a value.

use crate::ExpressionError;
use crate::number::{Binary, Number, Shape, Unary};

/// How many averages a function may have.
pub const MOST_AVERAGES: usize = 8;
const MOST_STEPS: usize = 48;
const DEEPEST_STACK: usize = 16;

/// What is averaged over the nodes. The places that a function does not use hold 0.
pub type Vector = [f64; MOST_AVERAGES];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Constant(f64),
    /// A reading, or in the outer program an average.
    Input(usize),
    /// The weight of all nodes.
    Weight,
    /// Pushes the square of the top.
    Square,
    Unary(Unary),
    Binary(Binary),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Program {
    steps: [Step; MOST_STEPS],
    length: usize,
    /// What it leaves on the stack.
    pub depth: usize,
}

impl Program {
    pub const EMPTY: Self = Self { steps: [Step::Weight; MOST_STEPS], length: 0, depth: 0 };

    /// Says whether there was room.
    pub fn push(&mut self, step: Step) -> bool {
        self.depth = match step {
            Step::Unary(_) => self.depth,
            Step::Binary(_) => self.depth - 1,
            _ => self.depth + 1,
        };
        let has_room = self.length < MOST_STEPS && self.depth <= DEEPEST_STACK;
        if has_room {
            self.steps[self.length] = step;
            self.length += 1;
        }
        has_room
    }

    fn run<N: Number>(&self, weight: f64, input: impl Fn(usize) -> N) -> [N; DEEPEST_STACK] {
        let (mut stack, mut depth) = ([N::constant(0.0); DEEPEST_STACK], 0);
        for &step in &self.steps[..self.length] {
            let (taken, value) = match step {
                Step::Constant(value) => (0, N::constant(value)),
                Step::Input(index) => (0, input(index)),
                Step::Weight => (0, N::constant(weight)),
                Step::Square => (0, stack[depth - 1].unary(Unary::Power(2))),
                Step::Unary(operator) => (1, stack[depth - 1].unary(operator)),
                Step::Binary(operator) => (2, stack[depth - 2].binary(operator, stack[depth - 1])),
            };
            stack[depth - taken] = value;
            depth = depth - taken + 1;
        }
        stack
    }
}

/// A function of averages over the nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub(crate) inner: Program,
    pub(crate) outer: Program,
    /// Whether each average is the first of a variance's two.
    pub(crate) starts_variance: [bool; MOST_AVERAGES],
}

impl Function {
    /// Reads an [expression](crate#expressions). A node's readings will come in the order of `names`.
    pub fn parse(text: &str, names: &[&str]) -> Result<Self, ExpressionError> {
        crate::parse::parse(text, names)
    }

    /// How many places of a [`Vector`] it uses.
    pub fn averages(&self) -> usize {
        self.inner.depth
    }

    /// A node's vector, unless a reading is missing or a result is not finite.
    pub fn vector(&self, readings: &[f64]) -> Option<Vector> {
        let stack = self.inner.run(1.0, |index| readings.get(index).copied().unwrap_or(f64::NAN));
        let vector: Vector =
            core::array::from_fn(|index| if index < self.averages() { stack[index] } else { 0.0 });
        vector.iter().all(|value| value.is_finite()).then_some(vector)
    }

    /// Its value, for nodes with this `average` and this `weight` in all.
    pub fn value(&self, average: &Vector, weight: f64) -> f64 {
        self.run(weight, |index| average[index])
    }

    pub(crate) fn run<N: Number>(&self, weight: f64, average: impl Fn(usize) -> N) -> N {
        self.outer.run(weight, average)[0]
    }

    pub(crate) fn shape(&self) -> Shape {
        self.run(1.0, |_| Shape::Linear)
    }
}
