//! Internal to minke: builds packets, connections and capture files.
