//! The lines of a log, however it was saved.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

const BUFFER_BYTES: usize = 256 << 10;
/// A longer line is cut, and so counts as broken.
const LONGEST_LINE: u64 = 16 << 20;

/// Gives each line that is not blank, with its number, up to line `last`. An error that comes
/// after the first line ends the log early, and is the result.
pub(super) fn each_line(
    path: &Path,
    last: u64,
    mut take: impl FnMut(u64, &[u8]),
) -> io::Result<Option<io::Error>> {
    let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
    let mut text: Box<dyn BufRead> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => {
            Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(file)))
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            return Err(io::Error::other("it is UTF-16: save it as UTF-8"));
        }
        _ => Box::new(file),
    };
    let mut line = Vec::new();
    for number in 1..=last {
        line.clear();
        let read = match text.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
            Ok(length) if length as u64 == LONGEST_LINE && !line.ends_with(b"\n") => {
                text.skip_until(b'\n').and(Ok(length))
            }
            read => read,
        };
        match read {
            Ok(0) => break,
            Ok(_) => {}
            Err(error) if number > 1 => return Ok(Some(error)),
            Err(error) => return Err(error),
        }
        // logrotate's `copytruncate` can leave zeros before a line.
        let start = line.iter().position(|&byte| byte != 0).unwrap_or(line.len());
        let line =
            line[start..].strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line[start..]).trim_ascii();
        if !line.is_empty() {
            take(number, line);
        }
    }
    Ok(None)
}
