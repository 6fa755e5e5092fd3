//! Keeps the files and certificates that rules ask for, each under its digest.
//!
//! No name that traffic supplies is ever part of a path.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minke_net::Direction;
use minke_proto::Transaction;
use sha2::{Digest, Sha256};

use crate::OutputError;

/// The bytes of one line of PEM.
const PEM_LINE: usize = 48;

#[derive(Clone, Debug)]
pub(crate) struct Store {
    pub files: Option<PathBuf>,
    pub certificates: Option<PathBuf>,
}

impl Store {
    /// As Suricata does: `FOLDER/ab/abcdef...`.
    pub fn keep_files(
        &self,
        transaction: &Transaction,
        directions: [bool; 2],
    ) -> Result<(), OutputError> {
        let Some(folder) = &self.files else { return Ok(()) };
        let mut files =
            minke_proto::stored_files(transaction).filter(|file| directions[file.0 as usize]);
        files.try_for_each(|(_, _, content, _)| {
            let name = digest(content);
            replace_file(&folder.join(&name[..2]).join(&name), content)
        })
    }

    /// Each side's chain, as `FOLDER/abcdef....pem`.
    pub fn keep_certificates(&self, transaction: &Transaction) -> Result<(), OutputError> {
        let Some((folder, field)) =
            self.certificates.as_ref().zip(minke_proto::field_named("tls.certs"))
        else {
            return Ok(());
        };
        Direction::BOTH.into_iter().try_for_each(|direction| {
            let chain: String = transaction.buffers(field.id, direction).map(pem).collect();
            let path = folder.join(digest(chain.as_bytes()) + ".pem");
            if chain.is_empty() { Ok(()) } else { replace_file(&path, chain.as_bytes()) }
        })
    }
}

fn pem(certificate: &[u8]) -> String {
    let lines: String =
        certificate.chunks(PEM_LINE).map(|line| STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}

fn digest(content: &[u8]) -> String {
    Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Writes a whole file, so that no reader and no crash finds it half written.
pub fn replace_file(path: &Path, content: &[u8]) -> Result<(), OutputError> {
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let draft = path.with_added_extension(format!("{:?}.tmp", std::thread::current().id()));
        fs::write(&draft, content)?;
        fs::rename(&draft, path)
    };
    write().map_err(|cause| OutputError::Write { path: path.to_owned(), cause })
}
