//! dnp3
