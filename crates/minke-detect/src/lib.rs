//! Internal to minke: rules to an immutable database, and traffic to matches.
