//! The descriptions of programs.

use std::io::Write;

use super::{Front, push};

/// A portable executable, or else the MS-DOS program that each of them starts with.
pub(super) fn windows(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    const IS_LIBRARY: u16 = 0x2000;
    const IS_STRIPPED: u16 = 0x0200;
    let header = file.at(0x3c).u32_le().map(|offset| Front(file.at(offset as usize).0));
    let Some(header) = header.filter(|header| header.has(0, b"PE\0\0")) else {
        return write!(out, "MS-DOS executable").ok();
    };
    let is_wide = header.has(24, b"\x0b\x02");
    push(out, if is_wide { "PE32+ executable" } else { "PE32 executable" });
    let flags = header.at(22).u16_le()?;
    if flags & IS_LIBRARY != 0 {
        push(out, " (DLL)");
    }
    let subsystem = match header.at(92).u16_le()? {
        1 => " (native)",
        2 => " (GUI)",
        3 => " (console)",
        10 => " (EFI application)",
        _ => "",
    };
    let machine = match header.at(4).u16_le()? {
        0x014c => "Intel 80386",
        0x01c0 => "ARM",
        0x01c4 => "ARMv7 Thumb",
        0x0200 => "Intel Itanium",
        0x8664 => "x86-64",
        0xaa64 => "Aarch64",
        _ => "Unknown processor type",
    };
    write!(out, "{subsystem} {machine}").ok()?;
    if flags & IS_STRIPPED != 0 {
        push(out, " (stripped to external PDB)");
    }
    let runtime_header = header.at(if is_wide { 248 } else { 232 }).u32_le();
    if runtime_header.is_some_and(|address| address != 0) {
        push(out, " Mono/.Net assembly");
    }
    write!(out, ", for MS Windows, {} sections", header.at(6).u16_le()?).ok()
}

pub(super) fn elf(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    let [class, order, version, system] = file.at(4).array()?;
    let is_big_endian = order == 2;
    let half = |at| if is_big_endian { file.at(at).u16() } else { file.at(at).u16_le() };
    push(out, if class == 2 { " 64-bit" } else { " 32-bit" });
    push(out, if is_big_endian { " MSB" } else { " LSB" });
    let kind = match half(16)? {
        1 => "relocatable",
        2 => "executable",
        3 => "shared object",
        4 => "core file",
        _ => "no file type",
    };
    let machine = match half(18)? {
        2 => "SPARC",
        3 => "Intel 80386",
        4 => "Motorola m68k",
        8 => "MIPS",
        20 => "PowerPC or cisco 4500",
        21 => "64-bit PowerPC or cisco 7500",
        40 => "ARM",
        42 => "Renesas SH",
        62 => "x86-64",
        183 => "ARM aarch64",
        243 => "UCB RISC-V",
        _ => "*unknown arch*",
    };
    let system = match system {
        0 => " (SYSV)",
        3 => " (GNU/Linux)",
        9 => " (FreeBSD)",
        _ => "",
    };
    write!(out, " {kind}, {machine}, version {version}{system}").ok()
}

pub(super) fn mach_o(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    let word = |at| if file.has(0, b"\xfe") { file.at(at).u32() } else { file.at(at).u32_le() };
    let machine = match word(4)? {
        7 => " i386",
        12 => " arm",
        18 => " ppc",
        0x0100_0007 => " x86_64",
        0x0100_000c => " arm64",
        _ => "",
    };
    let kind = match word(12)? {
        1 => " object",
        2 => " executable",
        6 => " dynamically linked shared library",
        8 => " bundle",
        _ => "",
    };
    write!(out, "{machine}{kind}").ok()
}

/// Two formats share a signature. Java's versions start at 45, above any count of architectures.
pub(super) fn class_or_universal(file: Front<'_>, out: &mut Vec<u8>) -> Option<()> {
    match file.at(4).u32() {
        None => write!(out, "data"),
        Some(count @ ..45) => write!(out, "Mach-O universal binary with {count} architectures"),
        Some(word) => {
            write!(out, "compiled Java class data, version {}.{}", word & 0xffff, word >> 16)
        }
    }
    .ok()
}
