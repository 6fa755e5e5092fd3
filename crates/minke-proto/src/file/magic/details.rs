//! What the headers of documents, images and archives add to their descriptions.

use std::io::Write;

use memchr::memmem;

use super::{Front, push, text};

/// How far into a Zip archive the names of members are looked for.
const ZIP_REACH: usize = 8192;

pub(super) fn pdf(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    let [major, _, minor] = file.at(5).array()?.map(char::from);
    write!(out, ", version {major}.{minor}").ok()
}

pub(super) fn flash(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    write!(out, ", version {}", file.at(3).u8()?).ok()
}

pub(super) fn seven_zip(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    write!(out, ", version {}.{}", file.at(6).u8()?, file.at(7).u8()?).ok()
}

pub(super) fn png(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    write!(out, ", {} x {}", file.at(16).u32()?, file.at(20).u32()?).ok()
}

pub(super) fn gif(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    write!(out, ", {} x {}", file.at(6).u16_le()?, file.at(8).u16_le()?).ok()
}

pub(super) fn jpeg(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    match &file.at(6).array()? {
        b"JFIF" => write!(out, ", JFIF standard {}.{:02}", file.at(11).u8()?, file.at(12).u8()?),
        b"Exif" => write!(out, ", Exif standard"),
        _ => return None,
    }
    .ok()
}

pub(super) fn riff(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    let form = match &file.at(8).array()? {
        b"WEBP" => "Web/P image",
        b"WAVE" => "WAVE audio",
        b"AVI " => "AVI",
        b"ACON" => "animated cursor",
        _ => return None,
    };
    write!(out, ", {form}").ok()
}

/// Text may start with `BM` too, so the size of the second header decides.
pub(super) fn bitmap(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    match file.at(14).u32_le() {
        Some(40) => push(out, "PC bitmap, Windows 3.x format"),
        Some(12 | 52 | 56 | 64 | 108 | 124) => push(out, "PC bitmap"),
        _ => text::describe(file.0, out),
    }
    Some(())
}

pub(super) fn zip(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    if let Some(name) = zip_application(file) {
        return write!(out, "{name}").ok();
    }
    push(out, "Zip archive data");
    let version = file.at(4).u8()?;
    write!(out, ", at least v{}.{} to extract", version / 10, version % 10).ok()?;
    let method = match file.at(8).u16_le()? {
        0 => "store",
        8 => "deflate",
        99 => "AES Encrypted",
        _ => return None,
    };
    write!(out, ", compression method={method}").ok()
}

/// The format that a Zip archive is the wrapping of, going by its first member.
fn zip_application(file: Front<'_>) -> Option<&'static str> {
    const NAME: usize = 30;
    const JAR_MARK: &[u8] = b"\xfe\xca";
    let first = file.at(NAME).bytes(file.at(26).u16_le()?.into())?;
    match first {
        b"[Content_Types].xml" | b"_rels/.rels" | b"docProps/app.xml" | b"docProps/core.xml" => {
            let near = &file.0[..file.0.len().min(ZIP_REACH)];
            let mut members = memmem::find_iter(near, b"PK\x03\x04");
            let named = members.find_map(|start| office_program(file.at(start + NAME).0));
            named.or(Some("Microsoft OOXML"))
        }
        b"AndroidManifest.xml" => Some("Android package (APK), with AndroidManifest.xml"),
        _ if file.has(NAME + first.len(), JAR_MARK) => Some("Java archive data (JAR)"),
        _ => None,
    }
}

fn office_program(member: &[u8]) -> Option<&'static str> {
    match member {
        [b'w', b'o', b'r', b'd', b'/', ..] => Some("Microsoft Word 2007+"),
        [b'x', b'l', b'/', ..] => Some("Microsoft Excel 2007+"),
        [b'p', b'p', b't', b'/', ..] => Some("Microsoft PowerPoint 2007+"),
        _ => None,
    }
}
