//! How a key is declared: its name, its line in the manual and its effect, all in one place.

use super::Configuration;
use super::tree::ConfigError;
use super::value::Setting;

/// A key that minke honours.
pub struct Key {
    /// Its dotted name, in which `*` is any one name or list index.
    pub pattern: &'static str,
    pub apply: fn(&mut Configuration, &Setting) -> Result<(), ConfigError>,
    /// The manual's words, which tests hold to the truth.
    #[cfg(test)]
    pub default: &'static str,
    #[cfg(test)]
    pub help: &'static str,
}

/// Declares `KEYS`, as rows of `pattern, default, help => effect;`. They apply in that order.
macro_rules! keys {
    (|$config:ident, $setting:ident| $($pattern:literal, $default:literal, $help:literal => $effect:expr;)*) => {
        pub const KEYS: &[super::key::Key] = &[$(super::key::Key {
            pattern: $pattern,
            apply: |$config, $setting| {
                let _ = &$config;
                $effect;
                Ok(())
            },
            #[cfg(test)]
            default: $default,
            #[cfg(test)]
            help: $help,
        }),*];
    };
}
pub(super) use keys;
