//! What FTP adds to the rule language.

use minke_rules::FieldSyntax;

use crate::field::{NUMBER, STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;

pub(super) const ACTIVE: u64 = 0;
pub(super) const PASSIVE: u64 = 1;

const MODES: FieldSyntax =
    FieldSyntax::Number { names: &[("active", ACTIVE), ("passive", PASSIVE)] };
const TRUTH: FieldSyntax = FieldSyntax::Number {
    names: &[("yes", 1), ("on", 1), ("true", 1), ("no", 0), ("off", 0), ("false", 0)],
};

fields! {
    block: block_of(ids::FTP);

    /// The name of a command, in capitals.
    COMMAND: ["ftp.command"], STICKY, ToServer, Head;
    /// All that follows the name of a command.
    COMMAND_DATA: ["ftp.command_data"], STICKY, ToServer, Head;
    /// The three digits of each line of a reply.
    COMPLETION_CODE: ["ftp.completion_code"], STICKY, ToClient, Head;
    /// Each line of a reply, without its code.
    REPLY: ["ftp.reply"], STICKY, ToClient, Head;
    /// Whether a command was answered: `yes` or `no`.
    REPLY_RECEIVED: ["ftp.reply_received"], TRUTH, ToClient, Head;
    /// The data port in `PORT` or `EPRT`, or in the reply to `PASV` or `EPSV`.
    DYNAMIC_PORT: ["ftp.dynamic_port"], NUMBER, Both, Head;
    /// Who named the data port: `active` for the client, `passive` for the server.
    MODE: ["ftp.mode"], MODES, Both, Head;
}

events! {
    LongCommand = "request_command_too_long",
    LongReply = "response_command_too_long",
}
