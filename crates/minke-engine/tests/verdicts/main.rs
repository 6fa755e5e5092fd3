//! Whole runs, from crafted captures and rule text to alerts.

mod actions;
mod events;
mod guard;
mod ledger;
mod packets;
mod prefilter;
mod run;
mod snort3;
mod state;
mod streams;
mod structure;
mod threads;
mod transactions;
mod transforms;
