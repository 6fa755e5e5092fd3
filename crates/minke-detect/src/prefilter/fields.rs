//! The prefilters of protocols' buffers: one for each direction and each chain of transforms.

use std::sync::OnceLock;

use minke_net::Direction;
use minke_rules::model::Transform;
use minke_rules::{FieldId, ProtocolId};

use super::trigger::Target;
use super::{Member, Prefilter, Workshop};
use crate::compile::{Habitat, field_in};
use crate::transform::Pipeline;

/// A buffer of a protocol, or with `None` any part of that protocol.
pub(crate) type FieldKey = (ProtocolId, Direction, Option<FieldId>);

/// The rules that are triggered by one form of one buffer.
#[derive(Debug, Default)]
struct View {
    transforms: Box<[Transform]>,
    /// Indices into [`FieldGroups::members`].
    members: Vec<u32>,
    built: OnceLock<(Pipeline, Prefilter)>,
}

#[derive(Debug, Default)]
pub(super) struct FieldGroups {
    members: Vec<Member>,
    /// By protocol and direction, then by field.
    views: Vec<Vec<Vec<View>>>,
}

impl FieldGroups {
    pub(super) fn add(&mut self, habitat: &Habitat, target: Option<Target>, member: Member) {
        let field = target
            .and_then(|(buffer, _)| field_in(buffer))
            .map(|(field, _)| minke_proto::stand_in(field));
        let transforms = target.map_or(&[][..], |(_, transforms)| transforms);
        for protocol in
            minke_proto::protocols().iter().filter(|known| habitat.protocols.contains(known.id))
        {
            for direction in Direction::BOTH.into_iter().filter(|&way| habitat.directions[way]) {
                let (row, column) = place((protocol.id, direction, field));
                let views = grown_to(grown_to(&mut self.views, row), column);
                let index = views
                    .iter()
                    .position(|view| *view.transforms == *transforms)
                    .unwrap_or_else(|| {
                        views.push(View { transforms: transforms.into(), ..View::default() });
                        views.len() - 1
                    });
                views[index].members.push(self.members.len() as u32);
            }
        }
        self.members.push(member);
    }

    #[inline]
    pub(super) fn get<'a>(
        &'a self,
        (protocol, direction, field): FieldKey,
        workshop: &'a Workshop,
    ) -> impl Iterator<Item = &'a (Pipeline, Prefilter)> {
        let (row, column) = place((protocol, direction, field.map(minke_proto::stand_in)));
        let views = self.views.get(row).and_then(|row| row.get(column));
        views.map_or(&[][..], Vec::as_slice).iter().map(move |view| self.built(view, workshop))
    }

    pub(super) fn prepare(&self, workshop: &Workshop) {
        self.views.iter().flatten().flatten().for_each(|view| _ = self.built(view, workshop));
    }

    #[inline]
    fn built<'a>(&self, view: &'a View, workshop: &Workshop) -> &'a (Pipeline, Prefilter) {
        view.built.get_or_init(|| {
            let members: Vec<&Member> =
                view.members.iter().map(|&index| &self.members[index as usize]).collect();
            (Pipeline::new(&view.transforms), Prefilter::new(&members, workshop))
        })
    }
}

#[inline]
fn place((protocol, direction, field): FieldKey) -> (usize, usize) {
    (
        2 * usize::from(protocol.0) + direction as usize,
        field.map_or(0, |field| 1 + usize::from(field.0)),
    )
}

fn grown_to<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    items.resize_with(items.len().max(index + 1), T::default);
    &mut items[index]
}
