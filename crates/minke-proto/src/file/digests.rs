//! The digests of a file that rules ask for.

use md5::{Digest, Md5};
use sha1::Sha1;
use sha2::Sha256;

use super::record::Note;
use super::{MD5, SHA1, SHA256};
use crate::{Context, Part};

#[derive(Debug)]
pub(super) struct Digests {
    md5: Option<Md5>,
    sha1: Option<Sha1>,
    sha256: Option<Sha256>,
}

impl Digests {
    /// `None` if no rule asks for any.
    pub fn wanted(context: &Context) -> Option<Box<Self>> {
        let [md5, sha1, sha256] = [MD5, SHA1, SHA256].map(|field| context.wants(field));
        (md5 || sha1 || sha256).then(|| {
            Box::new(Self {
                md5: md5.then(Md5::new),
                sha1: sha1.then(Sha1::new),
                sha256: sha256.then(Sha256::new),
            })
        })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.md5.iter_mut().for_each(|state| state.update(bytes));
        self.sha1.iter_mut().for_each(|state| state.update(bytes));
        self.sha256.iter_mut().for_each(|state| state.update(bytes));
    }

    pub fn finish(self, part: &mut Part) {
        let results = [
            (MD5, Note::Md5, self.md5.map(|state| part.append(&state.finalize()))),
            (SHA1, Note::Sha1, self.sha1.map(|state| part.append(&state.finalize()))),
            (SHA256, Note::Sha256, self.sha256.map(|state| part.append(&state.finalize()))),
        ];
        for (field, note, range) in results {
            let Some(range) = range else { continue };
            part.set(field, range.clone());
            part.note_text(note as u8, range);
        }
    }
}
