//! Many literals, one pass.
