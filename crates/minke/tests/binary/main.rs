//! The `minke` binary, run as its users run it.

mod bad_input;
mod built_in_rules;
mod check;
mod dialects;
mod explain;
mod fleet;
mod generate;
mod inspect;
mod limits;
mod lists;
mod model;
mod profile;
mod redelivery;
mod report;
mod saved_files;
mod scan;
mod sensor;
#[path = "../../../../examples/story.rs"]
mod story;
mod talkers;
mod workspace;
