//! Keywords that decide what a match leaves behind.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed};
use crate::draft::Draft;
use crate::model::{Buffer, Comparison, Effect, Side, Step, Storage, Tag, TagUnit};
use crate::values::{arguments, choose, first_word, no_more, number};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["noalert"],
        argument: "",
        help: "The rule has its effects but raises no alert. Also written `flowbits:noalert`.",
        parse: |draft, _| draft.set_alerts(false),
    },
    Keyword {
        names: &["alert"],
        argument: "",
        help: "A `pass` rule raises an alert too.",
        parse: |draft, _| draft.set_alerts(true),
    },
    Keyword {
        names: &["tag"],
        argument: "session|host[,COUNT,packets|bytes|seconds[,src|dst]]",
        help: "Marks the packets that follow a match for logging.",
        parse: tag,
    },
    Keyword {
        names: &["filestore"],
        argument: "[request|response|both[,file|tx|flow]]",
        help: "Matches a file, and keeps the transaction's files if the `file-store` output is on.",
        parse: filestore,
    },
    Keyword {
        names: &["tls.store", "tls_store"],
        argument: "",
        help: "Matches a certificate chain, and keeps it if the `tls-store` output is on.",
        parse: |draft, _| {
            require_presence(draft, "tls.certs")?;
            draft.cause(Effect::StoreCertificates)
        },
    },
    Keyword {
        names: &["config"],
        argument: "logging disable, type tx, scope tx",
        help: "The transaction gets no record of its protocol.",
        parse: config,
    },
];

/// The packets that `tag` marks when it gives no count.
pub(crate) const DEFAULT_TAG: (u32, TagUnit) = (256, TagUnit::Packets);
pub(crate) const TAG_UNITS: &[(&str, TagUnit)] =
    &[("packets", TagUnit::Packets), ("bytes", TagUnit::Bytes), ("seconds", TagUnit::Seconds)];

fn tag(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let mut arguments = arguments(text);
    let scope = arguments.next().unwrap_or_default();
    let is_host = choose(scope, &[("session", false), ("host", true)])?;
    let (count, unit) = match arguments.next() {
        Some(count) => {
            (number(count, 0..=u32::MAX)?, choose(arguments.next().unwrap_or_default(), TAG_UNITS)?)
        }
        None => DEFAULT_TAG,
    };
    let side = arguments.next().unwrap_or("dst");
    let side = choose(side, &[("src", Side::Source), ("dst", Side::Destination)])?;
    no_more(arguments)?;
    draft.cause(Effect::Tag(Tag { host: is_host.then_some(side), count, unit }))
}

fn filestore(draft: &mut Draft<'_>, text: &str) -> Parsed {
    const DIRECTIONS: &[(&str, [bool; 2])] = &[
        ("request", [true, false]),
        ("to_server", [true, false]),
        ("response", [false, true]),
        ("to_client", [false, true]),
        ("both", [true, true]),
    ];
    /// Whether the scope needs a file to match, and whether it is the whole flow.
    const SCOPES: &[(&str, (bool, bool))] = &[
        ("file", (true, false)),
        ("tx", (false, false)),
        ("ssn", (false, true)),
        ("flow", (false, true)),
    ];
    let mut rest = arguments(text).filter(|argument| !argument.is_empty());
    let directions = rest.next().map(|word| choose(word, DIRECTIONS)).transpose()?;
    let (needs_file, whole_flow) = choose(rest.next().unwrap_or("file"), SCOPES)?;
    no_more(rest)?;
    if needs_file {
        require_presence(draft, "file.name")?;
    }
    draft.cause(Effect::StoreFiles(Storage { directions, whole_flow }))
}

/// Makes the rule match only where a buffer is there.
fn require_presence(draft: &mut Draft<'_>, buffer: &str) -> Parsed {
    let buffer = Buffer::Field(draft.lexicon.buffer(buffer)?);
    draft.searches.push_alone(buffer, draft.locate(Step::Size(Comparison::ANY)));
    Ok(())
}

fn config(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let settings: Vec<_> = arguments(text).map(first_word).collect();
    if settings != [("logging", "disable"), ("type", "tx"), ("scope", "tx")] {
        return Err(Fault::expected("`logging disable, type tx, scope tx`", text));
    }
    draft.cause(Effect::SkipRecord)
}
