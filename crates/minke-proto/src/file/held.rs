//! A file whose inspected content is already in a part.

use std::ops::Range;

use super::digests::Digests;
use super::record::Note;
use super::{Carrier, DATA, Ending, MAGIC, NAME, NAME_LIMIT, magic};
use crate::{Context, Part};

#[derive(Clone, Debug)]
pub(crate) struct HeldFile {
    /// Where the content is in the part. It is empty if no rule wants it.
    pub content: Range<usize>,
    pub size: u64,
    pub ending: Ending,
}

impl HeldFile {
    /// Marks the content in `holder`, and makes the part that is to be emitted after that one.
    /// The name and the type go there, as adding them to `holder` might move its bytes.
    pub fn end(self, context: &mut Context, holder: &mut Part, name: Option<&[u8]>) -> Part {
        let Part { protocol, transaction, direction, .. } = *holder;
        let carrier = Carrier { protocol, transaction, direction };
        let mut end = carrier.end(context, self.size, self.ending);
        if let Some(name) = name {
            let range = end.append(&name[..name.len().min(NAME_LIMIT)]);
            end.set(NAME, range.clone());
            end.note_text(Note::Name as u8, range);
        }
        holder.note_text(Note::Content as u8, self.content.clone());
        if !self.content.is_empty() {
            holder.set(DATA, self.content.clone());
        }
        let content = &holder.bytes[self.content];
        if context.wants(MAGIC) && !content.is_empty() {
            let range = end.write(|out| magic::describe(content, out));
            end.set(MAGIC, range.clone());
            end.note_text(Note::Magic as u8, range);
        }
        if self.ending == Ending::Whole
            && let Some(mut digests) = Digests::wanted(context)
        {
            digests.update(content);
            digests.finish(&mut end);
        }
        end
    }
}
