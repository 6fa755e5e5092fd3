//! A message on its way to or from a mailbox, of which only the attachments matter.

use super::{Listener, Message};
use crate::Context;
use crate::file::{self, Carrier};

/// It is a transaction of its own, if it has files that a rule could read.
#[derive(Debug)]
pub(crate) struct StoredMessage {
    carrier: Carrier,
    pub content: Message<FileWatch>,
}

#[derive(Debug, Default)]
pub(crate) struct FileWatch {
    has_files: bool,
}

impl Listener for FileWatch {
    fn attachment(&mut self, context: &mut Context, _name: &[u8]) -> bool {
        self.has_files = file::FIELDS.iter().any(|field| context.wants(field.id));
        self.has_files
    }
}

impl StoredMessage {
    pub fn new(carrier: Carrier) -> Box<Self> {
        Box::new(Self { carrier, content: Message::new(carrier, FileWatch::default()) })
    }

    pub fn close(self, context: &mut Context, is_whole: bool) {
        if self.content.close(context, is_whole).has_files {
            context.finish(self.carrier.protocol, self.carrier.transaction);
        }
    }
}
