//! The prefilters of protocols' buffers: one for each direction and each chain of transforms.

use std::sync::OnceLock;

use foldhash::HashMap;
use minke_match::Algorithm;
use minke_net::Direction;
use minke_rules::model::Transform;
use minke_rules::{FieldId, ProtocolId};

use super::{Member, Prefilter};
use crate::transform::Pipeline;

/// A buffer of a protocol, or with `None` any part of that protocol.
pub(crate) type FieldKey = (ProtocolId, Direction, Option<FieldId>);

/// The rules that are triggered by one form of one buffer.
#[derive(Debug, Default)]
struct View {
    transforms: Box<[Transform]>,
    members: Vec<Member>,
    built: OnceLock<(Pipeline, Prefilter)>,
}

#[derive(Debug, Default)]
pub(super) struct FieldGroups(HashMap<FieldKey, Vec<View>>);

impl FieldGroups {
    pub(super) fn add(&mut self, key: FieldKey, transforms: &[Transform], member: Member) {
        let views = self.0.entry(key).or_default();
        let index =
            views.iter().position(|view| *view.transforms == *transforms).unwrap_or_else(|| {
                views.push(View { transforms: transforms.into(), ..View::default() });
                views.len() - 1
            });
        views[index].members.push(member);
    }

    pub(super) fn get(
        &self,
        key: FieldKey,
        algorithm: Algorithm,
    ) -> impl Iterator<Item = &(Pipeline, Prefilter)> {
        self.0.get(&key).into_iter().flatten().map(move |view| {
            view.built.get_or_init(|| {
                let members: Vec<&Member> = view.members.iter().collect();
                (Pipeline::new(&view.transforms), Prefilter::new(&members, algorithm))
            })
        })
    }
}
