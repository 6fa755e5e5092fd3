//! Keywords that describe a rule and test nothing.

use super::{Keyword, requires};
use crate::catalog::Classification;
use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::draft::{DEFAULT_PRIORITY, Draft};
use crate::model::Side;
use crate::values::{arguments, choose, number, quoted, set_once, unescape, unquoted};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["msg"],
        argument: r#""TEXT""#,
        help: "The text of the alert.",
        parse: |draft, text| set_once(&mut draft.info.message, unescape(quoted(text)?), "msg"),
    },
    Keyword {
        names: &["sid"],
        argument: "NUMBER",
        help: "The rule's id, which every rule must have.",
        parse: |draft, text| id(&mut draft.info.sid, text, 1, "sid"),
    },
    Keyword {
        names: &["gid"],
        argument: "NUMBER",
        help: "The group that the sid belongs to; 1 by default.",
        parse: |draft, text| id(&mut draft.info.gid, text, 0, "gid"),
    },
    Keyword {
        names: &["rev"],
        argument: "NUMBER",
        help: "The revision. Of two rules with one id, the higher revision is loaded.",
        parse: |draft, text| id(&mut draft.info.rev, text, 0, "rev"),
    },
    Keyword {
        names: &["classtype"],
        argument: "NAME",
        help: "The class that gives the alert its category and its default priority.",
        parse: classtype,
    },
    Keyword {
        names: &["priority"],
        argument: "NUMBER",
        help: "The alert's severity, from 1 (the most urgent) to 255.",
        parse: priority,
    },
    Keyword {
        names: &["reference"],
        argument: "SCHEME,ID",
        help: "A link to more about the threat.",
        parse: reference,
    },
    Keyword {
        names: &["metadata"],
        argument: "KEY VALUE, ...",
        help: "Keys and values that are copied into the alert.",
        parse: metadata,
    },
    Keyword {
        names: &["target"],
        argument: "src_ip|dest_ip",
        help: "The side that is the victim.",
        parse: target,
    },
    Keyword {
        names: &["requires"],
        argument: "version >= 7 < 8, keyword NAME, feature NAME",
        help: "Refuses the rule unless the engine, which counts as Suricata 7.0.10, fits.",
        parse: |draft, text| requires::check(draft.lexicon, text),
    },
];

fn id(slot: &mut Option<u32>, text: &str, least: u32, name: &str) -> Parsed {
    set_once(slot, number(unquoted(text), least..=u32::MAX)?, name)
}

fn classtype(draft: &mut Draft<'_>, name: &str) -> Parsed {
    let name = unquoted(name);
    let context = &mut *draft.context;
    let class = context.classifications.get(name).cloned().unwrap_or_else(|| {
        let fault = Fault::new(format!("the classtype {} is not defined", Quoted(name)))
            .help("add it to classification.config; until then its priority is 3")
            .suggest(name, context.classifications.names());
        context.warn_once(fault.at(draft.span));
        let description = context.intern("Unknown Classtype");
        Classification { description, priority: DEFAULT_PRIORITY }
    });
    // Of several classes, the most urgent counts.
    if draft.info.class.as_ref().is_none_or(|earlier| class.priority < earlier.priority) {
        draft.info.class = Some(class);
    }
    Ok(())
}

fn priority(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let written = number(unquoted(text), 0..=u32::MAX)?;
    let priority = written.clamp(1, 255) as u8;
    if u32::from(priority) != written {
        draft.warn(Fault::new(format!("priorities run from 1 to 255, so {priority} is used")));
    }
    draft.info.priority = Some(draft.info.priority.map_or(priority, |other| other.min(priority)));
    Ok(())
}

fn reference(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let Some((scheme, id)) = unquoted(text).split_once(',') else {
        return Err(Fault::expected("a scheme and an id, as in `cve,2021-44228`", text));
    };
    let (scheme, id) = (scheme.trim(), unquoted(id.trim()));
    let references = &draft.context.references;
    match references.url(scheme, id) {
        Some(url) if url.contains("\\;") => {
            draft.info.references.push(url.replace("\\;", ";").into())
        }
        Some(url) => draft.info.references.push(url.into()),
        None => {
            let fault =
                Fault::new(format!("the reference scheme {} is not defined", Quoted(scheme)))
                    .help("add it to reference.config; until then such references are left out")
                    .suggest(scheme, references.names());
            draft.context.warn_once(fault.at(draft.span));
        }
    }
    Ok(())
}

fn metadata(draft: &mut Draft<'_>, text: &str) -> Parsed {
    draft.info.metadata.reserve_exact(memchr::memchr_iter(b',', text.as_bytes()).count() + 1);
    draft.info.metadata.extend(arguments(text).filter_map(|entry| draft.context.metadata(entry)));
    Ok(())
}

fn target(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let side = choose(text, &[("src_ip", Side::Source), ("dest_ip", Side::Destination)])?;
    if draft.info.target.replace(side).is_some_and(|earlier| earlier != side) {
        refuse!("the rule names both sides as its `target`");
    }
    Ok(())
}
