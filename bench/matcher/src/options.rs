//! The command line.

use std::path::PathBuf;

use clap::{Parser, value_parser};

use crate::engine::Contender;
use crate::sections::Section;

/// Measures minke-match beside Hyperscan and the aho-corasick crate, and fails if they disagree.
#[derive(Parser)]
pub struct Options {
    /// What to measure [default: everything]
    pub sections: Vec<Section>,

    /// A folder of pattern sets, NAME.txt, as `minke scan --contents` reads them
    #[arg(long, value_name = "DIR")]
    pub patterns: PathBuf,

    /// A folder that holds web.bin and mixed.bin, or the folders of captures web/ and mixed/
    #[arg(long, value_name = "DIR")]
    pub payloads: PathBuf,

    /// A folder of ModSecurity's phrase files, NAME.data
    #[arg(long, value_name = "DIR", default_value = "/usr/share/modsecurity-crs/rules")]
    pub phrases: PathBuf,

    /// Only these pattern sets
    #[arg(long = "set", value_name = "NAME,...", value_delimiter = ',')]
    pub sets: Vec<String>,

    /// Only these payloads
    #[arg(long, value_delimiter = ',', value_parser = crate::payload::NAMES)]
    pub payload: Vec<String>,

    /// Only these block sizes
    #[arg(long = "block", value_delimiter = ',', value_parser = ["64", "1460", "whole"])]
    pub blocks: Vec<String>,

    /// Only these engines: minke's algorithms by name, avx2 (its default, held to AVX2), hyperscan, dfa
    #[arg(long = "algorithm", value_name = "NAME,...", value_delimiter = ',')]
    pub contenders: Vec<Contender>,

    /// How much of each payload to search
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u16).range(1..=1000))]
    pub megabytes: u16,

    /// How often each engine searches each input
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    pub rounds: u16,

    /// Keep Hyperscan's compiled databases in this folder, and reuse them
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,

    /// Put the tables of a whole run between this page's markers, and the plots in a folder beside it
    #[arg(long, value_name = "PAGE")]
    #[arg(conflicts_with_all = ["sections", "sets", "payload", "blocks", "contenders"])]
    pub write: Option<PathBuf>,

    /// Run by the build section, to measure peak memory in a fresh process
    #[arg(long, hide = true)]
    pub build_huge_set: bool,
}

/// Whether a filter from the command line lets `item` through. An empty one lets everything.
pub fn allows<T: PartialEq<U>, U: ?Sized>(filter: &[T], item: &U) -> bool {
    filter.is_empty() || filter.iter().any(|allowed| allowed == item)
}
