//! Internal to minke: events to EVE, fast.log and the terminal.
