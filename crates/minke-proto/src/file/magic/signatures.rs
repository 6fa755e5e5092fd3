//! The types that fixed bytes give away.

use super::{Front, details, executable};

/// Appends what a header adds to its type's name, and stops where the bytes run out.
type Details = fn(Front<'_>, &mut Vec<u8>) -> Option<()>;

pub(super) struct Signature {
    offset: usize,
    bytes: &'static [u8],
    pub name: &'static str,
    pub details: Details,
}

pub(super) fn find(file: Front<'_>) -> Option<&'static Signature> {
    SIGNATURES.iter().find(|signature| file.has(signature.offset, signature.bytes))
}

const fn starts(bytes: &'static [u8], name: &'static str) -> Signature {
    Signature { offset: 0, bytes, name, details: |_, _| None }
}

/// A family of types, whose header must be read to name one.
const fn family(bytes: &'static [u8], details: Details) -> Signature {
    starts(bytes, "").with(details)
}

impl Signature {
    const fn at(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    const fn with(self, details: Details) -> Self {
        Self { details, ..self }
    }
}

/// The first that fits wins. A tar archive starts with a member's name, which may look like anything.
static SIGNATURES: &[Signature] = &[
    starts(b"ustar\0", "POSIX tar archive").at(257),
    starts(b"ustar  \0", "POSIX tar archive (GNU)").at(257),
    // Images and media
    starts(b"\xff\xd8\xff", "JPEG image data").with(details::jpeg),
    starts(b"\x89PNG\r\n\x1a\n", "PNG image data").with(details::png),
    starts(b"GIF89a", "GIF image data, version 89a").with(details::gif),
    starts(b"GIF87a", "GIF image data, version 87a").with(details::gif),
    starts(b"RIFF", "RIFF (little-endian) data").with(details::riff),
    starts(b"II*\0", "TIFF image data, little-endian"),
    starts(b"MM\0*", "TIFF image data, big-endian"),
    starts(b"ftyp", "ISO Media").at(4),
    starts(b"OggS", "Ogg data"),
    starts(b"ID3\x03", "Audio file with ID3 version 2.3.0"),
    starts(b"ID3\x04", "Audio file with ID3 version 2.4.0"),
    starts(b"FLV\x01", "Macromedia Flash Video"),
    starts(b"wOFF", "Web Open Font Format"),
    starts(b"wOF2", "Web Open Font Format (Version 2)"),
    // Programs
    family(b"MZ", executable::windows),
    starts(b"\x7fELF", "ELF").with(executable::elf),
    starts(b"\xce\xfa\xed\xfe", "Mach-O").with(executable::mach_o),
    starts(b"\xcf\xfa\xed\xfe", "Mach-O 64-bit").with(executable::mach_o),
    starts(b"\xfe\xed\xfa\xce", "Mach-O").with(executable::mach_o),
    starts(b"\xfe\xed\xfa\xcf", "Mach-O 64-bit").with(executable::mach_o),
    family(b"\xca\xfe\xba\xbe", executable::class_or_universal),
    starts(b"\xac\xed\0\x05", "Java serialization data, version 5"),
    starts(b"dex\n0", "Dalvik dex file"),
    starts(b"\0asm", "WebAssembly (wasm) binary module"),
    starts(b"FWS", "Macromedia Flash data").with(details::flash),
    starts(b"CWS", "Macromedia Flash data (compressed)").with(details::flash),
    starts(b"ZWS", "Macromedia Flash data (lzma compressed)").with(details::flash),
    starts(b"L\0\0\0\x01\x14\x02\0", "MS Windows shortcut"),
    starts(b"Cr24", "Google Chrome extension"),
    // Documents
    starts(b"%PDF-", "PDF document").with(details::pdf),
    starts(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Composite Document File V2 Document"),
    starts(b"{\\rtf1", "Rich Text Format data, version 1"),
    starts(b"{\\rtf", "Rich Text Format data"),
    starts(b"%!", "PostScript document text"),
    starts(b"ITSF\x03\0\0\0", "MS Windows HtmlHelp Data"),
    // Archives
    family(b"PK\x03\x04", details::zip),
    starts(b"PK\x05\x06", "Zip archive data (empty)"),
    starts(b"\x1f\x8b", "gzip compressed data"),
    starts(b"BZh", "bzip2 compressed data"),
    starts(b"\xfd7zXZ\0", "XZ compressed data"),
    starts(b"\x28\xb5\x2f\xfd", "Zstandard compressed data (v0.8+)"),
    starts(b"Rar!\x1a\x07\x01\0", "RAR archive data, v5"),
    starts(b"Rar!\x1a\x07\0", "RAR archive data"),
    starts(b"7z\xbc\xaf\x27\x1c", "7-zip archive data").with(details::seven_zip),
    starts(b"MSCF\0\0\0\0", "Microsoft Cabinet archive data"),
    starts(b"**ACE**", "ACE archive data").at(7),
    starts(b"!<arch>\ndebian", "Debian binary package"),
    starts(b"!<arch>\n", "current ar archive"),
    starts(b"\xed\xab\xee\xdb", "RPM"),
    // Data worth stealing
    starts(b"SQLite format 3\0", "SQLite 3.x database"),
    starts(b"regf", "MS Windows registry file, NT/2000 or above"),
    starts(b"MDMP\x93\xa7", "Mini DuMP crash report"),
    starts(b"\xd4\xc3\xb2\xa1", "pcap capture file, microsecond ts (little-endian)"),
    starts(b"-----BEGIN CERTIFICATE-----", "PEM certificate"),
    starts(b"-----BEGIN RSA PRIVATE", "PEM RSA private key"),
    starts(b"-----BEGIN OPENSSH PRIVATE", "OpenSSH private key"),
    // Weak or distant signs
    starts(b"\x01CD001", "ISO 9660 CD-ROM filesystem data").at(0x8000),
    family(b"BM", details::bitmap),
    starts(b"\0\0\x01\0", "MS Windows icon resource"),
];
