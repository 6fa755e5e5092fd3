//! The two ends of a run that is spread over machines: one [`scatter`]s frames by flow, and an [`Inspector`] takes each share.
//!
//! Sweeps travel with the frames. So an inspector ends each flow where one process would have, however often it is replayed.

mod fragments;
mod inspector;

use std::ops::ControlFlow;

use minke_capture::live::Inlet;
use minke_capture::{Capture, Frame};

use self::fragments::Waiting;
pub use self::inspector::Inspector;
use crate::round::Round;
pub use crate::round::Sweep;
use crate::shift::Feed;
use crate::{EngineError, Settings, files, live};

/// Where frames come from.
pub enum Tap<'a> {
    /// Files.
    Capture(&'a mut Capture),
    /// Interfaces.
    Live(Inlet),
}

/// What must be passed on, in order.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// A frame, its bytes, and a hash that all frames of its flow share.
    Frame(&'a Frame, &'a [u8], u8),
    /// For every share. A live tap gives one each second.
    Sweep(Sweep),
}

/// Passes on every frame that rules could see, until the input ends or `pass_on` breaks. It gives the number of the others.
pub fn scatter(
    tap: Tap,
    settings: &Settings,
    pass_on: &mut dyn FnMut(Piece) -> ControlFlow<()>,
) -> Result<u64, EngineError> {
    match tap {
        Tap::Capture(capture) => {
            let mut progress = |_, _| {};
            let mut reader = files::Reader::new(capture, settings, &mut progress);
            let left_out = drain(&mut reader, pass_on);
            reader.failure.map_or(Ok(left_out), |failure| Err(failure.into()))
        }
        Tap::Live(inlet) => {
            let orders = live::Orders::default();
            let mut reader = live::Reader::new(inlet, settings, &orders);
            let left_out = drain(&mut reader, pass_on);
            reader.failure.map_or(Ok(left_out), |failure| Err(failure.into()))
        }
    }
}

fn drain(feed: &mut impl Feed, pass_on: &mut dyn FnMut(Piece) -> ControlFlow<()>) -> u64 {
    let (mut round, mut waiting, mut left_out, mut goes_on) =
        (Round::default(), Waiting::default(), 0, true);
    while goes_on && feed.read(&mut round, true) {
        let mut pass_on = |piece: Piece| goes_on &= pass_on(piece).is_continue();
        left_out += round.batch.frames().len() as u64;
        for (arrivals, shard) in round.by_frame() {
            let frame = round.frame_of(&arrivals[0]);
            waiting.route((frame, round.batch.bytes_of(frame)), arrivals, shard, &mut pass_on);
            left_out -= 1;
        }
        if let Some(sweep) = round.sweep {
            waiting.give_up(sweep, &mut pass_on);
            pass_on(Piece::Sweep(sweep));
        }
    }
    waiting.give_up(Sweep::All, &mut |piece| _ = pass_on(piece));
    left_out
}
