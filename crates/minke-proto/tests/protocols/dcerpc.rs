//! dcerpc
