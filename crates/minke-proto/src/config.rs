use minke_rules::ProtocolSet;

/// The settings of all parsers. The defaults are those that Suricata ships.
#[derive(Clone, Debug)]
pub struct ProtoConfig {
    /// The protocols that are recognised.
    pub enabled: ProtocolSet,
    /// How much of an HTTP request's decoded body is inspected. With 0, as much as memory allows.
    pub request_body_limit: usize,
    /// How much of an HTTP response's decoded body is inspected. With 0, as much as memory allows.
    pub response_body_limit: usize,
    /// How much is inspected of a file that another protocol than HTTP carries.
    pub file_limit: usize,
    /// The most that is kept of one HTTP head, or of one message's trailers.
    pub head_limit: usize,
    /// How many transactions of a flow may await their replies, in place of each protocol's own number.
    pub transaction_limit: Option<usize>,
    /// How many content codings are undone on one body. With 0, as many as minke can: eight.
    pub decompress_layer_limit: usize,
    /// Whether a URI's path is percent-decoded twice.
    pub double_decode_path: bool,
    /// Whether a URI's query is percent-decoded twice.
    pub double_decode_query: bool,
    /// The bytes that all parsers may hold between packets. Past it, a body is inspected
    /// as far as it has come, and any other unfinished message is treated as a gap.
    pub memory_limit: usize,
}

impl Default for ProtoConfig {
    fn default() -> Self {
        Self {
            enabled: ProtocolSet::ALL,
            file_limit: 1 << 20,
            head_limit: 256 << 10,
            transaction_limit: None,
            request_body_limit: 100 * 1024,
            response_body_limit: 100 * 1024,
            decompress_layer_limit: 2,
            double_decode_path: false,
            double_decode_query: false,
            memory_limit: 1 << 30,
        }
    }
}
