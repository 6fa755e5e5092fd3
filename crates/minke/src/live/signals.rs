//! Signals are blocked in every thread, and the main thread waits for them. So no handler ever runs.

use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    Terminate,
    Reload,
    ReopenLogs,
}

const MEANINGS: [(i32, Signal); 4] = [
    (libc::SIGTERM, Signal::Terminate),
    (libc::SIGINT, Signal::Terminate),
    (libc::SIGUSR2, Signal::Reload),
    (libc::SIGHUP, Signal::ReopenLogs),
];

pub struct Signals(libc::sigset_t);

impl Signals {
    /// Call it before any thread starts. A signal that comes during start-up waits until that is over.
    pub fn hold() -> Self {
        let mut set = MaybeUninit::uninit();
        // SAFETY: `sigemptyset` initialises the set, and ignoring a signal installs no code.
        unsafe {
            libc::sigemptyset(set.as_mut_ptr());
            MEANINGS.iter().for_each(|&(number, _)| _ = libc::sigaddset(set.as_mut_ptr(), number));
            libc::pthread_sigmask(libc::SIG_BLOCK, set.as_ptr(), null_mut());
            // A log that reaches `ulimit -f` is then like one on a full disk.
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            Self(set.assume_init())
        }
    }

    pub fn wait(&self, patience: Duration) -> Option<Signal> {
        let patience = libc::timespec {
            tv_sec: patience.as_secs() as _,
            tv_nsec: patience.subsec_nanos().into(),
        };
        // SAFETY: both pointers are to live values, which are only read.
        let received = unsafe { libc::sigtimedwait(&self.0, null_mut(), &patience) };
        MEANINGS.iter().find(|&&(number, _)| number == received).map(|&(_, meaning)| meaning)
    }
}

/// Gives the main thread an order, as an operator would.
pub fn raise(signal: Signal) {
    if let Some(&(number, _)) = MEANINGS.iter().find(|&&(_, meaning)| meaning == signal) {
        // SAFETY: the signal is blocked in every thread, so it only becomes pending.
        unsafe { libc::kill(libc::getpid(), number) };
    }
}
