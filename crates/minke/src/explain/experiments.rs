//! Remedies are tried, not guessed: the capture is run again with one change to the rule or the settings.

use std::path::Path;
use std::sync::Arc;
use std::thread;

use minke_capture::Capture;
use minke_detect::{Attempt, Cause, Database, Ends, Inquiry, buffer_name};
use minke_engine::{Checksums, EngineError, Settings, Traced};
use minke_rules::model::{AddressSet, Buffer, Condition, Content, PortSet, Rule, Span, Step};

use super::{Remedy, reasons};
use crate::config::Configuration;

/// Buffers that hold the same text, as sent and as normalised.
const TWINS: [[&str; 2]; 5] = [
    ["http.uri.raw", "http.uri"],
    ["http.header.raw", "http.header"],
    ["http.host.raw", "http.host"],
    ["payload", "http.uri"],
    ["payload", "file.data"],
];
const SETTERS_NAMED: usize = 5;

pub(super) struct Bench<'a> {
    pub database: &'a Database,
    pub rule: &'a Rule,
    pub config: &'a Configuration,
    pub capture: &'a Path,
    /// The run with nothing changed.
    pub first: &'a Traced<Inquiry>,
}

pub(super) struct Findings {
    pub attempt: Option<Attempt>,
    pub remedies: Vec<Remedy>,
}

/// One change.
struct Experiment {
    kind: &'static str,
    /// What it is, as the start of a sentence.
    change: String,
    rule: Rule,
    settings: Settings,
}

impl Bench<'_> {
    pub(super) fn experiment(&self) -> Result<Findings, EngineError> {
        let Some(mut closest) = self.first.tracer.closest.clone() else {
            return Ok(Findings { attempt: None, remedies: Vec::new() });
        };
        let experiments = Vec::from_iter(
            self.on_settings().into_iter().chain(self.on_header()).chain(self.on_search(&closest)),
        );
        let outcomes = thread::scope(|scope| {
            let running = Vec::from_iter(
                experiments.iter().map(|experiment| scope.spawn(|| self.run(experiment, None))),
            );
            Result::<Vec<_>, _>::from_iter(
                running
                    .into_iter()
                    .map(|run| run.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            )
        })?;
        let attempts =
            outcomes.into_iter().zip(&experiments).filter_map(|(outcome, experiment)| {
                Some((experiment, outcome.closest?, outcome.alerts > 0))
            });
        let mut helpful =
            Vec::from_iter(attempts.filter(|(_, attempt, _)| {
                attempt.is_match || attempt.distance() < closest.distance()
            }));
        if let Some((experiment, attempt, _)) =
            helpful.iter().find(|(_, attempt, _)| attempt.is_match)
        {
            // The connection that one change would make match is the one that was meant.
            closest = match experiment.kind {
                "pass" => attempt.clone(),
                _ => self
                    .run(&self.change("", String::new(), |_, _| {}), Some(&attempt.ends))?
                    .closest
                    .unwrap_or(closest),
            };
            helpful.retain(|(_, attempt, _)| attempt.is_match);
        }
        let remedies = helpful
            .iter()
            .map(|(experiment, attempt, fires)| self.remedy(experiment, attempt, *fires));
        Ok(Findings {
            remedies: remedies.chain(self.on_flowbits(&closest)).collect(),
            attempt: Some(closest),
        })
    }

    fn run(&self, experiment: &Experiment, focus: Option<&Ends>) -> Result<Inquiry, EngineError> {
        let Some((database, index)) =
            self.database.around(experiment.rule.clone(), experiment.kind != "pass")
        else {
            return Ok(Inquiry::default());
        };
        let inquiry = Inquiry::new(&database, index, focus);
        Ok(minke_engine::trace(
            &mut Capture::open(self.capture)?,
            &database,
            &experiment.settings,
            inquiry,
        )?
        .tracer)
    }

    fn change(
        &self,
        kind: &'static str,
        change: String,
        apply: impl FnOnce(&mut Rule, &mut Settings),
    ) -> Experiment {
        let (mut rule, mut settings) = (self.rule.clone(), self.config.engine.clone());
        apply(&mut rule, &mut settings);
        Experiment { kind, change, rule, settings }
    }

    /// Each is tried only if the first run left something out for that reason.
    fn on_settings(&self) -> Vec<Experiment> {
        let mut all = Vec::new();
        let mut add = |counter, kind, change: &str, apply: fn(&mut Settings)| {
            all.extend(
                (self.first.count(counter) > 0)
                    .then(|| self.change(kind, change.into(), |_, settings| apply(settings))),
            );
        };
        if self.config.engine.stream.midstream {
            add(
                "tcp.no_handshake",
                "handshake",
                "With `--set stream.async-oneside=true`",
                |settings| settings.stream.async_oneside = true,
            );
        } else {
            add(
                "tcp.no_handshake",
                "handshake",
                "A handshake is missing. With `--set stream.midstream=true`",
                |settings| settings.stream.midstream = true,
            );
        }
        add(
            "tcp.stream_depth_reached",
            "stream_depth",
            "With `--set stream.reassembly.depth=0` and no body limits",
            |settings| {
                (
                    settings.stream.depth,
                    settings.protocols.request_body_limit,
                    settings.protocols.response_body_limit,
                ) = (0, 0, 0);
            },
        );
        add(
            "app_layer.bodies_truncated",
            "body_limit",
            "With `request-body-limit` and `response-body-limit` at 0, for no limit on depth,",
            |settings| {
                (settings.protocols.request_body_limit, settings.protocols.response_body_limit) =
                    (0, 0);
            },
        );
        add("skipped.invalid_checksum", "checksums", "With `-k none`", |settings| {
            settings.checksums = Checksums::Ignore
        });
        all.extend(self.first.tracer.saw_silencing().then(|| {
            self.change("pass", "Without rules that pass, drop or bypass,".into(), |_, _| {})
        }));
        all
    }

    fn on_header(&self) -> Vec<Experiment> {
        let addresses = Arc::new(AddressSet {
            v4: vec![(0, u32::MAX)],
            v6: vec![(0, u128::MAX)],
            has_negation: false,
        });
        let ports = Arc::new(PortSet { ranges: vec![(0, u16::MAX)] });
        let all = [
            self.change("addresses", "With any addresses".into(), |rule, _| {
                (rule.header.source.addresses, rule.header.destination.addresses) =
                    (Arc::clone(&addresses), addresses);
            }),
            self.change("ports", "With any ports".into(), |rule, _| {
                (rule.header.source.ports, rule.header.destination.ports) =
                    (Arc::clone(&ports), ports);
            }),
            self.change("direction", "With the other direction in `flow`".into(), |rule, _| {
                for test in &mut rule.conditions {
                    if let Condition::Flow(flow) = &mut test.value {
                        flow.to_server = flow.to_server.map(|to_server| !to_server);
                    }
                }
            }),
        ];
        all.into_iter().filter(|experiment| experiment.rule != *self.rule).collect()
    }

    /// Changes to the search that failed.
    fn on_search(&self, closest: &Attempt) -> Vec<Experiment> {
        let Some(span) =
            closest.misses.iter().find(|miss| miss.cause == Cause::Step).map(|miss| miss.span)
        else {
            return Vec::new();
        };
        let Some((inspection, _)) = reasons::step_at(self.rule, span) else { return Vec::new() };
        let each_step = |kind, change: &str, apply: &dyn Fn(&mut Step, Span)| {
            self.change(kind, change.into(), |rule, _| {
                rule.inspections
                    .iter_mut()
                    .flat_map(|inspection| &mut inspection.steps)
                    .for_each(|step| apply(&mut step.value, step.span));
            })
        };
        let mut all = vec![
            each_step(
                "case",
                "The case differs. With `nocase`, or `i` after a regex,",
                &|step, _| match step {
                    Step::Content(content) => content.caseless |= !content.negated,
                    Step::Regex(regex) => regex.caseless |= !regex.negated,
                    _ => {}
                },
            ),
            each_step(
                "position",
                "The content is elsewhere in the buffer. Without its `depth`, `offset`, `within` or other limit,",
                &|step, at| match step {
                    Step::Content(content) if at == span && !content.negated => {
                        *content = Content {
                            relative: false,
                            skip: None,
                            reach: None,
                            at_end: false,
                            ..content.clone()
                        };
                    }
                    _ => {}
                },
            ),
        ];
        let own = buffer_name(inspection.buffer);
        for [raw, normalised] in TWINS.into_iter().filter(|twins| twins.contains(&own)) {
            let (other, form) = if own == raw { (normalised, "normalised") } else { (raw, "raw") };
            let buffer = minke_proto::field_named(other)
                .map_or(Buffer::Payload, |field| Buffer::Field(field.id));
            all.push(self.change(
                "buffer",
                format!("In the {form} {other}, in place of {own},"),
                |rule, _| {
                    rule.inspections
                        .iter_mut()
                        .filter(|other| *other == inspection)
                        .for_each(|failed| failed.buffer = buffer);
                },
            ));
        }
        all.retain(|experiment| experiment.rule != *self.rule);
        all
    }

    fn on_flowbits(&self, closest: &Attempt) -> impl Iterator<Item = Remedy> {
        let failed = self
            .rule
            .conditions
            .iter()
            .filter(|test| closest.misses.iter().any(|miss| miss.span == test.span));
        let names = failed.flat_map(|test| match &test.value {
            Condition::Flowbits { names, set } => {
                Vec::from_iter(names.iter().map(|name| (name, *set)))
            }
            _ => Vec::new(),
        });
        names.map(|(name, is_wanted)| {
            let setters = Vec::from_iter(self.database.setters_of(name).take(SETTERS_NAMED).map(|rule| rule.info.sid.to_string()));
            let text = match (setters.first(), setters.join(" or ")) {
                (None, _) => format!("No loaded rule sets the flowbit `{name}`: load the rule that does."),
                (Some(first), all) if is_wanted => format!("The flowbit `{name}` is set by sid {all}, which had not matched here: try `minke explain {first}`."),
                (Some(_), all) => format!("The flowbit `{name}` was set by sid {all}."),
            };
            Remedy { kind: "flowbit", text, fires: false }
        })
    }

    fn remedy(&self, experiment: &Experiment, attempt: &Attempt, fires: bool) -> Remedy {
        let result = match attempt.frame {
            _ if !attempt.is_match => "gets further".into(),
            Some(frame) => format!("{} at packet {frame}", if fires { "fires" } else { "matches" }),
            None => if fires { "fires" } else { "matches" }.into(),
        };
        let advice = match experiment.kind {
            "addresses" => self.advise_on_addresses(&attempt.ends),
            "ports" => Some(format!(
                "The traffic goes from port {} to port {}.",
                attempt.ends.source.1, attempt.ends.destination.1
            )),
            "pass" => self.first.tracer.silencer_of(&attempt.ends).map(|index| {
                let Rule { action, info, origin, .. } = &self.database.rules()[index];
                format!(
                    "The `{}` rule with sid {} ({}:{}) takes this connection first.",
                    action.name(),
                    info.sid,
                    origin.file,
                    origin.line
                )
            }),
            _ => None,
        };
        let text = format!(
            "{} the rule {result}.{}",
            experiment.change,
            advice.map(|advice| format!(" {advice}")).unwrap_or_default()
        );
        Remedy { kind: experiment.kind, text, fires }
    }

    /// The flags that would let these ends through the header's variables.
    fn advise_on_addresses(&self, ends: &Ends) -> Option<String> {
        let [definitions, _] = self.config.rules.variables.definitions();
        let (header, [source, destination]) = (&self.rule.header, reasons::sockets_of(ends));
        let sides = [&header.source, &header.destination]
            .into_iter()
            .zip([source.ip(), destination.ip()])
            .zip(reasons::addresses_in(self.rule));
        let outside = sides.filter(|((wanted, address), _)| !wanted.addresses.contains(*address));
        let flags = outside.filter_map(|((_, address), word)| {
            let name = word.strip_prefix('$')?;
            Some(match (name, definitions.get(name)?.as_str()) {
                ("HOME_NET", _) | (_, "$HOME_NET") => format!("--home-net {address}"),
                ("EXTERNAL_NET", _) => "--set vars.address-groups.EXTERNAL_NET=any".into(),
                _ => format!("--set vars.address-groups.{name}={address}"),
            })
        });
        let flags = Vec::from_iter(flags).join(" ");
        (!flags.is_empty()).then(|| format!("Check HOME_NET, and try `{flags}`."))
    }
}
