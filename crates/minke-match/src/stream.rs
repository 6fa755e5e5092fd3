//! Input that arrives in pieces.

use std::fmt;

use crate::{Match, Matcher};

/// What a search remembers of input that arrives in pieces: its position and its last bytes.
///
/// It holds no automaton state and borrows no matcher, so it can live in a flow record and move
/// between threads. Its memory is at most three times the [longest
/// pattern](Matcher::longest_pattern). Feed it to one matcher throughout: after a change, an
/// occurrence that begins in an earlier piece may be missed.
#[derive(Clone, Default)]
pub struct Stream {
    /// The last bytes of the stream.
    tail: Vec<u8>,
    /// How many bytes at the end of `tail` have not been searched.
    waiting: usize,
    position: u64,
}

/// One occurrence of a pattern in a [`Stream`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StreamMatch {
    pattern: usize,
    start: u64,
    end: u64,
}

impl Matcher {
    /// Adds `piece` to `stream`, and reports, in no particular order, every occurrence that is now
    /// complete and was not reported before. How the stream is cut makes no difference to them.
    ///
    /// A call searches the piece, and up to twice the [longest pattern](Self::longest_pattern)
    /// around the cut. For pieces far shorter than that, see [`feed_lazily`](Self::feed_lazily).
    ///
    /// ```
    /// use minke_match::{Matcher, Pattern, Stream};
    ///
    /// let matcher = Matcher::new([Pattern::new(b"krill")])?;
    /// let mut stream = Stream::new();
    /// let mut found = Vec::new();
    /// for piece in ["more k", "ri", "ll"] {
    ///     matcher.feed(&mut stream, piece.as_bytes(), |hit| found.push(hit.start()..hit.end()));
    /// }
    /// assert_eq!(found, [5..10]);
    /// # Ok::<(), minke_match::BuildError>(())
    /// ```
    pub fn feed(&self, stream: &mut Stream, piece: &[u8], mut report: impl FnMut(StreamMatch)) {
        if piece.is_empty() && stream.waiting == 0 {
            return;
        }
        let overlap = self.overlap();
        let carried = stream.tail.len();
        let searched = carried - stream.waiting;
        let tail_position = stream.position - carried as u64;
        if piece.len() <= overlap {
            stream.append(piece, overlap);
            self.for_each(&stream.tail, |hit| {
                if hit.end > searched {
                    report(StreamMatch::new(hit, tail_position));
                }
            });
            stream.tail.drain(..stream.tail.len().saturating_sub(overlap));
        } else {
            // Only the seam is copied. The piece is searched where it lies.
            if carried > 0 {
                stream.append(&piece[..overlap], overlap);
                self.for_each(&stream.tail, |hit| {
                    if hit.start < carried && hit.end > searched {
                        report(StreamMatch::new(hit, tail_position));
                    }
                });
            }
            self.for_each(piece, |hit| report(StreamMatch::new(hit, stream.position)));
            stream.tail.clear();
            stream.append(&piece[piece.len() - overlap..], overlap);
        }
        stream.waiting = 0;
        stream.position += piece.len() as u64;
    }

    /// As [`feed`](Self::feed), but lets pieces wait until together they are as long as the longest
    /// pattern. However short they are, at most three bytes are then searched for each byte fed.
    ///
    /// Occurrences that end in waiting bytes are reported late. Any call of `feed` catches up, so
    /// **end the stream by feeding an empty piece.**
    ///
    /// ```
    /// use minke_match::{Matcher, Pattern, Stream};
    ///
    /// let matcher = Matcher::new([Pattern::new(b"krill"), Pattern::new(&[0; 10_000])])?;
    /// let mut stream = Stream::new();
    /// let mut count = 0;
    /// for byte in b"krill ".repeat(5_000) {
    ///     matcher.feed_lazily(&mut stream, &[byte], |_| count += 1);
    /// }
    /// matcher.feed(&mut stream, b"", |_| count += 1);
    /// assert_eq!(count, 5_000);
    /// # Ok::<(), minke_match::BuildError>(())
    /// ```
    pub fn feed_lazily(&self, stream: &mut Stream, piece: &[u8], report: impl FnMut(StreamMatch)) {
        if stream.waiting + piece.len() > self.overlap() {
            return self.feed(stream, piece, report);
        }
        stream.append(piece, self.overlap());
        stream.waiting += piece.len();
        stream.position += piece.len() as u64;
    }
}

impl Stream {
    /// A stream at its start, which has allocated nothing.
    pub const fn new() -> Self {
        Self { tail: Vec::new(), waiting: 0, position: 0 }
    }

    /// How many bytes have been fed.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The bytes of heap memory that this stream holds.
    pub fn memory_usage(&self) -> usize {
        self.tail.capacity()
    }

    /// Grows the tail by doubling, but never past its largest size: the overlap, the waiting bytes
    /// and the start of a piece.
    fn append(&mut self, bytes: &[u8], overlap: usize) {
        let needed = self.tail.len() + bytes.len();
        if needed > self.tail.capacity() {
            let capacity = (2 * self.tail.capacity()).min(3 * overlap).max(needed);
            self.tail.reserve_exact(capacity - self.tail.len());
        }
        self.tail.extend_from_slice(bytes);
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Stream").field("position", &self.position).finish_non_exhaustive()
    }
}

impl StreamMatch {
    #[inline]
    fn new(hit: Match, origin: u64) -> Self {
        let Match { pattern, start, end } = hit;
        Self { pattern, start: origin + start as u64, end: origin + end as u64 }
    }

    /// The pattern's position among those that the matcher was built from, from zero.
    #[inline]
    pub fn pattern(&self) -> usize {
        self.pattern
    }

    /// The offset of the occurrence's first byte from the start of the stream.
    #[inline]
    pub fn start(&self) -> u64 {
        self.start
    }

    /// The offset just past the occurrence's last byte.
    #[inline]
    pub fn end(&self) -> u64 {
        self.end
    }
}
