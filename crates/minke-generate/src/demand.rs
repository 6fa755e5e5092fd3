//! What traffic must look like for a rule to fire.

use std::sync::Arc;

use minke_craft::Side;
use minke_proto::Sides;
use minke_rules::FieldId;
use minke_rules::model::{
    Buffer, Comparison, Condition, Endpoint, FlowintTest, HeaderProtocol, Inspection, PacketNumber,
    Rule, Span, Step, Transform,
};

use crate::protocols;

/// The name of the raw payload among the buffers.
pub(crate) const PAYLOAD: &str = "payload";

/// Why a rule has no traffic.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    /// It is `pass` or `noalert`.
    #[error("the rule never alerts")]
    Silent,
    /// It uses this keyword or protocol.
    #[error("`{0}` cannot be generated")]
    Unsupported(String),
    /// The search failed. The options may contradict each other.
    #[error("no bytes were found that satisfy all options")]
    Unsolved,
    /// It needs a flowbit or an xbit.
    #[error("no rule that fits the same connection sets the bit that it needs")]
    NoSetter,
    /// Its addresses or ports allow no connection, or none that is still unused.
    #[error("no addresses and ports are left that fit the header")]
    NoEndpoints,
    /// Its threshold asks for too many matches.
    #[error("the threshold is too high")]
    HighThreshold,
}

/// What carries a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// TCP.
    Tcp,
    /// UDP.
    Udp,
    /// ICMP or ICMPv6, as the addresses say.
    Icmp,
    /// Another IP protocol.
    Other(u8),
}

/// Steps that one buffer must pass.
#[derive(Clone, Debug)]
pub(crate) struct Need {
    /// The buffer's keyword, or [`PAYLOAD`].
    pub(crate) buffer: &'static str,
    pub(crate) dot_prefix: bool,
    pub(crate) steps: Vec<Step>,
}

impl Need {
    pub(crate) fn size(buffer: &'static str, size: Comparison) -> Self {
        Self { buffer, dot_prefix: false, steps: vec![Step::Size(size)] }
    }
}

/// The numbers that are `number`.
pub(crate) const fn exactly(number: usize) -> Comparison {
    Comparison { low: number as u64, high: number as u64, negated: false }
}

#[derive(Clone, Debug)]
pub(crate) struct Demand<'r> {
    pub(crate) rule: &'r Rule,
    pub(crate) transport: Transport,
    pub(crate) application: Option<&'static str>,
    /// Who sends what the rule looks for.
    pub(crate) sender: Side,
    pub(crate) established: Option<bool>,
    /// Whether the rule is tried on single packets, so that its payload must travel in one.
    pub(crate) in_one_packet: bool,
    pub(crate) needs: Vec<Need>,
    /// Tests of the headers of the packet that carries the payload.
    pub(crate) header_tests: Vec<Condition>,
    pub(crate) tls_version: Option<Comparison>,
    /// For each bit that must be set, the names of which one will do.
    pub(crate) bits: Vec<Vec<Arc<str>>>,
}

impl<'r> Demand<'r> {
    pub(crate) fn of(rule: &'r Rule) -> Result<Self, Obstacle> {
        let header = &rule.header;
        let from_service = !header.source.ports.is_any() && header.destination.ports.is_any();
        let mut demand = Self {
            rule,
            transport: Transport::Tcp,
            application: None,
            sender: if from_service { Side::Server } else { Side::Client },
            established: None,
            in_one_packet: header.protocol == HeaderProtocol::TcpPacket,
            needs: Vec::new(),
            header_tests: Vec::new(),
            tls_version: None,
            bits: Vec::new(),
        };
        demand.read_protocol()?;
        for inspection in &rule.inspections {
            demand.read_inspection(inspection)?;
        }
        for condition in &rule.conditions {
            demand.read_condition(&condition.value, condition.span)?;
        }
        if demand.application.is_some() && demand.has_any_transport() {
            let over_udp = demand.application == Some("dns");
            demand.transport = if over_udp { Transport::Udp } else { Transport::Tcp };
        }
        Ok(demand)
    }

    pub(crate) fn needs_of(&self, buffer: &str) -> Vec<&Need> {
        self.needs.iter().filter(|need| need.buffer == buffer).collect()
    }

    pub(crate) fn reads(&self, buffer: &str) -> bool {
        self.needs.iter().any(|need| need.buffer == buffer)
    }

    /// The client's side of the header, then the server's.
    pub(crate) fn ends(&self) -> [&'r Endpoint; 2] {
        let (source, destination) = (&self.rule.header.source, &self.rule.header.destination);
        if self.sender == Side::Client { [source, destination] } else { [destination, source] }
    }

    fn has_any_transport(&self) -> bool {
        use HeaderProtocol::{Application, Ip, Ipv4, Ipv6};
        matches!(self.rule.header.protocol, Ip | Ipv4 | Ipv6 | Application(_))
    }

    fn read_protocol(&mut self) -> Result<(), Obstacle> {
        use HeaderProtocol as Named;
        self.transport = match self.rule.header.protocol {
            Named::Tcp | Named::TcpPacket | Named::TcpStream => Transport::Tcp,
            Named::Udp | Named::Ip | Named::Ipv4 | Named::Ipv6 => Transport::Udp,
            Named::Icmp | Named::Icmpv4 | Named::Icmpv6 => Transport::Icmp,
            other => {
                self.application = protocols::first_spoken(
                    |protocol| matches!(other, Named::Application(set) if set.contains(protocol.id)),
                );
                let name = self.rule.origin.text.split_whitespace().nth(1).unwrap_or_default();
                self.application.ok_or_else(|| Obstacle::Unsupported(name.to_owned()))?;
                Transport::Tcp
            }
        };
        Ok(())
    }

    fn read_inspection(&mut self, inspection: &Inspection) -> Result<(), Obstacle> {
        let buffer = match inspection.buffer {
            Buffer::Payload => PAYLOAD,
            Buffer::Field(field) => self.read_field(field)?,
            _ => return Err(self.unsupported(inspection.span)),
        };
        let dot_prefix = match inspection.transforms.as_slice() {
            [] => false,
            [Transform::DotPrefix] => true,
            _ => return Err(Obstacle::Unsupported("transform".to_owned())),
        };
        if let Some(step) = inspection.steps.iter().find(|step| !is_known(&step.value)) {
            return Err(self.unsupported(step.span));
        }
        let steps = inspection.steps.iter().map(|step| step.value.clone()).collect();
        self.needs.push(Need { buffer, dot_prefix, steps });
        self.in_one_packet |=
            buffer == PAYLOAD && inspection.steps.iter().any(|step| is_anchored(&step.value));
        Ok(())
    }

    /// Takes the protocol and the direction that a field implies, and gives its keyword.
    fn read_field(&mut self, id: FieldId) -> Result<&'static str, Obstacle> {
        let field = minke_proto::field(id);
        let keyword = field.keyword.names[0];
        self.application = self.application.or_else(|| {
            protocols::first_spoken(|protocol| protocol.fields.iter().any(|own| own.id == id))
        });
        if !self.application.is_some_and(|application| protocols::fills(application, keyword)) {
            return Err(Obstacle::Unsupported(keyword.to_owned()));
        }
        let usually_from_server = keyword.starts_with("tls.cert")
            || (keyword == "file.data" && self.application == Some("http"));
        match field.sides {
            Sides::ToServer => self.sender = Side::Client,
            Sides::ToClient => self.sender = Side::Server,
            Sides::Both if usually_from_server && self.needs.is_empty() => {
                self.sender = Side::Server;
            }
            Sides::Both => {}
        }
        Ok(keyword)
    }

    fn read_condition(&mut self, condition: &Condition, span: Span) -> Result<(), Obstacle> {
        match condition {
            Condition::Flow(test) if test.defragmented != Some(true) => {
                if let Some(to_server) = test.to_server {
                    self.sender = if to_server { Side::Client } else { Side::Server };
                }
                self.established = test.established;
                self.in_one_packet |= test.stream == Some(false);
            }
            Condition::Packet(PacketNumber::PayloadSize, size) => {
                self.needs.push(Need::size(PAYLOAD, *size));
                self.in_one_packet = true;
            }
            Condition::Packet(PacketNumber::IpProtocol, numbers) => {
                if self.has_any_transport() && !numbers.holds(17) {
                    let number = (1..=u8::MAX).find(|&number| numbers.holds(number.into()));
                    self.transport = match number.ok_or(Obstacle::Unsolved)? {
                        1 => Transport::Icmp,
                        6 => Transport::Tcp,
                        other => Transport::Other(other),
                    };
                }
            }
            Condition::Packet(..)
            | Condition::TcpFlags(_)
            | Condition::FragmentBits(_)
            | Condition::IpOption(_) => {
                self.header_tests.push(condition.clone());
                self.in_one_packet = true;
            }
            Condition::Field(field, versions) if self.read_field(*field)? == "tls.version" => {
                self.tls_version = Some(*versions);
            }
            Condition::Flowbits { names, set: true } => self.bits.push(names.clone()),
            Condition::Xbit { bit, set: true } => self.bits.push(vec![bit.name.clone()]),
            // These hold in a new, short connection between new hosts.
            Condition::Flowbits { .. }
            | Condition::Xbit { .. }
            | Condition::Flowint(_, FlowintTest::IsSet(false))
            | Condition::Protocol { negated: true, .. } => {}
            Condition::StreamSize(_, size) if size.holds(1) => {}
            // The SYN counts as a byte.
            Condition::StreamSize(_, size) if !size.negated && size.low > 0 => {
                let size =
                    Comparison { low: size.low - 1, high: size.high.saturating_sub(1), ..*size };
                self.needs.push(Need::size(PAYLOAD, size));
            }
            _ => return Err(self.unsupported(span)),
        }
        Ok(())
    }

    fn unsupported(&self, span: Span) -> Obstacle {
        let text = self.rule.origin.text.get(span.start as usize..span.end as usize);
        let keyword = text.unwrap_or_default().split([':', ';']).next().unwrap_or_default();
        Obstacle::Unsupported(keyword.trim().to_owned())
    }
}

fn is_anchored(step: &Step) -> bool {
    matches!(step, Step::Content(content) if !content.relative && content.reach.is_some())
}

fn is_known(step: &Step) -> bool {
    use Step::{ByteExtract, ByteJump, ByteMath, ByteTest, Content, IsDataAt, Regex, Size};
    matches!(step, Content(_) | Regex(_) | Size(_) | IsDataAt { .. })
        || matches!(step, ByteTest(_) | ByteJump(_) | ByteExtract(_) | ByteMath(_))
        || matches!(step, Step::Base64(inner) if inner.steps.iter().all(|step| is_known(&step.value)))
}
