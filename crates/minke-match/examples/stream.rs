//! Counts each word of the command line in standard input, in either case and in constant memory.

use std::io::{self, BufRead};

use minke_match::{Matcher, Pattern, Stream};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let patterns = words.iter().map(|word| Pattern::new(word.as_bytes()).caseless(true));
    let matcher = Matcher::new(patterns)?;

    let mut counts = vec![0_u64; words.len()];
    let mut stream = Stream::new();
    let mut input = io::stdin().lock();
    while let piece @ [_, ..] = input.fill_buf()? {
        matcher.feed(&mut stream, piece, |hit| counts[hit.pattern()] += 1);
        let length = piece.len();
        input.consume(length);
    }

    for (word, count) in words.iter().zip(counts) {
        println!("{count} of {word:?} in {} bytes", stream.position());
    }
    Ok(())
}
