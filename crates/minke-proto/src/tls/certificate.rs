//! A certificate chain, and the texts that describe its first certificate.

use std::io::Write;
use std::ops::Range;

use sha1::{Digest, Sha1};
use x509_parser::certificate::X509CertificateParser;
use x509_parser::nom::Parser;
use x509_parser::time::ASN1Time;

use super::fields::{self, Event};
use super::record::Note;
use crate::reader::Reader;
use crate::text::{LOWER_HEX, UPPER_HEX, push_hex};
use crate::{Context, Part, ids};

/// Fills `part` from a `Certificate` message, and gives `None` if its lengths do not add up.
pub(super) fn read_chain(context: &Context, part: &mut Part, message: &[u8]) -> Option<()> {
    let mut reader = Reader(message);
    reader.bytes(3)?;
    let mut count = 0;
    let mut sound = true;
    while sound && !reader.is_empty() {
        let certificate = reader.counted::<3>();
        sound = certificate.is_some();
        if let Some(certificate) = certificate {
            add(context, part, certificate, count == 0);
            count += 1;
        }
    }
    if count > 0 {
        part.set_number(fields::CHAIN_LENGTH, count);
    }
    sound.then_some(())
}

fn add(context: &Context, part: &mut Part, certificate: &[u8], first: bool) {
    if !first && !context.wants(fields::CERTIFICATES) {
        return;
    }
    let range = part.append(certificate);
    part.set(fields::CERTIFICATES, range.clone());
    if first {
        part.note_text(Note::Certificate as u8, range);
        let described = [fields::SUBJECT, fields::ISSUER, fields::SERIAL, fields::FINGERPRINT];
        if context.logs(ids::TLS) || described.into_iter().any(|field| context.wants(field)) {
            describe(part, certificate);
        }
    }
}

/// Sets and notes the texts that describe a certificate.
pub(super) fn describe(part: &mut Part, der: &[u8]) {
    let mut parser = X509CertificateParser::new().with_deep_parse_extensions(false);
    let Ok((_, certificate)) = parser.parse(der) else {
        return part.raise(Event::InvalidCertificate);
    };
    let subject = display(part, format_args!("{}", certificate.subject()));
    let issuer = display(part, format_args!("{}", certificate.issuer()));
    let serial = part.write(|out| push_hex(out, certificate.raw_serial(), UPPER_HEX, b":"));
    let fingerprint = part.write(|out| push_hex(out, &Sha1::digest(der), LOWER_HEX, b":"));
    for (field, note, range) in [
        (fields::SUBJECT, Note::Subject, subject),
        (fields::ISSUER, Note::Issuer, issuer),
        (fields::SERIAL, Note::Serial, serial),
        (fields::FINGERPRINT, Note::Fingerprint, fingerprint),
    ] {
        part.set(field, range.clone());
        part.note_text(note as u8, range);
    }
    note_time(part, Note::NotBefore, certificate.validity().not_before);
    note_time(part, Note::NotAfter, certificate.validity().not_after);
}

fn note_time(part: &mut Part, note: Note, time: ASN1Time) {
    let time = time.to_datetime();
    let (year, month, day) = (time.year(), u8::from(time.month()), time.day());
    let (hour, minute, second) = time.to_hms();
    let text = display(
        part,
        format_args!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"),
    );
    part.note_text(note as u8, text);
}

fn display(part: &mut Part, text: std::fmt::Arguments<'_>) -> Range<usize> {
    // Writing to a vector cannot fail.
    part.write(|out| out.write_fmt(text).unwrap_or(()))
}
