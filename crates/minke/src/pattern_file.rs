//! The flags that name a file of patterns.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use minke_gpu::Literal;
use minke_match::Pattern;

use crate::Failure;
use crate::console::{Console, counted};
use crate::pattern_list::{Format, ListError, PatternList};

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("pattern_file").required(true).args(["contents", "literals", "phrases"]))]
pub struct PatternFile {
    /// Patterns as rules write them, one a line: "GET |2f|admin" nocase
    #[arg(long, value_name = "FILE")]
    contents: Option<PathBuf>,
    /// Patterns as plain text, one a line
    #[arg(long, value_name = "FILE")]
    literals: Option<PathBuf>,
    /// Caseless phrases, as ModSecurity's @pmFromFile reads them
    #[arg(long, value_name = "FILE")]
    phrases: Option<PathBuf>,
    /// Match the ASCII letters of every pattern in either case
    #[arg(short = 'i', long)]
    ignore_case: bool,
}

impl PatternFile {
    /// Reads the file, which must hold a pattern.
    pub fn load(&self, console: Console) -> Result<PatternList, Failure> {
        let path = self.contents.as_ref().or(self.literals.as_ref()).or(self.phrases.as_ref());
        let path = path.expect("the command line requires one of them");
        let file = File::open(path).map_err(ListError::Read);
        let list = file.and_then(|file| PatternList::read(BufReader::new(file), self.format()));
        let path = path.display();
        match list {
            Ok(list) if list.iter().len() > 0 => {
                if self.format() == Format::Literals {
                    warn_of_trailing_space(&list, path, console);
                }
                Ok(list)
            }
            Ok(_) => Err(format!("{path} holds no patterns").into()),
            Err(ListError::Read(error)) => Err(format!("cannot read {path}: {error}").into()),
            Err(error) => Err(format!("{path}, {error}").into()),
        }
    }

    pub fn format(&self) -> Format {
        match (&self.contents, &self.literals) {
            (Some(_), _) => Format::Contents,
            (_, Some(_)) => Format::Literals,
            _ => Format::Phrases,
        }
    }

    /// The patterns of `list` as a device takes them.
    pub fn literals<'a>(&self, list: &'a PatternList) -> Vec<Literal<'a>> {
        list.iter()
            .map(|listed| Literal {
                bytes: listed.bytes,
                caseless: listed.caseless || self.ignore_case,
            })
            .collect()
    }

    /// The patterns of `list` as a matcher takes them, with `-i` applied.
    pub fn patterns<'a>(
        &self,
        list: &'a PatternList,
    ) -> impl ExactSizeIterator<Item = Pattern<'a>> + Clone + use<'a> {
        let ignore_case = self.ignore_case;
        list.iter()
            .map(move |listed| Pattern::new(listed.bytes).caseless(listed.caseless || ignore_case))
    }
}

/// `GET ` may be meant, but an editor's stray space would hide occurrences without a sign.
fn warn_of_trailing_space(list: &PatternList, path: impl Display, console: Console) {
    let mut spaced = list.iter().filter(|listed| matches!(listed.bytes, [.., b' ' | b'\t']));
    if let Some(first) = spaced.next() {
        console.warning(format_args!(
            "{path}, line {}: the space or tab at the end is part of the pattern ({} in all)",
            first.line,
            counted(1 + spaced.count() as u64, "such line")
        ));
    }
}
