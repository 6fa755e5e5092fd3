//! What files add to the rule language.

use minke_rules::FieldSyntax;

use crate::field::{NUMBER, STICKY, fields};

fields! {
    block: 0;

    /// The decoded content of each file.
    DATA: ["file.data", "file_data"], STICKY, Both, Body;
    /// The name of each file.
    NAME: ["file.name"], STICKY, Both, Body;
    /// The size of a file, once it has ended.
    SIZE: ["filesize"], NUMBER, Both, End;
    /// A list that has, or with `!` lacks, the MD5 digest of a whole file.
    MD5: ["filemd5"], FieldSyntax::Digests(16), Both, End;
    /// The same for SHA-1.
    SHA1: ["filesha1"], FieldSyntax::Digests(20), Both, End;
    /// The same for SHA-256.
    SHA256: ["filesha256"], FieldSyntax::Digests(32), Both, End;
}
