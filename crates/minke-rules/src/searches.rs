//! Decides which buffer each step searches.
//!
//! After a sticky buffer, steps go to that buffer. Before any, and after `pkt_data`, contents and
//! regexes go to the payload unless a modifier or flag moves them, and the other relative steps
//! follow the step before them, wherever that went.

use crate::FieldId;
use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::draft::exact;
use crate::model::{
    Buffer, Comparison, Content, Inspection, Located, Operand, Span, Step, Transform, Variable,
};

/// A list of steps: those of an inspection, or those on the bytes that it last decoded.
#[derive(Clone, Copy, PartialEq)]
struct List {
    inspection: usize,
    decoded: bool,
}

/// A sticky buffer that is in force.
#[derive(Clone, Copy)]
struct Sticky {
    list: List,
    span: Span,
    used: bool,
    /// Snort 2 has this buffer too, and lets it go unused or be overridden by a modifier.
    yields: bool,
}

#[derive(Default)]
pub(crate) struct Searches {
    inspections: Vec<Inspection>,
    /// Inspections that no other step may join.
    alone: Vec<Inspection>,
    sticky: Option<Sticky>,
    last_step: Option<List>,
    last_content: Option<List>,
    content_moved: bool,
    last_decode: Option<usize>,
    variables: Vec<Box<str>>,
}

impl Searches {
    /// Makes `buffer` sticky.
    pub fn select(&mut self, buffer: Buffer, span: Span, yields: bool) -> Parsed {
        self.deselect()?;
        let list = self.open(buffer, span);
        self.sticky = Some(Sticky { list, span, used: false, yields });
        Ok(())
    }

    /// Makes a frame sticky. Unlike a buffer, it is worth naming without a search.
    pub fn select_frame(&mut self, frame: FieldId, span: Span) -> Parsed {
        self.select(Buffer::Field(frame), span, false)?;
        self.push_alone(Buffer::Field(frame), Located { value: Step::Size(Comparison::ANY), span });
        self.sticky = self.sticky.map(|sticky| Sticky { used: true, ..sticky });
        Ok(())
    }

    /// Makes the bytes of the last `base64_decode` sticky.
    pub fn select_decoded(&mut self, span: Span) -> Parsed {
        self.deselect()?;
        let Some(inspection) = self.last_decode else {
            refuse!("`base64_data` needs a `base64_decode` before it");
        };
        let list = List { inspection, decoded: true };
        self.sticky = Some(Sticky { list, span, used: false, yields: true });
        Ok(())
    }

    /// Goes back to the payload.
    pub fn deselect(&mut self) -> Parsed {
        match self.sticky.take() {
            Some(Sticky { used: false, yields: false, span, .. }) => {
                Err(Fault::new("nothing searches this buffer")
                    .help("a sticky buffer goes before the `content` or `pcre` that searches it")
                    .at(span))
            }
            _ => Ok(()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.last_step.is_none()
    }

    pub fn is_sticky(&self) -> bool {
        self.sticky.is_some()
    }

    pub fn is_in(&self, buffer: Buffer) -> bool {
        self.sticky.is_some_and(|sticky| self.buffer(sticky.list) == Some(buffer))
    }

    /// Whether the sticky buffer is one that is there whole, unlike a stream.
    pub fn has_whole_buffer(&self) -> bool {
        self.sticky
            .and_then(|sticky| self.buffer(sticky.list))
            .is_some_and(|it| it != Buffer::Payload)
    }

    pub fn has_unsearched_field(&self) -> bool {
        let is_field =
            |list| matches!(self.buffer(list), Some(Buffer::Field(_) | Buffer::Request(_)));
        self.sticky.is_some_and(|sticky| !sticky.used && is_field(sticky.list))
    }

    /// Transforms the sticky buffer for the steps that follow.
    pub fn transform(&mut self, transform: Transform, span: Span) -> Parsed {
        let Some(mut sticky) = self.sticky.filter(|_| self.has_whole_buffer()) else {
            refuse!("a transform needs a sticky buffer before it, such as `dns.query`");
        };
        let current = &self.inspections[sticky.list.inspection];
        if !current.steps.is_empty() {
            sticky.list = self.open(current.buffer, span);
            self.sticky = Some(sticky);
        }
        self.inspections[sticky.list.inspection].transforms.push(transform);
        Ok(())
    }

    /// Adds a step to the buffer that is in force.
    pub fn push(&mut self, step: Located<Step>) -> Parsed {
        let follows = match &step.value {
            Step::Content(_) => false,
            Step::Regex(regex) => regex.relative && !self.has_steps(Buffer::Payload),
            Step::Base64(_) => true,
            other => other.is_relative(),
        };
        let list = match (self.sticky, self.last_step) {
            (Some(sticky), _) => sticky.list,
            (None, Some(last)) if follows => last,
            (None, _) => self.shared(Buffer::Payload, Span::default()),
        };
        // The old spelling of `endswith`. After a negated content it means "does not end with".
        if let Step::IsDataAt { index: Operand::Number(1), relative: true, negated: true } =
            step.value
            && let Some(Located { value: Step::Content(content), span }) =
                self.steps(list).iter_mut().rfind(|step| !matches!(step.value, Step::Size(_)))
        {
            content.at_end = true;
            span.end = step.span.end;
            return Ok(());
        }
        if let Step::Base64(_) = step.value {
            if list.decoded {
                refuse!("decoding `base64_data` a second time is not supported");
            }
            self.last_decode = Some(list.inspection);
        }
        self.append(list, step);
        Ok(())
    }

    /// Adds a step to the buffer that a modifier or a `pcre` flag at `span` names.
    pub fn push_to(&mut self, buffer: Buffer, span: Span, step: Located<Step>) -> Parsed {
        let list = match self.sticky {
            Some(Sticky { list, .. }) if self.buffer(list) == Some(buffer) => list,
            Some(Sticky { yields: false, .. }) => {
                return Err(Fault::new("this names one buffer while another is sticky")
                    .help("write `pkt_data;` first, or use sticky buffers throughout"));
            }
            _ => self.shared(buffer, span),
        };
        self.append(list, step);
        self.content_moved |= self.last_content == Some(list);
        Ok(())
    }

    /// Adds a step that neither uses nor moves any cursor.
    pub fn push_alone(&mut self, buffer: Buffer, step: Located<Step>) {
        let span = step.span;
        self.alone.push(Inspection { buffer, transforms: Vec::new(), steps: vec![step], span });
    }

    /// Moves the last content into `buffer`.
    pub fn move_content(&mut self, buffer: Buffer, span: Span, name: &str) -> Parsed {
        let Some(list) = self.last_content.filter(|_| !self.content_moved) else {
            return Err(Fault::new(format!("{} needs a `content` before it", Quoted(name)))
                .help("it comes first only in Snort 3's dialect: try `--dialect snort3`"));
        };
        let steps = self.steps(list);
        match steps.iter().rposition(|step| matches!(step.value, Step::Content(_))) {
            Some(index) => {
                let step = steps.remove(index);
                self.push_to(buffer, span, step)
            }
            None => refuse!("{} needs a `content` before it", Quoted(name)),
        }
    }

    /// The content that the modifier `name` applies to, and its span.
    pub fn last_content(&mut self, name: &str) -> Parsed<(&mut Content, &mut Span)> {
        let steps = self.last_content.map(|list| self.steps(list));
        let found = steps.into_iter().flatten().rev().find_map(|step| match &mut step.value {
            Step::Content(content) => Some((content, &mut step.span)),
            _ => None,
        });
        found.ok_or_else(|| Fault::new(format!("`{name}` needs a `content` before it")))
    }

    pub fn last_content_is_in_payload(&self) -> bool {
        self.last_content.is_some_and(|list| self.buffer(list) == Some(Buffer::Payload))
    }

    pub fn define(&mut self, name: &str) -> Parsed<Variable> {
        if !is_variable_name(name) {
            return Err(Fault::expected("a name for the result", name));
        }
        if self.variables.len() == Variable::LIMIT {
            refuse!("a rule can store at most {} values", Variable::LIMIT);
        }
        self.variables.push(name.into());
        Ok(Variable(self.variables.len() as u8 - 1))
    }

    /// Reads a variable's name, or else a number with `number`.
    pub fn operand(&self, text: &str, number: impl Fn(&str) -> Parsed<i64>) -> Parsed<Operand> {
        if !is_variable_name(text) {
            return number(text).map(Operand::Number);
        }
        match self.variables.iter().rposition(|name| **name == *text) {
            Some(index) => Ok(Operand::Variable(Variable(index as u8))),
            None => {
                let name = Quoted(text);
                Err(Fault::new(format!("no earlier `byte_extract` or `byte_math` stores {name}"))
                    .suggest(text, self.variables.iter().map(|name| &**name)))
            }
        }
    }

    pub fn finish(mut self, warnings: &mut Vec<Fault>) -> Parsed<Vec<Inspection>> {
        if let Some(Sticky { used: false, span, .. }) =
            self.sticky.filter(|_| self.has_whole_buffer())
        {
            self.deselect()?;
            warnings.push(Fault::new("the buffer has no effect, as no search follows it").at(span));
        }
        let mut done = Vec::<Inspection>::with_capacity(self.inspections.len());
        for mut next in self.inspections {
            if next.steps.is_empty() {
                if next.transforms.iter().any(|transform| !matches!(transform, Transform::Snort(_)))
                {
                    let fault = Fault::new("the transform has no effect, as no search follows it");
                    warnings.push(fault.help("put it straight after the buffer").at(next.span));
                }
                continue;
            }
            let same_bytes = |earlier: &&mut Inspection| {
                earlier.buffer == next.buffer && earlier.transforms == next.transforms
            };
            match needs_cursor(&next.steps).then(|| done.iter_mut().rfind(same_bytes)).flatten() {
                Some(earlier) => earlier.steps.append(&mut next.steps),
                None => done.push(next),
            }
        }
        for alone in self.alone {
            let starts_later = |it: &Inspection| it.steps[0].span.start > alone.span.start;
            done.insert(done.iter().position(starts_later).unwrap_or(done.len()), alone);
        }
        for inspection in &mut done {
            if let [Located { value: Step::Absent { or_else }, span }, rest @ ..] =
                &inspection.steps[..]
                && *or_else == rest.is_empty()
            {
                let fault = Fault::new("`absent` takes `or_else` just when searches follow it");
                return Err(fault.at(*span));
            }
            settle(&mut inspection.steps);
            inspection.transforms.shrink_to_fit();
        }
        if !self.variables.is_empty() {
            order_by_variables(&mut done)?;
        }
        Ok(exact(done))
    }

    fn open(&mut self, buffer: Buffer, span: Span) -> List {
        self.inspections.push(Inspection {
            buffer,
            transforms: Vec::new(),
            steps: Vec::new(),
            span,
        });
        List { inspection: self.inspections.len() - 1, decoded: false }
    }

    /// The list that all steps share which reach `buffer` without a sticky keyword.
    fn shared(&mut self, buffer: Buffer, span: Span) -> List {
        let fits = |it: &Inspection| it.buffer == buffer && it.transforms.is_empty();
        match self.inspections.iter().rposition(fits) {
            Some(inspection) => List { inspection, decoded: false },
            None => self.open(buffer, span),
        }
    }

    fn buffer(&self, list: List) -> Option<Buffer> {
        (!list.decoded).then(|| self.inspections[list.inspection].buffer)
    }

    pub fn has_steps(&self, buffer: Buffer) -> bool {
        self.inspections.iter().any(|it| it.buffer == buffer && !it.steps.is_empty())
    }

    fn steps(&mut self, list: List) -> &mut Vec<Located<Step>> {
        let steps = &mut self.inspections[list.inspection].steps;
        if !list.decoded {
            return steps;
        }
        let decoded = steps.iter_mut().rev().find_map(|step| match &mut step.value {
            Step::Base64(decode) => Some(&mut decode.steps),
            _ => None,
        });
        decoded.expect("a decoded list is made only after its decoding step, which never moves")
    }

    fn append(&mut self, list: List, step: Located<Step>) {
        if let Step::Content(_) = step.value {
            self.last_content = Some(list);
            self.content_moved = false;
        }
        if let Some(sticky) = &mut self.sticky {
            sticky.used = true;
        }
        self.last_step = Some(list);
        self.steps(list).push(step);
    }
}

fn is_variable_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && !text.contains(char::is_whitespace)
}

/// Whether a step counts from the cursor before any step has set it.
fn needs_cursor(steps: &[Located<Step>]) -> bool {
    let mut steps = steps.iter().map(|step| &step.value);
    steps.find(|step| step.is_relative() || step.moves_cursor()).is_some_and(Step::is_relative)
}

/// Fits the lists to their size. A first content counts from the start, so it is made absolute.
fn settle(steps: &mut Vec<Located<Step>>) {
    *steps = exact(std::mem::take(steps));
    if let Some(Located { value: Step::Content(content), .. }) = steps.first_mut()
        && matches!(content.skip, None | Some(Operand::Number(0..)))
    {
        content.relative = false;
    }
    for step in steps {
        if let Step::Base64(decode) = &mut step.value {
            settle(&mut decode.steps);
        }
    }
}

/// Puts each inspection after those whose variables it reads, and otherwise keeps the order.
fn order_by_variables(inspections: &mut [Inspection]) -> Parsed {
    let mut stored = 0;
    for start in 0..inspections.len() {
        let waiting = &mut inspections[start..];
        let mut runs = waiting.iter().map(|it| run(&it.steps, stored)).enumerate();
        let Some((index, after)) = runs.find_map(|(index, after)| Some((index, after?))) else {
            let fault = Fault::new("this buffer reads a value that is stored only after it");
            return Err(fault.at(waiting[0].steps[0].span));
        };
        waiting[..=index].rotate_right(1);
        stored = after;
    }
    Ok(())
}

/// The set of variables stored after `steps`, or `None` if they read one that is not stored.
fn run(steps: &[Located<Step>], stored: u32) -> Option<u32> {
    steps.iter().try_fold(stored, |stored, step| {
        if step.value.reads().any(|Variable(index)| stored & (1 << index) == 0) {
            return None;
        }
        match &step.value {
            Step::ByteExtract(extract) => Some(stored | (1 << extract.into.0)),
            Step::ByteMath(math) => Some(stored | (1 << math.into.0)),
            Step::Base64(decode) => run(&decode.steps, stored),
            _ => Some(stored),
        }
    })
}
