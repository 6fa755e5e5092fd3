//! An HTTP message, its bytes, and the buffers that an engine finds in it.

use super::uri;

/// The buffers that hold one header's value, and that header. A response's cookie has its own.
pub(super) const SINGLE_HEADERS: [(&str, &str); 13] = [
    ("http.host", "Host"),
    ("http.host.raw", "Host"),
    ("http.user_agent", "User-Agent"),
    ("http.accept", "Accept"),
    ("http.accept_enc", "Accept-Encoding"),
    ("http.accept_lang", "Accept-Language"),
    ("http.referer", "Referer"),
    ("http.cookie", "Cookie"),
    ("http.connection", "Connection"),
    ("http.content_type", "Content-Type"),
    ("http.content_len", "Content-Length"),
    ("http.location", "Location"),
    ("http.server", "Server"),
];
pub(super) const BODIES: [&str; 3] = ["http.request_body", "http.response_body", "file.data"];

#[derive(Clone, Debug)]
pub(super) struct Header {
    pub(super) name: Vec<u8>,
    pub(super) value: Vec<u8>,
}

impl Header {
    pub(super) fn new(name: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), value: value.into() }
    }

    pub(super) fn is(&self, name: impl AsRef<[u8]>) -> bool {
        self.name.eq_ignore_ascii_case(name.as_ref())
    }

    fn line(&self) -> Vec<u8> {
        [&self.name[..], b": ", &self.value, b"\r\n"].concat()
    }
}

#[derive(Debug, Default)]
pub(super) struct Message {
    pub(super) is_request: bool,
    /// The method, target and version; or the version, status code and reason.
    pub(super) first_line: [Vec<u8>; 3],
    pub(super) headers: Vec<Header>,
    pub(super) body: Vec<u8>,
}

impl Message {
    /// The name that a header of [`SINGLE_HEADERS`] has in this message.
    pub(super) fn spelling(&self, name: &'static str) -> &'static str {
        if name == "Cookie" && !self.is_request { "Set-Cookie" } else { name }
    }

    pub(super) fn value(&self, name: &str) -> Option<&[u8]> {
        self.headers.iter().find(|header| header.is(name)).map(|header| &header.value[..])
    }

    pub(super) fn is_chunked(&self) -> bool {
        self.value("Transfer-Encoding").is_some_and(|value| value.eq_ignore_ascii_case(b"chunked"))
    }

    pub(super) fn head(&self) -> Vec<u8> {
        [&self.first_line.join(&b' ')[..], b"\r\n", &self.lines(|_| true), b"\r\n"].concat()
    }

    pub(super) fn framed_body(&self) -> Vec<u8> {
        match self.body.len() {
            _ if !self.is_chunked() => self.body.clone(),
            0 => b"0\r\n\r\n".to_vec(),
            length => [format!("{length:x}\r\n").as_bytes(), &self.body, b"\r\n0\r\n\r\n"].concat(),
        }
    }

    fn lines(&self, wanted: impl Fn(&Header) -> bool) -> Vec<u8> {
        self.headers.iter().filter(|header| wanted(header)).flat_map(Header::line).collect()
    }

    /// The buffer with this keyword, if the message has it.
    pub(super) fn buffer(&self, keyword: &str) -> Option<Vec<u8>> {
        let [first, second, third] = &self.first_line;
        Some(match keyword {
            "http.method" => first.clone(),
            "http.uri" => uri::normalise(second),
            "http.uri.raw" | "http.stat_code" => second.clone(),
            "http.stat_msg" => third.clone(),
            "http.protocol" => if self.is_request { third } else { first }.clone(),
            "http.request_line" | "http.response_line" => self.first_line.join(&b' '),
            "http.start" => self.head(),
            "http.header" => self.lines(|header| !header.is(self.spelling("Cookie"))),
            "http.header.raw" => [&self.lines(|_| true)[..], b"\r\n"].concat(),
            "http.header_names" => {
                let names = self.headers.iter().flat_map(|header| [b"\r\n", &header.name[..]]);
                names.chain([&b"\r\n\r\n"[..]]).flatten().copied().collect()
            }
            "http.request_header" | "http.response_header" => {
                self.headers.last()?.line().trim_ascii_end().to_vec()
            }
            "http.host" => {
                self.value("Host")?.split(|&byte| byte == b':').next()?.to_ascii_lowercase()
            }
            _ if BODIES.contains(&keyword) => {
                Some(self.body.clone()).filter(|body| !body.is_empty())?
            }
            _ => {
                let (_, name) = SINGLE_HEADERS.iter().find(|(known, _)| *known == keyword)?;
                self.value(self.spelling(name))?.to_vec()
            }
        })
    }
}
