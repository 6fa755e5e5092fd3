//! Every word that may start an option: the language's own and the protocols'.

use foldhash::HashMap;

use crate::diagnostic::{Fault, Parsed, Quoted};
use crate::keywords::{Keyword, REFUSED_KEYWORDS, keywords};
use crate::snort3::SNORT3_KEYWORDS;
use crate::{Dialect, FieldId, FieldSyntax, FieldWord, ProtocolSet, ProtocolWord, Vocabulary};

/// What an option's name stands for.
#[derive(Clone, Copy)]
pub(crate) enum Word {
    Keyword(&'static Keyword),
    Field(FieldWord),
    /// An old spelling that moves the content before it into this buffer.
    Modifier(FieldId),
}

pub(crate) struct Lexicon {
    vocabulary: Vocabulary,
    words: HashMap<&'static str, Word>,
}

impl Lexicon {
    pub fn new(vocabulary: Vocabulary) -> Self {
        let mut words = HashMap::default();
        for field in
            vocabulary.fields.iter().filter(|field| !is_frame(field) && !is_internal(field))
        {
            words.extend(field.keyword.names.iter().map(|&name| (name, Word::Field(*field))));
            if let FieldSyntax::Buffer { modifiers, .. } = field.keyword.syntax {
                words.extend(modifiers.iter().map(|&name| (name, Word::Modifier(field.id))));
            }
        }
        for keyword in keywords().iter().flat_map(|group| group.keywords) {
            words.extend(keyword.names.iter().map(|&name| (name, Word::Keyword(keyword))));
        }
        Self { vocabulary, words }
    }

    pub fn find(&self, name: &str) -> Option<Word> {
        self.words.get(name).or_else(|| self.words.get(&*name.to_ascii_lowercase())).copied()
    }

    pub fn word(&self, name: &str, dialect: Dialect) -> Parsed<Word> {
        let is_named = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let own: &[Keyword] = if dialect == Dialect::Snort3 { SNORT3_KEYWORDS } else { &[] };
        let found = own.iter().find(|keyword| is_named(keyword.names)).map(Word::Keyword);
        found.or_else(|| self.find(name)).ok_or_else(|| {
            match REFUSED_KEYWORDS.iter().find(|(names, _)| is_named(names)) {
                Some((_, reason)) => {
                    Fault::new(format!("{} is not supported: {reason}", Quoted(name)))
                }
                None => {
                    let own = own.iter().flat_map(|keyword| keyword.names);
                    Fault::new(format!("the keyword {} is unknown or not supported", Quoted(name)))
                        .suggest(name, self.words.keys().chain(own).copied())
                }
            }
        })
    }

    /// The index of a packet's event, by its whole name.
    pub fn packet_event(&self, name: &str) -> Parsed<u16> {
        let Vocabulary { packet_events, unreachable_events, .. } = &self.vocabulary;
        if let Some(index) = packet_events.iter().position(|event| event.eq_ignore_ascii_case(name))
        {
            return Ok(index as u16);
        }
        Err(match unreachable_events.iter().find(|(event, _)| *event == name) {
            Some((_, reason)) => Fault::new(format!("minke never raises `{name}`: {reason}")),
            None => Fault::new(format!("the event {} is unknown or not supported", Quoted(name)))
                .suggest(name, packet_events.iter().map(String::as_str)),
        })
    }

    /// The buffer that another keyword searches.
    pub fn buffer(&self, name: &str) -> Parsed<FieldId> {
        match self.find(name) {
            Some(Word::Field(field)) => Ok(field.id),
            _ => {
                let found =
                    self.vocabulary.fields.iter().find(|field| field.keyword.names[0] == name);
                found
                    .map(|field| field.id)
                    .ok_or_else(|| Fault::new(format!("the buffer `{name}` is not supported")))
            }
        }
    }

    /// The buffer that a `pcre` flag selects.
    pub fn flagged_buffer(&self, flag: char) -> Option<FieldId> {
        self.vocabulary.fields.iter().find_map(|field| match field.keyword.syntax {
            FieldSyntax::Buffer { pcre_flag, .. } if pcre_flag == Some(flag) => Some(field.id),
            _ => None,
        })
    }

    /// The protocol that has `name` as its own, or else the first that the name covers.
    pub fn protocol(&self, name: &str) -> Parsed<&ProtocolWord> {
        let covered = self.covered_by(name);
        covered.min_by_key(|word| !word.names[0].eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names = self.vocabulary.protocols.iter().map(|word| word.names[0]);
            Fault::new(format!("the protocol {} is unknown or not supported", Quoted(name)))
                .suggest(name, names)
        })
    }

    /// Every protocol that `name` covers.
    pub fn protocols(&self, name: &str) -> Parsed<ProtocolSet> {
        self.protocol(name)?;
        Ok(self.covered_by(name).map(|word| word.id).collect())
    }

    /// The frame called `name`, which may leave out the `protocol` that the rule's header names.
    pub fn frame(&self, name: &str, protocol: &str) -> Parsed<FieldId> {
        let frames = || self.vocabulary.fields.iter().filter(|field| is_frame(field));
        let names = |field: &FieldWord| field.keyword.names.iter().copied();
        let find = |name: &str| frames().find(|field| names(field).any(|known| known == name));
        let found = find(&format!("{protocol}.{name}")).or_else(|| find(name));
        found.map(|field| field.id).ok_or_else(|| {
            Fault::new(format!("the frame {} is unknown or not supported", Quoted(name)))
                .suggest(name, frames().flat_map(names))
        })
    }

    fn covered_by(&self, name: &str) -> impl Iterator<Item = &ProtocolWord> {
        let covers = move |known: &&str| known.eq_ignore_ascii_case(name);
        self.vocabulary.protocols.iter().filter(move |word| word.names.iter().any(covers))
    }
}

fn is_frame(field: &FieldWord) -> bool {
    matches!(field.keyword.syntax, FieldSyntax::Frame)
}

fn is_internal(field: &FieldWord) -> bool {
    matches!(field.keyword.syntax, FieldSyntax::Internal)
}
