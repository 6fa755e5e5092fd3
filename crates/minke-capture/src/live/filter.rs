//! tcpdump's filter expressions, by libpcap, which is opened only if there is one.
//!
//! They run here and not in the kernel, so they see VLAN tags that it had stripped, mean the same for
//! every capture method, and do not keep a bridge from forwarding what they leave out.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use libloading::Library;

use super::LiveError;
use crate::LinkType;

const LIBRARY_NAMES: [&str; 2] = ["libpcap.so.1", "libpcap.so.0.8"];
/// libpcap's own number for raw IP, which differs from that in files.
const DLT_RAW: c_int = 12;

type Run = unsafe extern "C" fn(*const libc::sock_filter, *const u8, u32, u32) -> u32;

#[repr(C)]
struct Program {
    length: u32,
    instructions: *mut libc::sock_filter,
}

pub(super) struct Filter {
    instructions: Vec<libc::sock_filter>,
    run: Run,
    _library: Library,
}

impl Filter {
    pub(super) fn compile(expression: &str, link: LinkType) -> Result<Self, LiveError> {
        let failure =
            |reason: String| LiveError::Filter { expression: expression.to_owned(), reason };
        let text = CString::new(expression).map_err(|_| failure("it holds a zero byte".into()))?;
        // SAFETY: libpcap runs nothing that is unsound when it is loaded.
        let library = LIBRARY_NAMES.iter().find_map(|&name| unsafe { Library::new(name) }.ok());
        let library = library.ok_or_else(|| failure("filters need libpcap; install it".into()))?;
        let kind = if link == LinkType::RAW { DLT_RAW } else { link.0.into() };
        match compile_with(&library, &text, kind) {
            Ok(Ok((instructions, run))) => Ok(Self { instructions, run, _library: library }),
            Ok(Err(reason)) => Err(failure(reason)),
            Err(error) => Err(failure(error.to_string())),
        }
    }

    pub(super) fn accepts(&self, frame: &[u8], wire_length: u32) -> bool {
        // SAFETY: libpcap made the program, and reads only the frame's length of bytes.
        unsafe {
            (self.run)(self.instructions.as_ptr(), frame.as_ptr(), wire_length, frame.len() as u32)
                != 0
        }
    }
}

type Compiled = Result<(Vec<libc::sock_filter>, Run), String>;

fn compile_with(
    library: &Library,
    text: &CStr,
    link: c_int,
) -> Result<Compiled, libloading::Error> {
    type Handle = *mut c_void;
    // SAFETY: the types are those of `pcap.h`, and each pointer is used only until it is freed.
    unsafe {
        let open = library.get::<unsafe extern "C" fn(c_int, c_int) -> Handle>("pcap_open_dead")?;
        let compile = library.get::<unsafe extern "C" fn(
            Handle,
            *mut Program,
            *const c_char,
            c_int,
            u32,
        ) -> c_int>("pcap_compile")?;
        let explain =
            library.get::<unsafe extern "C" fn(Handle) -> *const c_char>("pcap_geterr")?;
        let free = library.get::<unsafe extern "C" fn(*mut Program)>("pcap_freecode")?;
        let close = library.get::<unsafe extern "C" fn(Handle)>("pcap_close")?;
        let run = *library.get::<Run>("bpf_filter")?;

        let handle = open(link, 1 << 18);
        if handle.is_null() {
            return Ok(Err("libpcap has no memory".into()));
        }
        let mut program = Program { length: 0, instructions: std::ptr::null_mut() };
        let compiled = if compile(handle, &raw mut program, text.as_ptr(), 1, u32::MAX) == 0 {
            let instructions =
                std::slice::from_raw_parts(program.instructions, program.length as usize).to_vec();
            free(&raw mut program);
            Ok((instructions, run))
        } else {
            Err(CStr::from_ptr(explain(handle)).to_string_lossy().into_owned())
        };
        close(handle);
        Ok(compiled)
    }
}
