//! rfb
