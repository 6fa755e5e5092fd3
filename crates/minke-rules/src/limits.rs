//! The limits of one rule.

/// A rule past one of its sizes is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleLimits {
    /// The length of its text.
    pub bytes: usize,
    /// The steps that a regex of it may backtrack in one search, unless the usual number.
    pub regex_steps: Option<u32>,
}

impl Default for RuleLimits {
    fn default() -> Self {
        Self { bytes: 1 << 20, regex_steps: None }
    }
}

/// A search recurses once for each step, so this bounds its stack.
pub(crate) const MOST_OPTIONS: usize = 1000;
