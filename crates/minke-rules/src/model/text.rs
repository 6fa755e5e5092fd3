use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A rule's text. It shares the memory of its file, which is freed with the last such text.
#[derive(Clone, Default)]
pub struct RuleText(Option<(Arc<Vec<u8>>, Range<u32>)>);

impl RuleText {
    /// `range` of `file` must be UTF-8.
    pub(crate) fn within(file: &Arc<Vec<u8>>, range: Range<usize>) -> Self {
        Self(Some((Arc::clone(file), range.start as u32..range.end as u32)))
    }
}

impl From<&str> for RuleText {
    fn from(text: &str) -> Self {
        Self::within(&Arc::new(text.into()), 0..text.len())
    }
}

impl Deref for RuleText {
    type Target = str;

    fn deref(&self) -> &str {
        let Some((file, range)) = &self.0 else { return "" };
        str::from_utf8(&file[range.start as usize..range.end as usize]).unwrap_or_default()
    }
}

impl PartialEq for RuleText {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for RuleText {}

impl fmt::Debug for RuleText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}
