//! Whole runs, from crafted captures and rule text to alerts.

mod actions;
mod ledger;
mod packets;
mod prefilter;
mod run;
mod state;
mod streams;
mod transactions;
