//! FTP's data connection, which carries one file. Only its control connection reveals it.

use std::sync::Arc;

use minke_net::Direction::{self, ToClient, ToServer};
use minke_rules::FieldSyntax;

use crate::field::{block_of, fields};
use crate::file::{self, Carrier, OpenFile};
use crate::parser::{Opening, Outcome, Parser, Verdict};
use crate::{Context, Protocol, Record, Stage, Transaction, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::FTP_DATA,
    names: &["ftp-data"],
    events: &[],
    fields: FIELDS,
    over_tcp: true,
    over_udp: false,
    probe: |_| Verdict::No,
    open: |opening| Box::new(DataParser::new(opening)),
    records: |transaction, sink| {
        sink("ftp_data", ToServer, &|record| {
            record.number("tx_id", transaction.id);
            describe(transaction, record);
        })
    },
    describe_for_alert: |transaction, _, record| describe(transaction, record),
};

const TRANSFERS: FieldSyntax = FieldSyntax::Number {
    names: &[
        ("retr", Transfer::Retrieve as u64),
        ("RETR", Transfer::Retrieve as u64),
        ("stor", Transfer::Store as u64),
        ("STOR", Transfer::Store as u64),
    ],
};

fields! {
    block: block_of(ids::FTP_DATA);
    shares: file::FIELDS;

    /// What the connection is for: `retr`, seen towards the client, or `stor`, towards the server.
    COMMAND: ["ftpdata_command"], TRANSFERS, Both, Head;
}

const TRANSACTION: u64 = 0;
const NAME_NOTE: u8 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transfer {
    Retrieve,
    Store,
}

impl Transfer {
    /// What an announcement tells the parser of the data connection.
    pub fn details(self, file_name: &[u8]) -> Arc<[u8]> {
        [self as u8].iter().chain(file_name).copied().collect()
    }

    fn from_details(details: &[u8]) -> (Self, &[u8]) {
        let is_store = details.first() == Some(&(Self::Store as u8));
        (if is_store { Self::Store } else { Self::Retrieve }, details.get(1..).unwrap_or_default())
    }
}

#[derive(Debug)]
enum DataParser {
    Announced(Arc<[u8]>),
    /// In active mode the server opens the connection, so only the bytes tell the file's direction.
    Receiving(Direction, Box<OpenFile>),
    Finished,
}

impl DataParser {
    fn new(opening: Opening) -> Self {
        Self::Announced(opening.details.unwrap_or_default())
    }

    /// The file, if it travels in `direction`. The first call opens it.
    fn file(&mut self, context: &mut Context, direction: Direction) -> Option<&mut OpenFile> {
        if let Self::Announced(details) = self {
            let (transfer, name) = Transfer::from_details(details);
            let side = if transfer == Transfer::Store { ToServer } else { ToClient };
            let mut part = context.part(ids::FTP_DATA, TRANSACTION, side, Stage::Head);
            part.set_number(COMMAND, transfer as u64);
            part.note_bytes(NAME_NOTE, name);
            context.emit(part);
            let carrier = Carrier { protocol: ids::FTP_DATA, transaction: TRANSACTION, direction };
            *self = Self::Receiving(direction, Box::new(OpenFile::new(context, carrier, name)));
        }
        match self {
            Self::Receiving(sent, file) if *sent == direction => Some(file),
            _ => None,
        }
    }

    fn finish(&mut self, context: &mut Context, is_whole: bool) {
        if let Self::Receiving(_, file) = std::mem::replace(self, Self::Finished) {
            file.close(context, is_whole);
            context.finish(ids::FTP_DATA, TRANSACTION);
        }
    }
}

impl Parser for DataParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) -> Outcome {
        if let Some(file) = self.file(context, direction) {
            file.push(context, bytes);
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        if let Some(file) = self.file(context, direction) {
            file.gap(length);
        }
        Outcome::Continue
    }

    fn end(&mut self, context: &mut Context, direction: Direction) {
        if matches!(self, Self::Receiving(sent, _) if *sent == direction) {
            self.finish(context, true);
        }
    }

    fn close(&mut self, context: &mut Context) {
        self.finish(context, false);
    }
}

fn describe(transaction: &Transaction, record: &mut dyn Record) {
    for (side, command) in [(ToClient, b"RETR"), (ToServer, b"STOR")] {
        if let Some(name) = transaction.noted_text(NAME_NOTE, side) {
            record.open_object("ftp_data");
            record.text("filename", name);
            record.text("command", command);
            record.close();
        }
    }
}
