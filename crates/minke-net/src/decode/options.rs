//! The list of options that IPv4 and TCP headers share.

pub const END: u8 = 0;
pub const NO_OPERATION: u8 = 1;

/// Why a list of options cannot be read further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BrokenOption {
    /// The header ends between an option's kind and its length.
    NoLength,
    /// An option is shorter than its own two bytes, or longer than the header.
    BadLength,
}

/// Each option's kind and its bytes, the kind and length among them. It stops after [`END`] or a fault.
pub fn options(mut rest: &[u8]) -> impl Iterator<Item = Result<(u8, &[u8]), BrokenOption>> {
    std::iter::from_fn(move || {
        let list = std::mem::take(&mut rest);
        let length = match *list {
            [] => return None,
            [END, ..] => return Some(Ok((END, &list[..1]))),
            [NO_OPERATION, ..] => 1,
            [_] => return Some(Err(BrokenOption::NoLength)),
            [_, length, ..] if length < 2 || usize::from(length) > list.len() => {
                return Some(Err(BrokenOption::BadLength));
            }
            [_, length, ..] => usize::from(length),
        };
        rest = &list[length..];
        Some(Ok((list[0], &list[..length])))
    })
}
