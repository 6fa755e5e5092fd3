//! enip
