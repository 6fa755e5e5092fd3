//! Gives up what a sensor no longer needs once its sockets are open.

use std::ffi::CString;

use rustix::process::{Gid, Uid, geteuid};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

/// Who a sensor becomes. `None` is no change.
pub struct Identity {
    pub user: Option<u32>,
    pub group: Option<u32>,
}

impl Identity {
    /// Each is a name or a number. Call it before any thread starts.
    pub fn named(user: Option<&str>, group: Option<&str>) -> Result<Self, String> {
        let user = user
            .map(|name| find_user(name).ok_or_else(|| format!("there is no user `{name}`")))
            .transpose()?;
        let group = group
            .map(|name| find_group(name).ok_or_else(|| format!("there is no group `{name}`")))
            .transpose()?;
        Ok(Self { user: user.map(|(user, _)| user), group: group.or(user.map(|(_, group)| group)) })
    }

    /// Changes the calling thread, and so those that it starts. Verdicts on a queue need CAP_NET_ADMIN,
    /// and root keeps its way into other users' files.
    pub fn assume(&self, gives_verdicts: bool) -> Result<(), String> {
        let change = || {
            thread::set_keep_capabilities(true)?;
            if let Some(group) = self.group.map(Gid::from_raw) {
                thread::set_thread_groups(&[group])?;
                thread::set_thread_res_gid(group, group, group)?;
            }
            if let Some(user) = self.user.map(Uid::from_raw) {
                thread::set_thread_res_uid(user, user, user)?;
            }
            let mut kept = CapabilitySet::empty();
            kept.set(CapabilitySet::NET_ADMIN, gives_verdicts);
            kept.set(CapabilitySet::DAC_OVERRIDE, geteuid().is_root());
            kept &= thread::capabilities(None)?.permitted;
            thread::set_capabilities(
                None,
                CapabilitySets {
                    effective: kept,
                    permitted: kept,
                    inheritable: CapabilitySet::empty(),
                },
            )?;
            thread::set_no_new_privs(true)
        };
        change().map_err(|error| {
            format!("cannot give up privileges: {error}; only root can become another user")
        })
    }
}

/// A user's id, and that of its group.
fn find_user(name: &str) -> Option<(u32, u32)> {
    let (text, number) = (CString::new(name).ok()?, id_in(name));
    // SAFETY: no other thread runs that could overwrite the entry before it is copied.
    let entry = unsafe {
        number.map_or_else(|| libc::getpwnam(text.as_ptr()), |id| libc::getpwuid(id)).as_ref()
    };
    entry.map(|entry| (entry.pw_uid, entry.pw_gid)).or(number.zip(number))
}

fn find_group(name: &str) -> Option<u32> {
    let text = CString::new(name).ok()?;
    // SAFETY: no other thread runs that could overwrite the entry before it is copied.
    id_in(name)
        .or_else(|| unsafe { libc::getgrnam(text.as_ptr()).as_ref() }.map(|entry| entry.gr_gid))
}

/// To the kernel, the largest number means no change.
fn id_in(name: &str) -> Option<u32> {
    name.parse().ok().filter(|&id| id != u32::MAX)
}
