//! The names that a flow has shown, and the share of its traffic that each gets.

use std::borrow::Cow;
use std::sync::Arc;

use minke_net::Flow;
use minke_proto::Part;
use minke_rules::FieldId;

use super::{By, Labels};
use crate::Settings;

const LONGEST_NAME: usize = 255;

/// In lower case and without a final dot. One that is too long keeps its end, which is what labels go by.
pub(super) fn canonical<'a>(name: &[u8], room: &'a mut Vec<u8>) -> Cow<'a, str> {
    let name = name.strip_suffix(b".").unwrap_or(name);
    room.clear();
    room.extend(name[name.len().saturating_sub(LONGEST_NAME)..].iter().map(u8::to_ascii_lowercase));
    String::from_utf8_lossy(room)
}

#[derive(Debug, Default)]
pub(crate) struct Names {
    /// What its packets count under: the last name, and that name's labels.
    keys: Vec<(By, Arc<str>)>,
    /// The labels of all its names.
    pub(crate) labels: Vec<Arc<str>>,
    /// The packets and bytes that have been shared out.
    counted: [u64; 2],
}

/// Packets and bytes for a key, which become due at an arrival.
#[derive(Debug)]
pub(crate) struct NamedShare {
    pub(super) arrival: u32,
    pub(super) by: By,
    pub(super) key: Arc<str>,
    pub(super) volume: [u64; 2],
}

impl Names {
    /// All that the flow has carried since the last call, so its first name gets the handshake too.
    pub(crate) fn share_out(&mut self, flow: &Flow, arrival: u32, shares: &mut Vec<NamedShare>) {
        let totals = [flow.packets(), flow.bytes()].map(|each_way| each_way.0.iter().sum::<u64>());
        let volume = [0, 1].map(|lane| totals[lane] - self.counted[lane]);
        self.counted = totals;
        shares.extend(self.keys.iter().map(|(by, key)| NamedShare {
            arrival,
            by: *by,
            key: key.clone(),
            volume,
        }));
    }
}

/// Finds names in what parsers give.
pub(crate) struct Namer<'a> {
    /// With each, the kind of key that it is. An HTTP host only gives labels.
    fields: Vec<(FieldId, Option<By>)>,
    labels: &'a Labels,
    room: Vec<u8>,
}

impl<'a> Namer<'a> {
    /// `None` if nothing needs names.
    pub(crate) fn new(settings: &'a Settings) -> Option<Self> {
        let has_labels = settings.labels.domains() > 0;
        let keywords = [
            ("dns.queries.rrname", Some(By::DnsName)),
            ("tls.sni", Some(By::Sni)),
            ("quic.sni", Some(By::Sni)),
            ("http.host", None),
        ];
        let wanted = keywords
            .into_iter()
            .filter(|(_, by)| has_labels || by.is_some() && settings.talkers.enabled);
        let fields = Vec::from_iter(
            wanted.filter_map(|(keyword, by)| Some((minke_proto::field_named(keyword)?.id, by))),
        );
        (!fields.is_empty()).then(|| Self { fields, labels: &settings.labels, room: Vec::new() })
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = FieldId> {
        self.fields.iter().map(|&(field, _)| field)
    }

    pub(crate) fn read(&mut self, part: &Part, names: &mut Option<Box<Names>>) {
        for (field, name) in part.buffers() {
            let Some(&(_, by)) = self.fields.iter().find(|&&(wanted, _)| wanted == field) else {
                continue;
            };
            let name = canonical(name, &mut self.room);
            let first = names.as_ref().and_then(|names| names.keys.first());
            if first.is_some_and(|(kind, key)| Some(*kind) == by && **key == *name) {
                continue;
            }
            let labels = self.labels.of(&name);
            if by.is_some() || !labels.is_empty() || names.is_some() {
                let names = names.get_or_insert_default();
                names.keys.clear();
                names.keys.extend(by.map(|by| (by, Arc::from(name))));
                for label in labels {
                    names.labels.extend((!names.labels.contains(&label)).then(|| label.clone()));
                    names.keys.push((By::Label, label));
                }
            }
        }
    }
}
