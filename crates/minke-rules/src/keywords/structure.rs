//! Keywords that judge the structure of some bytes.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed, refuse};
use crate::draft::Draft;
use crate::model::{Asn1, Condition, Entropy, Step};
use crate::values::{arguments, choose, comparison, first_word, no_more, number, required};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["entropy"],
        argument: "[bytes NUMBER, offset NUMBER,] value COMPARISON",
        help: "Tests the Shannon entropy of the buffer, from 0 to 8 bits for each byte.",
        parse: entropy,
    },
    Keyword {
        names: &["asn1"],
        argument: "bitstring_overflow, double_overflow, oversize_length N, absolute_offset N|relative_offset N",
        help: "Decodes ASN.1, and matches if an element has one of the faults named.",
        parse: asn1,
    },
    Keyword {
        names: &["ber_data"],
        argument: "IDENTIFIER",
        help: "Moves the cursor into the ASN.1 element that it stands at.",
        parse: |draft, text| draft.search(Step::BerData(number(text, 0..=u8::MAX)?)),
    },
    Keyword {
        names: &["ber_skip"],
        argument: "IDENTIFIER[,optional]",
        help: "Moves the cursor past the ASN.1 element that it stands at.",
        parse: ber_skip,
    },
    Keyword {
        names: &["ftpbounce"],
        argument: "",
        help: "Tests that the FTP `PORT` argument at the cursor names another host than its sender.",
        parse: |draft, _| draft.search(Step::FtpBounce),
    },
    Keyword {
        names: &["rpc"],
        argument: "PROGRAM[,VERSION|*[,PROCEDURE|*]]",
        help: "Tests that the packet starts a Sun RPC call.",
        parse: rpc,
    },
];

fn entropy(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (mut offset, mut length, mut value) = (0, None, None);
    for argument in arguments(text) {
        match first_word(argument) {
            ("bytes", count) => length = Some(number(count, 0..=u32::MAX)?).filter(|&it| it > 0),
            ("offset", count) => offset = number(count, 0..=u32::MAX)?,
            ("value", test) => value = Some(comparison(&in_units(test)?, u64::MAX)?),
            _ => return Err(Fault::expected("`bytes`, `offset` or `value`", argument)),
        }
    }
    draft.search(Step::Entropy(Entropy { offset, length, value: required(value, "value")? }))
}

/// Rewrites each decimal fraction in a comparison as a whole number of [`Entropy::UNITS`].
fn in_units(test: &str) -> Parsed<String> {
    let is_digit = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let runs = test.as_bytes().chunk_by(|left, right| is_digit(left) == is_digit(right));
    let rewrite = |run: &[u8]| match (String::from_utf8_lossy(run), is_digit(&run[0])) {
        (sign, false) => Ok(sign.into_owned()),
        (digits, true) => match digits.parse::<f64>() {
            Ok(bits @ 0.0..=8.0) => Ok((bits * Entropy::UNITS).round().to_string()),
            _ => Err(Fault::expected("a number from 0 to 8", &digits)),
        },
    };
    runs.map(rewrite).collect()
}

fn asn1(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let mut asn1 = Asn1::default();
    let mut words = text.split([',', ' ', '\t']).filter(|word| !word.is_empty());
    while let Some(word) = words.next() {
        let mut value = || words.next().unwrap_or_default();
        match word {
            "bitstring_overflow" => asn1.bitstring_overflow = true,
            "double_overflow" => asn1.double_overflow = true,
            "oversize_length" => asn1.oversize_length = Some(number(value(), 0..=u32::MAX)?),
            "absolute_offset" => asn1.offset = number(value(), 0..=0xffff)?,
            "relative_offset" => {
                (asn1.offset, asn1.relative) = (number(value(), -0xffff..=0xffff)?, true)
            }
            _ => return Err(Fault::expected("a fault or an offset", word)),
        }
    }
    if !asn1.bitstring_overflow && !asn1.double_overflow && asn1.oversize_length.is_none() {
        refuse!("`asn1` names no fault to look for");
    }
    draft.search(Step::Asn1(asn1))
}

fn ber_skip(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let mut rest = arguments(text);
    let identifier = number(rest.next().unwrap_or_default(), 0..=u8::MAX)?;
    let optional = rest.next().map_or(Ok(false), |word| choose(word, &[("optional", true)]))?;
    no_more(rest)?;
    draft.search(Step::BerSkip { identifier, optional })
}

fn rpc(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (mut rest, mut call) = (arguments(text), [None; 3]);
    for (slot, text) in call.iter_mut().zip(rest.by_ref()).filter(|(_, text)| *text != "*") {
        *slot = Some(number(text, 0..=u32::MAX)?);
    }
    no_more(rest)?;
    draft.require(Condition::RpcCall(call))
}
