//! `minke top`: who is talking, on a running sensor or in a capture.

mod capture;
mod screen;
mod sensor;
mod view;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{DecimalBytes, HumanCount};
use minke_engine::By;
use minke_output::{Talker, inert};

pub use self::view::{View, worker_seconds};
use crate::arguments::Common;
use crate::console::Console;
use crate::{Failure, read_configuration};

pub const USUAL_LIMIT: usize = 10;
const HEADINGS: [&str; 4] = ["packets", "error", "bytes", "error"];

#[derive(Debug, Args)]
pub struct Top {
    /// Count a whole capture, a folder of them, or - for standard input
    #[arg(short = 'r', value_name = "CAPTURE")]
    capture: Option<PathBuf>,
    /// The sensor's control socket [default: that of the configuration]
    #[arg(long, value_name = "PATH", conflicts_with = "capture")]
    socket: Option<PathBuf>,
    /// The rules whose alerts the view of a capture shows; may be repeated
    #[arg(short = 'S', value_name = "RULES", requires = "capture")]
    rules: Vec<PathBuf>,
    /// The kind of key
    #[arg(long, value_name = "KIND", default_value = "src-ip")]
    #[arg(value_parser = kinds())]
    by: By,
    /// How many keys to list [default: 10, or as many as fit the terminal]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    limit: Option<u16>,
    /// Print the count of this one key
    #[arg(long, conflicts_with = "limit")]
    key: Option<String>,
    /// Print one array: [{"key": "10.0.0.1", "packets": N, "bytes": N, ...}, ...]
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub common: Common,
}

/// A sensor or a capture.
trait Source {
    /// What it is, and how it is doing.
    fn title(&self) -> String;

    fn view(&mut self, by: By, limit: usize) -> Result<View, Failure>;

    fn get(&mut self, by: By, key: &str) -> Result<Talker, Failure>;
}

pub fn run(top: &Top, console: Console) -> Result<ExitCode, Failure> {
    let config = read_configuration(&top.common, Vec::new())?;
    let is_watched = io::stdout().is_terminal() && !top.json && top.key.is_none();
    let mut source: Box<dyn Source> = match &top.capture {
        Some(path) => Box::new(capture::Counting::start(path, top, config, is_watched, console)?),
        None => Box::new(sensor::Client::connect(
            top.socket.as_ref().unwrap_or(&config.sensor.control_socket),
        )?),
    };
    let limit = top.limit.map(usize::from);
    if is_watched {
        return screen::watch(&mut *source, top.by, limit, console.colour)
            .map(|()| ExitCode::SUCCESS);
    }
    let talkers = match &top.key {
        Some(key) => vec![source.get(top.by, key)?],
        None => source.view(top.by, limit.unwrap_or(USUAL_LIMIT))?.ranking.top,
    };
    crate::print(
        if top.json {
            serde_json::to_string(&talkers)? + "\n"
        } else {
            table(top.by.name(), &talkers)
        }
        .as_bytes(),
    )
}

pub fn table(kind: &str, talkers: &[Talker]) -> String {
    line(HEADINGS.map(String::from), kind)
        + &String::from_iter(talkers.iter().map(|talker| line(cells(talker), &talker.key)))
}

/// Numbers to the right, and then a name.
pub fn line<const N: usize>(cells: [String; N], name: &str) -> String {
    String::from_iter(cells.map(|cell| format!("{cell:>13} "))) + " " + &inert(name) + "\n"
}

pub fn kinds() -> impl TypedValueParser<Value = By> {
    PossibleValuesParser::new(By::NAMED.map(|(name, _)| name)).try_map(|name| name.parse())
}

/// What stands under [`HEADINGS`]. A count is never too low, so its error goes only one way.
fn cells(talker: &Talker) -> [String; 4] {
    let error =
        |amount: u64, text: String| if amount == 0 { "exact".into() } else { format!("-{text}") };
    [
        HumanCount(talker.packets).to_string(),
        error(talker.packets_error, HumanCount(talker.packets_error).to_string()),
        DecimalBytes(talker.bytes).to_string(),
        error(talker.bytes_error, DecimalBytes(talker.bytes_error).to_string()),
    ]
}
