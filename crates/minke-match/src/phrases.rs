//! ModSecurity's files of phrases.

use crate::Pattern;

/// The patterns of a file for `@pmFromFile`, such as those of the OWASP Core Rule Set.
///
/// Each line is a caseless phrase, without the white space at its ends. Empty lines, and those that start with `#`, are skipped.
///
/// ```
/// use minke_match::{Matcher, phrases};
///
/// let matcher = Matcher::new(phrases(b"# Scanners\r\n\r\n  sqlmap \r\n"))?;
/// assert!(matcher.pattern_count() == 1 && matcher.is_match(b"User-Agent: SQLMap/1.7"));
/// # Ok::<(), minke_match::BuildError>(())
/// ```
pub fn phrases(file: &[u8]) -> impl Iterator<Item = Pattern<'_>> {
    let lines =
        file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file).split(|byte| b"\r\n".contains(byte));
    let phrases = lines
        .map(<[u8]>::trim_ascii)
        .filter(|line| line.first().is_some_and(|&first| first != b'#'));
    phrases.map(|phrase| Pattern::new(phrase).caseless(true))
}
