//! `minke scan --clamav`. Offsets and gaps can span a file, so each thread takes whole files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use minke_signatures::{Database, MOST_BYTES};

use super::listing::write_text;
use super::ordered::OrderedOutput;
use super::walk::Walk;
use super::{Outcome, Scan, sum_over_threads};
use crate::Failure;
use crate::console::{Console, counted};
use crate::rereadable::Rereadable;

const NAMES_SHOWN: usize = 3;

pub fn search(
    scan: &Scan,
    path: &Path,
    walk: Walk,
    mut stdout: File,
    console: Console,
) -> Result<Outcome, Failure> {
    let (started, file) = (
        Instant::now(),
        File::open(Rereadable::new(path)?.path())
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
    );
    let database = Database::new(file).map_err(|error| format!("{}, {error}", path.display()))?;
    tell_skipped(&database, console);
    if database.signatures() == 0 {
        return Err(format!("{} holds no signature that minke can use", path.display()).into());
    }
    console.detail(format_args!(
        "{} loaded in {:.2} s",
        counted(database.signatures() as u64, "signature"),
        started.elapsed().as_secs_f64()
    ));

    let (files, output, failed) =
        (Mutex::new((walk, 0..)), OrderedOutput::new(stdout.try_clone()?), AtomicBool::new(false));
    let next = || {
        let (walk, numbers) = &mut *files.lock().unwrap_or_else(PoisonError::into_inner);
        walk.next().zip(numbers.next())
    };
    let found = sum_over_threads(scan.threads(), || {
        let (mut scanner, mut bytes, mut found) = (database.scanner(), Vec::new(), 0);
        while let Some(((path, opened), number)) = next() {
            let scanned = opened
                .and_then(|opened| read(opened.file, &mut bytes))
                .and_then(|()| scanner.scan(&bytes));
            let matched = scanned.unwrap_or_else(|error| {
                console.error(format_args!("cannot scan {}: {error}", path.display()));
                failed.store(true, Relaxed);
                Vec::new()
            });
            let mut lines = Vec::new();
            found += matched.len() as u64;
            matched
                .into_iter()
                .filter(|_| !scan.count)
                .for_each(|signature| write_line(&mut lines, &path, signature, scan.json));
            if output.print(number, &mut lines, true).is_err() {
                break;
            }
        }
        found
    });
    files.into_inner().unwrap_or_else(PoisonError::into_inner).0.tell_skipped(console);
    let written = if scan.count { writeln!(stdout, "{found}") } else { output.finish() };
    Ok(Outcome { found, written, failed: failed.into_inner() })
}

fn read(file: File, bytes: &mut Vec<u8>) -> io::Result<()> {
    let (too_large, length) =
        (|| io::Error::other("it holds 2 GiB or more"), file.metadata()?.len());
    if length > MOST_BYTES as u64 {
        return Err(too_large());
    }
    bytes.clear();
    bytes.try_reserve_exact(length as usize + 1)?;
    if file.take(MOST_BYTES as u64 + 1).read_to_end(bytes)? > MOST_BYTES {
        Err(too_large())
    } else {
        Ok(())
    }
}

fn tell_skipped(database: &Database, console: Console) {
    let mut by_need = BTreeMap::<_, Vec<_>>::new();
    database
        .skipped
        .iter()
        .for_each(|skipped| by_need.entry(skipped.need).or_default().push(&*skipped.name));
    for (need, names) in by_need {
        let shown = if console.verbose { names.len() } else { names.len().min(NAMES_SHOWN) };
        let more = if shown < names.len() { ", and more that -v names" } else { "" };
        console.warning(format_args!(
            "skipped {} for needing {need}: {}{more}",
            counted(names.len() as u64, "signature"),
            names[..shown].join(", ")
        ));
    }
}

fn write_line(out: &mut Vec<u8>, path: &Path, (line, name): (u32, String), is_json: bool) {
    let [before, between, after] = if is_json {
        ["{\"path\":", ",\"signature\":", &format!(",\"line\":{line}}}\n")]
    } else {
        ["", ":", "\n"]
    };
    out.extend_from_slice(before.as_bytes());
    write_text(out, path.as_os_str().as_encoded_bytes(), is_json);
    out.extend_from_slice(between.as_bytes());
    write_text(out, name.as_bytes(), is_json);
    out.extend_from_slice(after.as_bytes());
}
