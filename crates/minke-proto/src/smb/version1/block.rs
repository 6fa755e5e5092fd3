//! One command of a message: its parameter words, and a cursor over its bytes.

use crate::smb::parser::Command;

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub command: Command<'a>,
    pub words: &'a [u8],
    /// The offset in the message of the next byte.
    pub position: usize,
    pub is_unicode: bool,
    /// Whether it is chained to an open, and so uses that handle whichever it names.
    pub follows_open: bool,
}

impl<'a> Block<'a> {
    pub fn at(
        command: Command<'a>,
        start: usize,
        is_unicode: bool,
        follows_open: bool,
    ) -> Option<Self> {
        let (&count, rest) = command.bytes.get(start..)?.split_first()?;
        let words = rest.get(..usize::from(count) * 2)?;
        // Servers do not rely on the count of bytes that follows the words.
        let position = start + 1 + words.len() + 2;
        Some(Self { command, words, position, is_unicode, follows_open })
    }

    pub fn rest(&self) -> &'a [u8] {
        self.command.bytes.get(self.position..).unwrap_or_default()
    }

    pub fn bytes(&mut self, count: impl Into<usize>) -> Option<&'a [u8]> {
        let bytes = self.rest().get(..count.into())?;
        self.position += bytes.len();
        Some(bytes)
    }

    /// Single-byte text, up to its terminator or to the end.
    pub fn ascii(&mut self) -> &'a [u8] {
        self.terminated::<1>()
    }

    /// Text in the message's encoding.
    pub fn text(&mut self) -> &'a [u8] {
        if !self.is_unicode {
            return self.ascii();
        }
        self.position = self.position.next_multiple_of(2);
        self.terminated::<2>()
    }

    /// Text after a byte that marks its format.
    pub fn marked_text(&mut self) -> &'a [u8] {
        self.position += 1;
        self.text()
    }

    fn terminated<const WIDTH: usize>(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let length =
            rest.as_chunks::<WIDTH>().0.iter().take_while(|&&unit| unit != [0; WIDTH]).count();
        self.position += (length + 1) * WIDTH;
        &rest[..length * WIDTH]
    }
}
