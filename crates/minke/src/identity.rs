//! What minke says about itself: its version, its build, its configuration and its manual.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use clap_complete::Shell;
use minke_match::InstructionSet;
use minke_output::inert;
use minke_rules::SURICATA_VERSION;

use crate::Failure;
use crate::arguments::{Arguments, Document};
use crate::config::Configuration;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SURICATAS_CONFIGURATION: &str = "/etc/suricata/suricata.yaml";

/// Whether minke was started through a link named `suricata`, by a tool that expects that.
pub fn is_suricata() -> bool {
    std::env::args_os().next().is_some_and(|program| Path::new(&program).ends_with("suricata"))
}

/// The command line, with Suricata's version and default configuration under that name.
pub fn parse_arguments() -> Arguments {
    let mut command = Arguments::command();
    if is_suricata() {
        command = command.display_name("This is Suricata version").version(version());
    }
    let mut arguments =
        Arguments::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit());
    if is_suricata() && Path::new(SURICATAS_CONFIGURATION).exists() {
        arguments.common.configuration.get_or_insert(SURICATAS_CONFIGURATION.into());
    }
    arguments
}

/// `suricata-update` asks for the rules of the first number that it finds in this.
pub fn version() -> String {
    if is_suricata() {
        format!("{SURICATA_VERSION} RELEASE, emulated by minke {VERSION}")
    } else {
        VERSION.into()
    }
}

/// `--build-info`. Without `HAVE_NSS`, `suricata-update` would disable every rule on JA3.
pub fn build_info() -> Result<ExitCode, Failure> {
    let name = if is_suricata() { "Suricata" } else { "minke" };
    let text = format!(
        "This is {name} version {}
Features: AF_PACKET AF_XDP NFQ HAVE_PACKET_FANOUT PCRE_JIT HAVE_NSS HAVE_JA3 HAVE_JA4 MAGIC RUST{}
Instruction set: {}
  --prefix         /usr
  --sysconfdir     /etc
  --localstatedir  /var
  --datarootdir    /usr/share
",
        version(),
        if minke_kafka::IS_BUILT_IN { " KAFKA" } else { "" },
        InstructionSet::detect()
    );
    crate::print(text.as_bytes())
}

/// `--dump-config`.
pub fn dump(config: &Configuration) -> Result<ExitCode, Failure> {
    let line = |(key, value): &(String, Option<String>)| {
        format!("{} = {}\n", inert(key), inert(value.as_deref().unwrap_or("(null)")))
    };
    crate::print(config.values.iter().map(line).collect::<String>().as_bytes())
}

/// `--print`.
pub fn document(document: Document) -> Result<ExitCode, Failure> {
    let (mut command, mut text) = (Arguments::command(), Vec::new());
    let mut complete =
        |shell: Shell| clap_complete::generate(shell, &mut command, "minke", &mut text);
    match document {
        Document::Man => write_man_page(&mut text)?,
        Document::Bash => complete(Shell::Bash),
        Document::Fish => complete(Shell::Fish),
        Document::Zsh => complete(Shell::Zsh),
    }
    crate::print(&text)
}

fn write_man_page(out: &mut Vec<u8>) -> io::Result<()> {
    let page = clap_mangen::Man::new(Arguments::command()).section("8");
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    writeln!(out, ".SH COMMANDS\nEach explains its options with \\fB\\-\\-help\\fR.")?;
    for command in Arguments::command().get_subcommands() {
        writeln!(
            out,
            ".TP\n.B minke {}\n{}",
            command.get_name(),
            command.get_about().unwrap_or_default()
        )?;
    }
    out.write_all(include_bytes!("../manual.roff"))
}
