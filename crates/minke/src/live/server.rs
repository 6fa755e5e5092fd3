//! A thread for each client of a socket, up to a limit.

use std::io;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

const MOST_CLIENTS: usize = 32;
/// Accepting fails while the process has no descriptor to spare.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// Serves until the process ends. A client past the limit is closed, and a failure ends only its own talk.
pub fn start<Client: Send + 'static>(
    name: &'static str,
    accept: impl Fn() -> io::Result<Client> + Send + 'static,
    talk: impl Fn(Client) -> io::Result<()> + Send + Sync + 'static,
) -> io::Result<()> {
    let (talk, named) = (Arc::new(talk), move || thread::Builder::new().name(name.into()));
    let listen = move || {
        loop {
            match accept() {
                Ok(client) if Arc::strong_count(&talk) <= MOST_CLIENTS => {
                    let talk = Arc::clone(&talk);
                    let _ = named().spawn(move || talk(client));
                }
                Ok(_) => {}
                Err(_) => thread::sleep(PAUSE_AFTER_FAILURE),
            }
        }
    };
    named().spawn(listen).map(drop)
}
