//! The rule language's small grammars, for keywords that protocols read themselves.
//! Each error is a message for the rule's author.

use crate::model::Comparison;
use crate::values;
pub use crate::values::{arguments, first_word, negation, unquoted};

/// A number in decimal, or in hexadecimal after `0x`, that is at most `most`.
pub fn number(text: &str, most: u64) -> Result<u64, String> {
    values::number(text.trim(), 0..=most).map_err(|fault| fault.message)
}

/// A test such as `5`, `!5`, `>=5` or `5<>9`, of a number that is at most `most`.
pub fn comparison(text: &str, most: u64) -> Result<Comparison, String> {
    values::comparison(text.trim(), most).map_err(|fault| fault.message)
}

/// What `word` stands for in `table`, whatever its case.
pub fn choose<T: Copy>(word: &str, table: &[(&str, T)]) -> Result<T, String> {
    values::choose(word.trim(), table).map_err(|fault| fault.message)
}
