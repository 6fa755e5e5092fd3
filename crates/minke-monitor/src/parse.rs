//! Recursive descent, straight into a [`Function`].

use core::fmt;
use core::ops::Range;

use crate::function::{Function, MOST_AVERAGES, Program, Step};
use crate::number::{Binary, Unary};

const DEEPEST_NESTING: usize = 24;

/// What is wrong with an expression, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExpressionError {
    /// The bytes at fault.
    pub span: Range<usize>,
    /// The fault.
    pub problem: &'static str,
}

impl fmt::Display for ExpressionError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}, at column {}", self.problem, self.span.start + 1)
    }
}

impl core::error::Error for ExpressionError {}

type Parsed = Result<(), ExpressionError>;

struct Parser<'a> {
    text: &'a str,
    names: &'a [&'a str],
    /// The next token.
    span: Range<usize>,
    function: Function,
    is_inner: bool,
    nesting: usize,
}

pub(crate) fn parse(text: &str, names: &[&str]) -> Result<Function, ExpressionError> {
    let function = Function {
        inner: Program::EMPTY,
        outer: Program::EMPTY,
        starts_variance: [false; MOST_AVERAGES],
    };
    let mut parser = Parser { text, names, span: 0..0, function, is_inner: false, nesting: 0 };
    parser.advance();
    parser.sum()?;
    parser.expect("", "expected an operator")?;
    if parser.function.averages() == 0 {
        return Err(ExpressionError {
            span: 0..text.len(),
            problem: "it needs an `avg`, a `sum` or a `var`",
        });
    }
    Ok(parser.function)
}

impl<'a> Parser<'a> {
    fn token(&self) -> &'a str {
        &self.text[self.span.clone()]
    }

    fn advance(&mut self) {
        let rest = self.text[self.span.end..].trim_start();
        let is_number = rest.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        let belongs = |&(at, byte): &(usize, u8)| {
            byte.is_ascii_alphanumeric()
                || b"_.".contains(&byte)
                || is_number && b"+-".contains(&byte) && rest[..at].ends_with(['e', 'E'])
        };
        let length = rest
            .bytes()
            .enumerate()
            .take_while(belongs)
            .count()
            .max(rest.chars().next().map_or(0, char::len_utf8));
        let start = self.text.len() - rest.len();
        self.span = start..start + length;
    }

    fn take(&mut self, token: &str) -> bool {
        let is_next = self.token() == token;
        if is_next {
            self.advance();
        }
        is_next
    }

    fn fault(&self, problem: &'static str) -> ExpressionError {
        ExpressionError { span: self.span.clone(), problem }
    }

    fn expect(&mut self, token: &str, problem: &'static str) -> Parsed {
        if self.take(token) { Ok(()) } else { Err(self.fault(problem)) }
    }

    fn emit(&mut self, step: Step) -> Parsed {
        let program =
            if self.is_inner { &mut self.function.inner } else { &mut self.function.outer };
        if program.push(step) { Ok(()) } else { Err(self.fault("the expression is too long")) }
    }

    fn chain(
        &mut self,
        operators: [(&str, Binary); 2],
        operand: fn(&mut Self) -> Parsed,
    ) -> Parsed {
        operand(self)?;
        while let Some((_, operator)) = operators.into_iter().find(|(token, _)| self.take(token)) {
            operand(self)?;
            self.emit(Step::Binary(operator))?;
        }
        Ok(())
    }

    fn sum(&mut self) -> Parsed {
        self.chain([("+", Binary::Add), ("-", Binary::Subtract)], |parser| {
            parser.chain([("*", Binary::Multiply), ("/", Binary::Divide)], Self::factor)
        })
    }

    fn factor(&mut self) -> Parsed {
        self.nesting += 1;
        if self.nesting > DEEPEST_NESTING {
            return Err(self.fault("the expression is nested too deeply"));
        } else if self.take("-") {
            self.factor()?;
            self.emit(Step::Unary(Unary::Negate))?;
        } else {
            self.atom()?;
            if self.take("^") {
                let sign = if self.take("-") { -1 } else { 1 };
                let exponent: u8 = self
                    .token()
                    .parse()
                    .map_err(|_| self.fault("a power must be a whole number, up to 255"))?;
                self.advance();
                self.emit(Step::Unary(Unary::Power(sign * i32::from(exponent))))?;
            }
        }
        self.nesting -= 1;
        Ok(())
    }

    fn atom(&mut self) -> Parsed {
        let (token, span) = (self.token(), self.span.clone());
        let fault = |problem| Err(ExpressionError { span, problem });
        self.advance();
        if token == "(" {
            self.sum()?;
            self.expect(")", "expected `)`")
        } else if token.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            token.parse().ok().filter(|value: &f64| value.is_finite()).map_or_else(
                || fault("this is no number"),
                |value| self.emit(Step::Constant(value)),
            )
        } else if !token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            fault("expected a number, a name or `(`")
        } else if self.take("(") {
            match token {
                "avg" | "sum" | "var" if self.is_inner => {
                    return fault("averages cannot be nested");
                }
                "avg" | "sum" | "var"
                    if self.function.averages() + usize::from(token == "var") >= MOST_AVERAGES =>
                {
                    return fault("there are more than eight averages");
                }
                "avg" | "sum" | "var" => self.aggregate(token)?,
                "sqrt" => self.call(Step::Unary(Unary::Root))?,
                "ln" => self.call(Step::Unary(Unary::Logarithm))?,
                "abs" => self.call(Step::Unary(Unary::Absolute))?,
                "min" => self.call(Step::Binary(Binary::Least))?,
                "max" => self.call(Step::Binary(Binary::Most))?,
                _ => return fault("the functions are avg, sum, var, sqrt, ln, abs, min and max"),
            }
            self.expect(")", "expected `)`")
        } else {
            match self.names.iter().position(|name| *name == token) {
                Some(index) if self.is_inner => self.emit(Step::Input(index)),
                Some(_) => fault("a reading must be inside `avg`, `sum` or `var`"),
                None => fault("no reading has this name"),
            }
        }
    }

    fn call(&mut self, step: Step) -> Parsed {
        self.sum()?;
        if matches!(step, Step::Binary(_)) {
            self.expect(",", "expected `,` and a second argument")?;
            self.sum()?;
        }
        self.emit(step)
    }

    fn aggregate(&mut self, name: &str) -> Parsed {
        let index = self.function.averages();
        self.is_inner = true;
        self.sum()?;
        if name == "var" {
            self.function.starts_variance[index] = true;
            self.emit(Step::Square)?;
        }
        self.is_inner = false;
        let steps: &[Step] = match name {
            "var" => &[
                Step::Input(index + 1),
                Step::Input(index),
                Step::Unary(Unary::Power(2)),
                Step::Binary(Binary::Subtract),
            ],
            "sum" => &[Step::Input(index), Step::Weight, Step::Binary(Binary::Multiply)],
            _ => &[Step::Input(index)],
        };
        steps.iter().try_for_each(|&step| self.emit(step))
    }
}
