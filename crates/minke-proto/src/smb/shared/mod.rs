//! What SMB has in common with DCERPC, NFS and Kerberos.

mod gatherer;
mod notes;
mod search;
mod transfer;

pub(crate) use gatherer::Gatherer;
pub(crate) use notes::Notes;
pub(crate) use search::Search;
pub(crate) use transfer::{Disorder, Transfer};
