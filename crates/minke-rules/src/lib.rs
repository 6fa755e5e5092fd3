//! Rule text to typed rules, with located diagnostics. Internal to minke.

pub mod model;
mod vocabulary;

pub use vocabulary::{
    FieldId, FieldKeyword, FieldSyntax, FieldWord, ProtocolId, ProtocolWord, Vocabulary,
};
