//! Reading on within a head or a body.

use minke_net::Direction::{self, ToClient, ToServer};

use super::{Content, HttpParser, Side, State};
use crate::http::Gathered;
use crate::http::chunks::{Framing, Piece};
use crate::http::fields::{Event, either};
use crate::http::head_reader::{HeadReader, Progress};
use crate::http::record::Note;
use crate::parser::Parser;
use crate::{Context, Stage, ids};

impl HttpParser {
    pub(super) fn step_head(
        &mut self,
        context: &mut Context,
        direction: Direction,
        bytes: &mut &[u8],
    ) {
        let Side { state: State::Head(reader) | State::Trailers(reader), frame, .. } =
            &mut self.sides[direction]
        else {
            return;
        };
        let available = *bytes;
        let progress = reader.read(context, bytes);
        frame.push(context, direction, &available[..available.len() - bytes.len()]);
        match progress {
            Progress::Unfinished => {}
            Progress::Complete => self.flush(context, direction),
            Progress::CutShort => {
                self.end(context, direction);
                self.lose_place(context, direction);
            }
        }
    }

    pub(super) fn step_body(
        &mut self,
        context: &mut Context,
        direction: Direction,
        bytes: &mut &[u8],
    ) {
        let Side { state: State::Body(content), frame, .. } = &mut self.sides[direction] else {
            return;
        };
        let available = *bytes;
        let piece = content.framing.step(bytes);
        let read = &available[..available.len() - bytes.len()];
        frame.push(context, direction, read);
        content.length = content.length.saturating_add(read.len() as u64);
        match piece {
            Piece::Data(data) | Piece::LastData(data) => {
                let coming = if let Framing::Counted(left) = content.framing { left } else { 0 };
                let body = content.body.push(context, data, coming);
                self.emit(context, direction, body);
                if matches!(piece, Piece::LastData(_)) {
                    self.flush(context, direction);
                }
            }
            Piece::ChunkExtension if direction == ToServer => {
                content.event = Some(Event::RequestChunkExtension);
            }
            Piece::Markup | Piece::ChunkExtension => {}
            Piece::LastChunk => {
                let body = content.finish(context, direction);
                self.emit(context, direction, body);
                let trailers = context.part(ids::HTTP, 0, direction, Stage::Head);
                self.sides[direction].state = State::Trailers(HeadReader::new(trailers));
            }
            Piece::BadChunkSize => {
                content.event = Some(either(
                    direction,
                    Event::InvalidRequestChunkLen,
                    Event::InvalidResponseChunkLen,
                ));
                context.counters.lost_place += 1;
                content.framing = Framing::UntilClose;
                if direction == ToServer {
                    self.flush(context, direction);
                }
            }
        }
    }

    pub(super) fn emit(
        &mut self,
        context: &mut Context,
        direction: Direction,
        body: Option<Gathered>,
    ) {
        if let Some((mut body, transaction)) = body.zip(self.sides[direction].transaction) {
            if let Some(fault) = body.fault {
                body.part.raise(fault);
            }
            body.emit(context, transaction, &mut self.assembly);
        }
    }
}

impl Content {
    /// The body's last part. It holds no data if the limit was reached or no rule wants any.
    pub(super) fn finish(
        &mut self,
        context: &mut Context,
        direction: Direction,
    ) -> Option<Gathered> {
        let logged = direction == ToClient && self.length > 0 && context.logs(ids::HTTP);
        let mut body = self.body.finish(context).or_else(|| {
            let small = || context.part(ids::HTTP, 0, direction, Stage::Head).into();
            (logged || self.event.is_some()).then(small)
        })?;
        body.part.stage = Stage::Body;
        body.part.note_number(Note::Length as u8, self.length);
        if let Some(event) = self.event {
            body.part.raise(event);
        }
        Some(body)
    }
}
