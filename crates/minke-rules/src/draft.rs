//! A rule while its options are being read.

use std::path::Path;

use crate::Dialect;
use crate::catalog::Classification;
use crate::context::Context;
use crate::diagnostic::{Fault, Parsed};
use crate::lexicon::Lexicon;
use crate::model::{
    Action, Buffer, Comparison, Condition, Effect, Header, Inspection, Located, Origin,
    PacketNumber, Rule, RuleInfo, Side, Span, Step, Threshold, Transform,
};
use crate::searches::Searches;
use crate::source::Line;

pub(crate) const DEFAULT_PRIORITY: u8 = 3;

pub(crate) struct Draft<'a> {
    pub lexicon: &'a Lexicon,
    pub context: &'a mut Context,
    pub dialect: Dialect,
    /// The file that holds the rule.
    pub file: &'a Path,
    pub header: Header,
    /// Each character of the rule stands for one byte.
    pub latin1: bool,
    /// The protocol in the header, as written.
    pub protocol: &'a str,
    /// The option being read.
    pub span: Span,
    /// The option before it.
    pub previous_span: Span,
    pub searches: Searches,
    pub threshold: Option<Located<Threshold>>,
    /// Whether a Snort 3 rule names an HTTP buffer anywhere.
    pub reads_http: bool,
    alerts: bool,
    /// False for Snort 3's `enable:no`.
    pub enabled: bool,
    pub info: DraftInfo,
    conditions: Vec<Located<Condition>>,
    effects: Vec<Located<Effect>>,
}

/// A [`RuleInfo`] that knows which parts were given.
#[derive(Default)]
pub(crate) struct DraftInfo {
    pub gid: Option<u32>,
    pub sid: Option<u32>,
    pub rev: Option<u32>,
    pub message: Option<Box<str>>,
    pub class: Option<Classification>,
    pub priority: Option<u8>,
    pub metadata: Vec<crate::model::Metadata>,
    pub references: Vec<Box<str>>,
    pub target: Option<Side>,
}

impl<'a> Draft<'a> {
    pub fn new(
        (lexicon, context): (&'a Lexicon, &'a mut Context),
        line: &'a Line<'_>,
        dialect: Dialect,
        header: Header,
        alerts: bool,
    ) -> Self {
        let mut words =
            line.text().split(|character: char| character.is_whitespace() || character == '(');
        Self {
            lexicon,
            context,
            dialect,
            file: line.path(),
            latin1: line.latin1,
            header,
            protocol: words.by_ref().filter(|word| !word.is_empty()).nth(1).unwrap_or_default(),
            span: Span::default(),
            previous_span: Span::default(),
            searches: Searches::default(),
            threshold: None,
            alerts,
            reads_http: false,
            enabled: true,
            info: DraftInfo::default(),
            conditions: Vec::new(),
            effects: Vec::new(),
        }
    }

    /// Ties `value` to the option being read.
    pub fn locate<T>(&self, value: T) -> Located<T> {
        Located { value, span: self.span }
    }

    pub fn require(&mut self, condition: Condition) -> Parsed {
        self.conditions.push(self.locate(condition));
        Ok(())
    }

    pub fn cause(&mut self, effect: Effect) -> Parsed {
        self.effects.push(self.locate(effect));
        Ok(())
    }

    pub fn search(&mut self, step: Step) -> Parsed {
        self.searches.push(self.locate(step))
    }

    pub fn transform(&mut self, transform: Transform) -> Parsed {
        self.searches.transform(transform, self.span)
    }

    pub fn set_alerts(&mut self, alerts: bool) -> Parsed {
        self.alerts = alerts;
        Ok(())
    }

    pub fn warn(&mut self, fault: Fault) {
        self.context.warnings.push(fault.at(self.span));
    }

    pub fn finish(self, action: Action, origin: Origin) -> Parsed<Rule> {
        let info = self.info;
        let Some(sid) = info.sid else {
            return Err(Fault::new("the rule has no `sid`")
                .help("add a number that no other rule has, such as `sid:1000001;`"));
        };
        let inspections = self.searches.finish(&mut self.context.warnings)?;
        for inspection in &inspections {
            check_room(inspection, &self.conditions)?;
        }
        let class_priority = info.class.as_ref().map(|class| class.priority);
        Ok(Rule {
            action,
            header: self.header,
            conditions: exact(self.conditions),
            inspections,
            effects: exact(self.effects),
            threshold: self.threshold,
            alerts: self.alerts,
            info: RuleInfo {
                gid: info.gid.unwrap_or(1),
                sid,
                rev: info.rev.unwrap_or(0),
                message: info.message.unwrap_or_default(),
                category: info.class.map(|class| class.description),
                priority: info.priority.or(class_priority).unwrap_or(DEFAULT_PRIORITY),
                metadata: exact(info.metadata),
                references: exact(info.references),
                target: info.target,
            },
            origin,
        })
    }
}

/// Moves `items` into an allocation of just their size. Shrinking in place would leave a hole
/// behind each one, where this frees a block that the next rule reuses.
pub(crate) fn exact<T>(mut items: Vec<T>) -> Vec<T> {
    if items.len() == items.capacity() {
        return items;
    }
    let mut fitted = Vec::with_capacity(items.len());
    fitted.append(&mut items);
    fitted
}

/// Refuses a content that cannot fit in the size that `bsize` or `dsize` allows.
fn check_room(inspection: &Inspection, conditions: &[Located<Condition>]) -> Parsed {
    let own = inspection.steps.iter().filter_map(|step| match step.value {
        Step::Size(size) => Some(size),
        _ => None,
    });
    let payload = conditions.iter().filter_map(|condition| match condition.value {
        Condition::Packet(PacketNumber::PayloadSize, size) => {
            (inspection.buffer == Buffer::Payload).then_some(size)
        }
        _ => None,
    });
    let upper_bound = |size: Comparison| (!size.negated).then_some(size.high);
    let Some(room) = own.chain(payload).filter_map(upper_bound).min() else { return Ok(()) };
    for step in &inspection.steps {
        if let Step::Content(content) = &step.value
            && !content.negated
            && content.bytes.len() as u64 > room
        {
            let length = content.bytes.len();
            let message = format!("the content has {length} bytes, but its buffer at most {room}");
            return Err(Fault::new(message).at(step.span));
        }
    }
    Ok(())
}
