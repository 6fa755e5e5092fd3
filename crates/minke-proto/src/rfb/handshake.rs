//! The steps of the handshake (RFC 6143, sections 7.1 to 7.3), in which the sides take turns.

use minke_net::Direction::{self, ToClient, ToServer};
use minke_rules::ProtocolId;

use super::{
    Event, MESSAGE_FRAME, NAME, SECURITY_RESULT, SECURITY_TYPE, SIGNATURE, UNKNOWN_RESULT,
};
use crate::framer::Length;
use crate::messages::{Grammar, Ledger, Message, Next, offer};
use crate::reader::Reader;
use crate::text::decimal;
use crate::{Context, Part, Stage, ids};

/// Where the name starts in the server's last message, after its length.
pub(super) const NAME_OFFSET: usize = 24;

/// Each step's message is noted under the step's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Step {
    #[default]
    ServerVersion,
    ClientVersion,
    /// In version 3.3 the server decides alone.
    ImposedSecurity,
    OfferedSecurity,
    ChosenSecurity,
    Challenge,
    Response,
    SecurityResult,
    FailureReason,
    ClientInit,
    ServerInit,
}

impl Step {
    fn direction(self) -> Direction {
        match self {
            Self::ClientVersion | Self::ChosenSecurity | Self::Response | Self::ClientInit => {
                ToServer
            }
            _ => ToClient,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Handshake {
    step: Step,
    /// The client's, with a thousand for each major version.
    version: u64,
    is_over: bool,
}

impl Grammar for Handshake {
    type Pending = ();
    const PROTOCOL: ProtocolId = ids::RFB;

    fn measure(&self, direction: Direction, front: &[u8]) -> Length {
        let counted = |offset: usize| {
            let count = Reader(front.get(offset - 4..)?).u32()?;
            Some(offset as u64 + u64::from(count))
        };
        let length = match self.step {
            step if step.direction() != direction => Some(1),
            Step::ServerVersion | Step::ClientVersion => Some(12),
            Step::ImposedSecurity | Step::SecurityResult => Some(4),
            Step::OfferedSecurity => front.first().map(|&count| 1 + u64::from(count)),
            Step::ChosenSecurity | Step::ClientInit => Some(1),
            Step::Challenge | Step::Response => Some(16),
            Step::FailureReason => counted(4),
            Step::ServerInit => counted(NAME_OFFSET),
        };
        length.map_or(Length::Unknown, Length::Is)
    }

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: Message<'_>,
    ) -> Next {
        let Message { direction, bytes, is_whole } = message;
        if self.is_over || !is_whole && self.step != Step::ServerInit {
            return Next::Nothing;
        }
        let resumed = ledger.resume(context, direction, |()| true);
        let mut part = resumed.map_or_else(|| ledger.begin(context, direction), |(part, ())| part);
        let outcome = if direction == self.step.direction() {
            context.frame(ids::RFB, direction, MESSAGE_FRAME, bytes);
            part.note_bytes(self.step as u8, bytes);
            self.advance(context, &mut part, bytes)
        } else {
            Err(Event::ConfusedState)
        };
        match outcome {
            Ok(Some(step)) => {
                self.step = step;
                ledger.suspend(context, part, ());
                return Next::Message;
            }
            Ok(None) => {}
            Err(event) => part.raise(event),
        }
        self.is_over = true;
        ledger.mirror_events(context, &part);
        ledger.complete(context, part);
        Next::Nothing
    }
}

impl Handshake {
    /// Reads the current step's message, and gives the step after it, if there is one.
    fn advance(
        &mut self,
        context: &mut Context,
        part: &mut Part,
        bytes: &[u8],
    ) -> Result<Option<Step>, Event> {
        Ok(Some(match self.step {
            Step::ServerVersion => read_version(bytes).map(|_| Step::ClientVersion)?,
            Step::ClientVersion => {
                self.version = read_version(bytes)?;
                if self.version < 3007 { Step::ImposedSecurity } else { Step::OfferedSecurity }
            }
            Step::OfferedSecurity if bytes == [0] => Step::FailureReason,
            Step::OfferedSecurity => Step::ChosenSecurity,
            Step::ImposedSecurity | Step::ChosenSecurity => {
                // Rules see the type on the client's side, whoever chose it.
                let mut choice = context.part(ids::RFB, part.transaction, ToServer, Stage::Head);
                choice.set_number(SECURITY_TYPE, number(bytes));
                context.emit(choice);
                match number(bytes) {
                    0 if self.step == Step::ImposedSecurity => Step::FailureReason,
                    1 if self.version < 3008 => Step::ClientInit,
                    1 => Step::SecurityResult,
                    2 => Step::Challenge,
                    _ => return Err(Event::UnimplementedSecurityType),
                }
            }
            Step::Challenge => Step::Response,
            Step::Response => Step::SecurityResult,
            Step::SecurityResult => {
                part.set_number(SECURITY_RESULT, number(bytes).min(UNKNOWN_RESULT));
                match number(bytes) {
                    0 => Step::ClientInit,
                    UNKNOWN_RESULT.. => return Err(Event::UnknownSecurityResult),
                    _ if self.version < 3008 => return Ok(None),
                    _ => Step::FailureReason,
                }
            }
            Step::FailureReason => return Ok(None),
            Step::ClientInit => Step::ServerInit,
            Step::ServerInit => {
                offer(context, part, NAME, bytes.get(NAME_OFFSET..).unwrap_or(&[]));
                return Ok(None);
            }
        }))
    }
}

/// The value of a message that is one number.
pub(super) fn number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The major and minor digits of `RFB 003.008\n`.
pub(super) fn version_digits(message: &[u8]) -> Option<[&[u8]; 2]> {
    let (major, rest) = message.strip_prefix(SIGNATURE)?.split_at_checked(3)?;
    Some([major, rest.strip_prefix(b".")?.strip_suffix(b"\n")?])
}

fn read_version(message: &[u8]) -> Result<u64, Event> {
    version_digits(message)
        .and_then(|[major, minor]| Some(decimal(major)? * 1000 + decimal(minor)?))
        .ok_or(Event::MalformedMessage)
}
