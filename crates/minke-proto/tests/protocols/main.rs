//! The parsers, driven as the engine drives them.

mod dns;
mod framework;
mod harness;
mod http;
mod http_bodies;
mod segmentation;
mod tls;
