//! A certificate chain, and what its first certificate says.

use std::io::Write;
use std::net::IpAddr;
use std::ops::Range;

use minke_net::Direction::ToClient;
use sha1::{Digest, Sha1};
use x509_parser::certificate::{X509Certificate, X509CertificateParser};
use x509_parser::error::X509Error;
use x509_parser::nom::{self, Parser};
use x509_parser::oid_registry::OID_X509_EXT_SUBJECT_ALT_NAME;
use x509_parser::time::ASN1Time;
use x509_parser::x509::X509Name;

use super::fields::{self, Event};
use super::record::Note;
use crate::reader::Reader;
use crate::text::{LOWER_HEX, UPPER_HEX, push_hex};
use crate::{Context, Part, ids};

const SEQUENCE: u8 = 0x30;

/// Fills `part` from a `Certificate` message, and fails if its lengths do not add up.
pub(super) fn read_chain(context: &Context, part: &mut Part, message: &[u8]) -> Result<(), Event> {
    let mut reader = Reader(message.get(3..).ok_or(Event::CertificateInvalidLength)?);
    let mut outcome = match Reader(message).counted::<3>() {
        Some(_) => Ok(()),
        None => Err(Event::CertificateInvalidLength),
    };
    let mut count = 0;
    while !reader.is_empty() {
        let Some(certificate) = reader.counted::<3>() else {
            outcome = outcome.and(Err(Event::InvalidCertificate));
            break;
        };
        if count == 0 {
            add_first(context, part, certificate);
        } else if context.wants(fields::CERTIFICATES) {
            part.set_bytes(fields::CERTIFICATES, certificate);
        }
        count += 1;
    }
    if count > 0 {
        part.set_number(fields::CHAIN_LENGTH, count);
    }
    outcome
}

fn add_first(context: &Context, part: &mut Part, der: &[u8]) {
    let range = part.append(der);
    part.set(fields::CERTIFICATES, range.clone());
    let certificate = match parse(der) {
        Ok(certificate) => certificate,
        Err(event) => return part.raise(event),
    };
    part.note_text(Note::Certificate as u8, range);
    let validity = certificate.validity();
    let (first, last) = (validity.not_before.timestamp(), validity.not_after.timestamp());
    for (is_faulty, event) in [
        (hides_its_end(certificate.subject()), Event::CertificateInvalidSubject),
        (hides_its_end(certificate.issuer()), Event::CertificateInvalidIssuer),
        (first > last, Event::CertificateInvalidValidity),
    ] {
        if is_faulty {
            part.raise(event);
        }
    }
    if part.direction == ToClient {
        part.set_number(fields::NOT_BEFORE, first.cast_unsigned());
        part.set_number(fields::NOT_AFTER, last.cast_unsigned());
        part.set_number(
            fields::VALID,
            (first..=last).contains(&context.now().cast_signed()).into(),
        );
        if context.wants(fields::ALTERNATIVE_NAME) {
            set_alternative_names(part, &certificate);
        }
    }
    let described = [fields::SUBJECT, fields::ISSUER, fields::SERIAL, fields::FINGERPRINT];
    if context.logs(ids::TLS) || described.into_iter().any(|field| context.wants(field)) {
        describe(part, &certificate, der);
    }
}

pub(super) fn parse(der: &[u8]) -> Result<X509Certificate<'_>, Event> {
    let error = match X509CertificateParser::new().with_deep_parse_extensions(false).parse(der) {
        Ok((_, certificate)) => return Ok(certificate),
        Err(nom::Err::Error(error) | nom::Err::Failure(error)) if der.starts_with(&[SEQUENCE]) => {
            error
        }
        Err(_) => return Err(Event::InvalidCertificate),
    };
    Err(match error {
        X509Error::InvalidVersion => Event::CertificateInvalidVersion,
        X509Error::InvalidSerial => Event::CertificateInvalidSerial,
        X509Error::InvalidAlgorithmIdentifier => Event::CertificateInvalidAlgorithm,
        X509Error::InvalidX509Name => Event::CertificateInvalidName,
        X509Error::InvalidDate => Event::CertificateInvalidDate,
        X509Error::InvalidExtensions => Event::CertificateInvalidExtensions,
        X509Error::Der(_) => Event::CertificateInvalidDer,
        _ => Event::InvalidCertificate,
    })
}

/// A NUL makes programs in C take a name for a shorter one.
fn hides_its_end(name: &X509Name<'_>) -> bool {
    name.iter_attributes().any(|attribute| attribute.as_str().is_ok_and(|text| text.contains('\0')))
}

/// RFC 5280, section 4.2.1.6.
fn set_alternative_names(part: &mut Part, certificate: &X509Certificate<'_>) {
    const MAILBOX: u8 = 0x81;
    const HOST: u8 = 0x82;
    const URI: u8 = 0x86;
    const ADDRESS: u8 = 0x87;
    let extension =
        certificate.iter_extensions().find(|it| it.oid == OID_X509_EXT_SUBJECT_ALT_NAME);
    let list = extension.and_then(|extension| Reader(extension.value).expect(SEQUENCE));
    let mut list = Reader(list.unwrap_or_default());
    while let Some((kind, name)) = list.element() {
        let address = <[u8; 4]>::try_from(name).map(IpAddr::from);
        let range = match (kind, address.or(<[u8; 16]>::try_from(name).map(IpAddr::from))) {
            (MAILBOX | HOST | URI, _) => part.append(name),
            (ADDRESS, Ok(address)) => display(part, format_args!("{address}")),
            _ => continue,
        };
        part.set(fields::ALTERNATIVE_NAME, range);
    }
}

/// Sets and notes the texts that describe a certificate.
pub(super) fn describe(part: &mut Part, certificate: &X509Certificate<'_>, der: &[u8]) {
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
