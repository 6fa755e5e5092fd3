//! The order in which steps are written: those with the least freedom first.

use minke_rules::model::{Operand, Step};

use crate::attempt::Attempt;
use crate::demand::Need;

/// A step, and whether the cursor goes back to the start before it.
pub(super) type Planned<'a> = (&'a Step, bool);

/// Cuts steps into chains that do not share a cursor, and sorts those.
pub(super) fn plan<'a>(needs: &[&'a Need], attempt: &mut Attempt) -> Vec<Planned<'a>> {
    let mut chains: Vec<Vec<&Step>> = Vec::new();
    for need in needs {
        let shares_variables = need.steps.iter().any(|step| step.reads().next().is_some());
        let mut chain = Vec::new();
        for step in &need.steps {
            if shares_variables || step.is_relative() {
                chain.push(step);
            } else if step.moves_cursor() {
                chains.push(std::mem::replace(&mut chain, vec![step]));
            } else {
                chains.push(vec![step]);
            }
        }
        chains.push(chain);
    }
    chains.retain(|chain| !chain.is_empty());
    if attempt.strays() {
        attempt.random.shuffle(&mut chains);
        chains.sort_by_key(|chain| rank(chain) != Rank::Size);
    } else {
        chains.sort_by_key(|chain| rank(chain));
    }
    let numbered = chains.into_iter().flat_map(|chain| chain.into_iter().enumerate());
    numbered.map(|(index, step)| (step, index == 0)).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Size,
    RegexAtStart,
    AtStart,
    /// Contents often repeat a part of it, and are then found in place.
    Regex,
    Free,
    RegexAtEnd,
    AtEnd,
}

fn rank(chain: &[&Step]) -> Rank {
    let has_regex = chain.iter().any(|step| matches!(step, Step::Regex(regex) if !regex.negated));
    let ends = chain.iter().any(|step| match step {
        Step::Content(content) if !content.negated => {
            content.at_end || content.bytes.ends_with(b"\r\n\r\n")
        }
        Step::Regex(regex) => !regex.negated && regex.pattern.ends_with('$'),
        Step::IsDataAt { relative, negated, .. } => *relative && *negated,
        _ => false,
    });
    match chain[0] {
        Step::Size(_) | Step::IsDataAt { index: Operand::Number(_), .. } => Rank::Size,
        Step::Regex(regex) if regex.pattern.starts_with('^') && !regex.multi_line => {
            Rank::RegexAtStart
        }
        Step::Content(content) if content.reach.is_some() => Rank::AtStart,
        Step::Content(_) | Step::Regex(_) => match (has_regex, ends) {
            (true, false) => Rank::Regex,
            (false, false) => Rank::Free,
            (true, true) => Rank::RegexAtEnd,
            (false, true) => Rank::AtEnd,
        },
        _ => Rank::AtStart,
    }
}
