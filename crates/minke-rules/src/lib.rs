//! Rule text to typed rules, with located diagnostics. Internal to minke.
//!
//! ```
//! use minke_rules::{Loader, Variables, Vocabulary};
//!
//! let mut loader = Loader::new(Vocabulary::default(), Variables::default());
//! loader.load_text("a.rules", r#"alert tcp any any -> $HOME_NET 23 (content:"root"; sid:1;)"#);
//! loader.load_text("b.rules", r#"alert tcp any any -> $HOME_NET 23 (contnet:"root"; sid:2;)"#);
//! let set = loader.finish();
//! assert_eq!((set.rules.len(), set.refused), (1, 1));
//! assert!(set.diagnostics[0].to_string().starts_with("b.rules:1:36: "));
//! ```
//!
//! `source` cuts a file into logical lines, and `syntax` cuts a line into a header and options.
//! Each option's entry in `keywords` changes a `Draft`, which becomes a [`model::Rule`].

mod catalog;
mod context;
mod datasets;
mod diagnostic;
mod dialect;
mod draft;
mod filters;
pub mod grammar;
mod header;
mod keywords;
mod lexicon;
mod limits;
mod lists;
mod loader;
pub mod model;
mod parallel;
mod reader;
mod reputation;
mod searches;
mod snort3;
mod source;
mod syntax;
mod values;
mod variables;
mod vocabulary;

pub use catalog::{Classification, Classifications, References};
pub use datasets::DatasetSpec;
pub use diagnostic::{Diagnostic, Severity, nearest_name};
pub use dialect::Dialect;
pub use keywords::{Keyword, KeywordGroup, REFUSED_KEYWORDS, keywords};
pub use limits::RuleLimits;
pub use loader::{Loader, RuleSet};
pub use parallel::map_shares;
pub use snort3::SNORT3_KEYWORDS;
pub use source::{LoadError, as_utf8, read_text};
pub use variables::{VariableError, Variables};
pub use vocabulary::{
    FieldId, FieldKeyword, FieldSyntax, FieldTest, FieldWord, ProtocolId, ProtocolSet,
    ProtocolWord, Vocabulary,
};

/// The version of Suricata that minke stands in for, to `requires` and to rule updaters.
pub const SURICATA_VERSION: &str = "7.0.10";
