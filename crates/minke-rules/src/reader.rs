//! One logical line to one rule.

use crate::context::Context;
use crate::diagnostic::{Fault, Parsed};
use crate::draft::Draft;
use crate::header;
use crate::keywords::{self, requires};
use crate::lexicon::Lexicon;
use crate::model::Rule;
use crate::source::Line;
use crate::syntax::{self, Options, RuleOption};
use crate::values::{first_word, unquoted};

pub(crate) fn read(line: &Line<'_>, lexicon: &Lexicon, context: &mut Context) -> Parsed<Rule> {
    let word = first_word(line.text()).0;
    let (action, alerts) = header::action(word).map_err(|fault| fault.at(line.span(word)))?;
    let Some((head, options)) = syntax::split(line.text()) else {
        return Err(Fault::new("the rule has no options in parentheses")
            .help("to continue a rule on the next line, end this one with `\\`"));
    };
    let mut build = |mut options: Options<'_>| {
        let header = header::parse(head, line, lexicon, context)?;
        let mut draft = Draft::new(lexicon, context, line.latin1, alerts);
        draft.protocol = head.split_whitespace().nth(1).unwrap_or_default();
        for option in options.by_ref() {
            let span = line.span(option.text);
            draft.previous_span = std::mem::replace(&mut draft.span, span);
            keywords::apply(&mut draft, option).map_err(|fault| fault.at(span))?;
        }
        options.close(line)?;
        draft.finish(action, header, line.origin())
    };
    build(options.clone())
        .map_err(|fault| root_cause(head, options, line, lexicon).unwrap_or(fault))
}

/// A rule for another engine fails at the first thing that is new. This finds the better reason.
fn root_cause(
    head: &str,
    mut options: Options<'_>,
    line: &Line<'_>,
    lexicon: &Lexicon,
) -> Option<Fault> {
    let unmet = options.clone().filter(|option| option.is("requires")).find_map(|option| {
        Some(requires::check(lexicon, option.value).err()?.at(line.span(option.text)))
    });
    unmet.or_else(|| {
        let (sign, text) = match head.split_whitespace().count() {
            2 => ("a header without addresses", head),
            _ => options.find_map(|option| Some((snort3_sign(option)?, option.text)))?,
        };
        let fault = Fault::new(format!("{sign} is Snort 3 syntax, which is not supported"));
        Some(fault.help("use the Suricata or Snort 2 edition of these rules").at(line.span(text)))
    })
}

fn snort3_sign(option: RuleOption<'_>) -> Option<&'static str> {
    let after_quotes = option.value.rsplit_once('"').filter(|(text, _)| text.contains('"'));
    if option.is("content") && after_quotes.is_some_and(|(_, rest)| rest.trim().starts_with(',')) {
        Some("a content modifier after a comma")
    } else if option.is("service") {
        Some("`service`")
    } else if option.is("bufferlen") {
        Some("`bufferlen`")
    } else {
        None
    }
}

/// The sid of a rule that could not be read.
pub(crate) fn sid(line: &Line<'_>) -> Option<u32> {
    let option = syntax::split(line.text())?.1.find(|option| option.is("sid"))?;
    unquoted(option.value).parse().ok()
}
