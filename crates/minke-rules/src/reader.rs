//! One logical line to one rule.

use crate::context::Context;
use crate::diagnostic::{Fault, Parsed};
use crate::draft::Draft;
use crate::keywords::{self, requires};
use crate::lexicon::Lexicon;
use crate::limits::MOST_OPTIONS;
use crate::model::Rule;
use crate::source::Line;
use crate::syntax::{self, Options};
use crate::values::{first_word, unquoted};
use crate::{Dialect, dialect, header, snort3};

/// `None` for a rule that switches itself off.
pub(crate) fn read(
    line: &Line<'_>,
    dialect: Dialect,
    lexicon: &Lexicon,
    context: &mut Context,
) -> Parsed<Option<Rule>> {
    let word = first_word(line.text()).0;
    let (action, alerts) = header::action(word).map_err(|fault| fault.at(line.span(word)))?;
    if line.text().len() > context.limits.bytes {
        let message = format!("the rule is longer than {} bytes", context.limits.bytes);
        return Err(Fault::new(message).help("raise `detect.max-rule-size`").at(line.span(word)));
    }
    let Some((head, options)) = syntax::split(line.text(), dialect) else {
        return Err(Fault::new("the rule has no options in parentheses")
            .help("to continue a rule on the next line, end this one with `\\`"));
    };
    let mut build = |mut options: Options<'_>| {
        let header = header::parse(head, line, lexicon, context, dialect)?;
        let mut draft = Draft::new((lexicon, context), line, dialect, header, alerts);
        if dialect == Dialect::Snort3 {
            snort3::begin(&mut draft, options.clone())?;
        }
        for (index, option) in options.by_ref().enumerate() {
            let span = line.span(option.text);
            if index == MOST_OPTIONS {
                return Err(
                    Fault::new(format!("the rule has more than {MOST_OPTIONS} options")).at(span)
                );
            }
            draft.previous_span = std::mem::replace(&mut draft.span, span);
            keywords::apply(&mut draft, option).map_err(|fault| fault.at(span))?;
        }
        options.close(line)?;
        draft.enabled.then(|| draft.finish(action, line.origin())).transpose()
    };
    build(options.clone())
        .map_err(|fault| root_cause(options, line, dialect, lexicon).unwrap_or(fault))
}

/// A rule for another engine fails at the first thing that is new. This finds the better reason.
fn root_cause(
    options: Options<'_>,
    line: &Line<'_>,
    dialect: Dialect,
    lexicon: &Lexicon,
) -> Option<Fault> {
    let unmet = options.filter(|option| option.is("requires")).find_map(|option| {
        Some(requires::check(lexicon, option.value).err()?.at(line.span(option.text)))
    });
    unmet.or_else(|| {
        let sign = dialect::snort3_sign(line.text()).filter(|_| dialect != Dialect::Snort3)?;
        let fault = Fault::new(format!(
            "{} is Snort 3 syntax, in a file that is read as Suricata's",
            sign.what
        ));
        Some(
            fault
                .help("give Snort 3 rules a file of their own, or pass `--dialect snort3`")
                .at(line.span(sign.text)),
        )
    })
}

/// The sid of a rule that could not be read.
pub(crate) fn sid(line: &Line<'_>, dialect: Dialect) -> Option<u32> {
    let option = syntax::split(line.text(), dialect)?.1.find(|option| option.is("sid"))?;
    unquoted(option.value).parse().ok()
}
