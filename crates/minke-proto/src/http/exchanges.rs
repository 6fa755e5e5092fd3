//! Pairing responses with requests.

use std::collections::VecDeque;

use minke_net::{Direction, PerDirection};

use crate::memory::Held;
use crate::{Context, ids};

/// How many transactions of one flow may be unfinished. The oldest then goes without its response.
const PIPELINE_LIMIT: usize = 512;

/// What about a request changes how its response or its body is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Method {
    Head,
    Connect,
    /// `POST` or `PUT`.
    Upload,
    #[default]
    Other,
}

/// An unfinished transaction.
#[derive(Debug, Default)]
pub(super) struct Exchange {
    pub id: u64,
    pub method: Method,
    pub expects_continue: bool,
    pub continued: bool,
    pub interim_responses: u8,
    /// The name of any file that has no better one.
    pub path: Held,
    /// The request in HTTP/2, should the server agree to an upgrade.
    pub restated: Held,
    done: PerDirection<bool>,
}

impl Exchange {
    pub fn is_answered(&self) -> bool {
        self.done[Direction::ToClient]
    }

    fn finish(mut self, context: &mut Context) {
        self.path.clear(context);
        self.restated.clear(context);
        context.finish(ids::HTTP, self.id);
    }
}

/// A flow's unfinished transactions, oldest first.
#[derive(Debug)]
pub(super) struct Exchanges {
    open: VecDeque<Exchange>,
    pub next_id: u64,
}

impl Exchanges {
    pub fn new(next_id: u64) -> Self {
        Self { open: VecDeque::new(), next_id }
    }

    pub fn new_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id - 1
    }

    /// Starts a transaction. One begun by a response will have no request.
    pub fn begin(&mut self, context: &mut Context, direction: Direction) -> u64 {
        if self.open.len() >= context.transaction_limit(PIPELINE_LIMIT) {
            // The very oldest is spared, because its response may be under way.
            if let Some(abandoned) = self.open.remove(1) {
                context.counters.pipeline_overflows += 1;
                abandoned.finish(context);
            }
        }
        let id = self.new_id();
        let mut exchange = Exchange { id, ..Exchange::default() };
        exchange.done[Direction::ToServer] = direction == Direction::ToClient;
        self.open.push_back(exchange);
        id
    }

    pub fn get(&mut self, id: u64) -> Option<&mut Exchange> {
        let index = self.index_of(id)?;
        self.open.get_mut(index)
    }

    /// The transaction that the next response answers.
    pub fn unanswered(&self) -> Option<u64> {
        self.open.iter().find(|open| !open.is_answered()).map(|open| open.id)
    }

    /// Records that one direction of a transaction is over, and finishes it if both are.
    pub fn complete(&mut self, context: &mut Context, id: u64, direction: Direction) {
        let Some(index) = self.index_of(id) else { return };
        self.open[index].done[direction] = true;
        if self.open[index].done[direction.opposite()]
            && let Some(exchange) = self.open.remove(index)
        {
            exchange.finish(context);
        }
    }

    pub fn finish_all(&mut self, context: &mut Context) {
        self.open.drain(..).for_each(|open| open.finish(context));
    }

    fn index_of(&self, id: u64) -> Option<usize> {
        self.open.binary_search_by_key(&id, |open| open.id).ok()
    }
}
