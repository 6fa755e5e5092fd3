//! Refuses the rules whose regexes PCRE2 cannot read.

use foldhash::HashSet;
use minke_rules::model::{Located, Regex, Rule, Span, Step, Transform};

use super::Refusal;

/// Checks regexes, each only once.
#[derive(Default)]
pub(crate) struct RegexChecker<'a>(HashSet<&'a Regex>);

impl<'a> RegexChecker<'a> {
    pub(crate) fn check(&mut self, rule: &'a Rule) -> Result<(), Refusal> {
        for inspection in &rule.inspections {
            self.check_steps(&inspection.steps)?;
            for transform in &inspection.transforms {
                if let Transform::Extract(regex) = transform {
                    self.check_regex(regex, inspection.span)?;
                }
            }
        }
        Ok(())
    }

    fn check_steps(&mut self, steps: &'a [Located<Step>]) -> Result<(), Refusal> {
        for step in steps {
            match &step.value {
                Step::Regex(regex) => self.check_regex(regex, step.span)?,
                Step::Base64(base64) => self.check_steps(&base64.steps)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn check_regex(&mut self, regex: &'a Regex, span: Span) -> Result<(), Refusal> {
        if !self.0.contains(regex) {
            crate::regex::check(regex).map_err(|reason| (span, reason))?;
            self.0.insert(regex);
        }
        Ok(())
    }
}
