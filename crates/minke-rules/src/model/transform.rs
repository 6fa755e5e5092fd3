use super::Regex;

/// A change made to a buffer before it is searched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Transform {
    /// `dotprefix`: a dot is put in front.
    DotPrefix,
    /// `strip_whitespace`.
    StripWhitespace,
    /// `compress_whitespace`.
    CompressWhitespace,
    /// `to_lowercase`.
    Lowercase,
    /// `to_uppercase`.
    Uppercase,
    /// `header_lowercase`.
    LowercaseHeaderNames,
    /// `strip_pseudo_headers`.
    StripPseudoHeaders,
    /// `to_md5`.
    Md5,
    /// `to_sha1`.
    Sha1,
    /// `to_sha256`.
    Sha256,
    /// `url_decode`.
    UrlDecode,
    /// `xor`, with a key that is not empty.
    Xor(Box<[u8]>),
    /// `pcrexform`: the text of the first group.
    Extract(Box<Regex>),
    /// `from_base64`.
    FromBase64 {
        /// Where the text starts.
        offset: u32,
        /// How long it is, or `None` for all that follows.
        length: Option<u32>,
        /// What becomes of other characters than base64's.
        mode: Base64Mode,
    },
    /// `domain`: the part of a name that can be registered.
    Domain,
    /// `tld`: a name's public suffix.
    PublicSuffix,
    /// `gunzip` and `zlib_deflate`.
    Inflate {
        /// Whether the wrapper is gzip's, and not zlib's.
        gzip: bool,
        /// The most bytes that come out.
        limit: u32,
    },
    /// What Snort 3 makes of a raw HTTP buffer.
    Snort(SnortView),
}

/// How `from_base64` treats characters outside its alphabet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base64Mode {
    /// They end the text.
    Rfc4648,
    /// They are skipped.
    Rfc2045,
    /// They spoil the whole text.
    Strict,
}

/// Snort 3's buffers, as views of raw ones. A view of something that is missing is absent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SnortView {
    /// A piece of a request's target.
    UriPart(UriPart),
    /// A target's normalised path, query and fragment.
    NormalUri,
    /// Text with its percent escapes decoded.
    Decoded {
        /// Whether `+` becomes a space.
        plus_is_space: bool,
    },
    /// A block of headers without its cookies and its last line breaks.
    WithoutCookies,
    /// The values of the headers with this name, joined by commas.
    HeaderValue(Box<[u8]>),
    /// What follows `NAME=`.
    Parameter {
        /// The name.
        name: Box<[u8]>,
        /// Whether its case is ignored.
        caseless: bool,
    },
}

/// A piece of a URI (RFC 3986), without its delimiters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the RFC's own names")]
pub enum UriPart {
    Scheme,
    Host,
    Port,
    Path,
    Query,
    Fragment,
}
