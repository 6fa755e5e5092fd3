//! Internal to minke: the worker loop and its counters.
