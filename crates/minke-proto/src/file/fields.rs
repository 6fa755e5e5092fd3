//! What files add to the rule language.

use minke_rules::grammar::{comparison, negation, unquoted};
use minke_rules::{FieldSyntax, FieldTest};

use crate::field::{STICKY, fields};

fields! {
    block: 0;

    /// The decoded content of each file.
    DATA: ["file.data", "file_data"], STICKY, Both, Body;
    /// The name of each file.
    NAME: ["file.name"], STICKY, Both, Body;
    /// Text that a file's name has, or with `!` lacks, in any case.
    IN_NAME: ["filename"], within("file.name"), Both, Body;
    /// What follows a dot at the end of a file's name, or with `!` does not, in any case.
    EXTENSION: ["fileext"], EXTENSION_SYNTAX, Both, Body;
    /// The type of each file in the words of libmagic, such as `PDF document, version 1.5`.
    MAGIC: ["file.magic"], STICKY, Both, Body;
    /// Text that `file.magic` has, or with `!` lacks, in any case.
    IN_MAGIC: ["filemagic"], within("file.magic"), Both, Body;
    /// The size of a file that has ended. One that was cut short passes only `>` and `>=`.
    SIZE: ["filesize"], SIZE_SYNTAX, Both, End;
    /// A list that has, or with `!` lacks, the MD5 digest of a whole file.
    MD5: ["filemd5"], FieldSyntax::Digests(16), Both, End;
    /// The same for SHA-1.
    SHA1: ["filesha1"], FieldSyntax::Digests(20), Both, End;
    /// The same for SHA-256.
    SHA256: ["filesha256"], FieldSyntax::Digests(32), Both, End;
}

/// Set in a value of [`SIZE`] that is only a lower bound.
pub(super) const AT_LEAST: u64 = 1 << 63;

const EXTENSION_SYNTAX: FieldSyntax =
    FieldSyntax::Custom { argument: "[!]\"EXTENSION\"", field: "file.name", parse: extension };

const SIZE_SYNTAX: FieldSyntax =
    FieldSyntax::Custom { argument: "[<|>|!]SIZE[KB|MB|GB]", field: "filesize", parse: size };

const fn within(buffer: &'static str) -> FieldSyntax {
    FieldSyntax::Contains { buffer, caseless: true }
}

fn extension(text: &str) -> Result<FieldTest, String> {
    let (negated, quoted) = negation(text);
    let suffix = match unquoted(quoted) {
        "" => return Err("the extension is empty".into()),
        extension => format!(".{extension}").into_bytes(),
    };
    Ok(FieldTest::bytes(move |name| {
        name[name.len().saturating_sub(suffix.len())..].eq_ignore_ascii_case(&suffix) != negated
    }))
}

fn size(text: &str) -> Result<FieldTest, String> {
    let test = comparison(unquoted(text), u64::MAX)?;
    let is_open_ended = test.high == u64::MAX && !test.negated;
    Ok(FieldTest::number(move |size| {
        (size & AT_LEAST == 0 || is_open_ended) && test.holds(size & !AT_LEAST)
    }))
}
