//! Runs a plan's jobs through their prefilters' matchers.
//!
//! Starting a search costs as much as a few hundred bytes of it. So the short buffers of each
//! prefilter are joined and searched at once, and any match that spans two of them is dropped.

use minke_match::Matcher;

use super::{Haystack, Job, Plan};
use crate::prefilter::Hit;

const LONGEST_JOINED: usize = 512;
/// Joined buffers are searched when they reach this size, which also bounds their matches.
const FULL: usize = 8192;

#[derive(Debug, Default)]
pub(super) struct Scanner {
    /// By the prefilter's number.
    joined: Vec<Joined>,
    /// The prefilters that may have joined buffers waiting.
    pending: Vec<usize>,
    /// A job, a literal and its end.
    matches: Vec<(u32, u32, u32)>,
    /// For each literal, a guess at the index of its hit.
    latest: Vec<u32>,
}

#[derive(Debug, Default)]
struct Joined {
    bytes: Vec<u8>,
    /// Each job, and where its bytes start.
    jobs: Vec<(u32, u32)>,
}

impl Plan<'_> {
    /// Finds the literals in every buffer that has not been scanned, and says how many bytes those had.
    pub fn scan(&mut self, frames: &[u8]) -> u64 {
        self.scan_shorter_than(usize::MAX, frames)
    }

    /// The same for the buffers under `limit` bytes.
    pub fn scan_shorter_than(&mut self, limit: usize, frames: &[u8]) -> u64 {
        let Self { jobs, hits, parts, arena, scanner, scanned_below, .. } = self;
        let (lengths, mut scanned) = (std::mem::replace(scanned_below, limit)..limit, 0);
        for index in 0..jobs.len() {
            let Job { prefilter, haystack, .. } = jobs[index];
            let Some(matcher) = &prefilter.matcher else { continue };
            let bytes = match haystack {
                Haystack::Raw(place) | Haystack::Seam { place, .. } => place.bytes(frames, arena),
                Haystack::Buffer { part, index } => parts[part as usize]
                    .get_mut()
                    .as_ref()
                    .map_or(&[][..], |part| part.buffer(index as usize)),
                Haystack::Nothing => continue,
            };
            if !lengths.contains(&bytes.len()) {
                continue;
            }
            scanned += bytes.len() as u64;
            if bytes.len() > LONGEST_JOINED {
                let first = hits.len() as u32;
                scanner.search_alone(matcher, bytes, hits);
                jobs[index].hits = first..hits.len() as u32;
            } else if scanner.join(prefilter.number, index, bytes) >= FULL {
                scanner.search_joined(prefilter.number, jobs, hits);
            }
        }
        while let Some(number) = scanner.pending.pop() {
            scanner.search_joined(number, jobs, hits);
        }
        scanned
    }
}

impl Scanner {
    fn search_alone(&mut self, matcher: &Matcher, bytes: &[u8], hits: &mut Vec<Hit>) {
        if self.latest.len() < matcher.pattern_count() {
            self.latest.resize(matcher.pattern_count(), 0);
        }
        let first = hits.len();
        matcher.for_each(bytes, |found| {
            let (literal, end) = (found.pattern() as u32, found.end() as u32);
            // A sparse set: a stale index points outside this scan's hits, or at another literal.
            let index = &mut self.latest[found.pattern()];
            match hits[first..].get_mut(*index as usize) {
                Some(hit) if hit.literal == literal => {
                    hit.first_end = hit.first_end.min(end);
                    hit.last_end = hit.last_end.max(end);
                }
                _ => {
                    *index = (hits.len() - first) as u32;
                    hits.push(Hit { literal, first_end: end, last_end: end });
                }
            }
        });
    }

    /// Says how many bytes now wait for the prefilter.
    #[inline]
    fn join(&mut self, prefilter: usize, job: usize, bytes: &[u8]) -> usize {
        if self.joined.len() <= prefilter {
            self.joined.resize_with(prefilter + 1, Joined::default);
        }
        let joined = &mut self.joined[prefilter];
        if joined.jobs.is_empty() {
            self.pending.push(prefilter);
        }
        joined.jobs.push((job as u32, joined.bytes.len() as u32));
        joined.bytes.extend_from_slice(bytes);
        joined.bytes.len()
    }

    fn search_joined(&mut self, prefilter: usize, jobs: &mut [Job], hits: &mut Vec<Hit>) {
        let joined = &mut self.joined[prefilter];
        let any_job = joined.jobs.first().map(|&(job, _)| jobs[job as usize].prefilter);
        let Some(matcher) = any_job.and_then(|prefilter| prefilter.matcher.as_ref()) else {
            return;
        };
        matcher.for_each(&joined.bytes, |found| {
            let after = joined.jobs.partition_point(|&(_, start)| (start as usize) < found.end());
            let (job, start) = joined.jobs[after - 1];
            let origin = match jobs[job as usize].haystack {
                Haystack::Seam { overlap, .. } => start + u32::from(overlap),
                _ => start,
            };
            if found.start() >= start as usize && found.end() > origin as usize {
                self.matches.push((job, found.pattern() as u32, found.end() as u32 - origin));
            }
        });
        file_matches(&mut self.matches, jobs, hits);
        self.matches.clear();
        joined.jobs.clear();
        joined.bytes.clear();
    }
}

/// Turns matches, each a job, a literal and its end, into their jobs' hits.
#[inline]
pub(super) fn file_matches(matches: &mut [(u32, u32, u32)], jobs: &mut [Job], hits: &mut Vec<Hit>) {
    matches.sort_unstable();
    for in_job in matches.chunk_by(|left, right| left.0 == right.0) {
        let first = hits.len() as u32;
        hits.extend(in_job.chunk_by(|left, right| left.1 == right.1).map(|same| Hit {
            literal: same[0].1,
            first_end: same[0].2,
            last_end: same[same.len() - 1].2,
        }));
        jobs[in_job[0].0 as usize].hits = first..hits.len() as u32;
    }
}
