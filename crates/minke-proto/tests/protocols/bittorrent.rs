//! bittorrent
