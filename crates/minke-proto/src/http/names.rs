//! The names of headers.

use minke_net::Direction::{self, ToClient, ToServer};
use minke_rules::FieldId;

use super::fields;

macro_rules! names {
    ($($variant:ident = $text:literal,)*) => {
        /// The headers that mean something to the parser, to rules or to logs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Name {
            $($variant),*
        }

        impl Name {
            pub const COUNT: usize = [$(Self::$variant),*].len();

            pub fn of(name: &[u8]) -> Option<Self> {
                $(if name.eq_ignore_ascii_case($text) {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}

names! {
    Accept = b"accept",
    AcceptEncoding = b"accept-encoding",
    AcceptLanguage = b"accept-language",
    Authorization = b"authorization",
    Connection = b"connection",
    ContentDisposition = b"content-disposition",
    ContentEncoding = b"content-encoding",
    ContentLength = b"content-length",
    ContentRange = b"content-range",
    ContentType = b"content-type",
    Cookie = b"cookie",
    Expect = b"expect",
    ForwardedFor = b"x-forwarded-for",
    Host = b"host",
    Location = b"location",
    Referer = b"referer",
    Server = b"server",
    SetCookie = b"set-cookie",
    TransferEncoding = b"transfer-encoding",
    Upgrade = b"upgrade",
    UserAgent = b"user-agent",
}

impl Name {
    /// The buffer that holds this header's value.
    pub fn field(self, direction: Direction) -> Option<FieldId> {
        Some(match (self, direction) {
            (Self::Accept, ToServer) => fields::ACCEPT,
            (Self::AcceptEncoding, ToServer) => fields::ACCEPT_ENCODING,
            (Self::AcceptLanguage, ToServer) => fields::ACCEPT_LANGUAGE,
            (Self::Referer, ToServer) => fields::REFERER,
            (Self::UserAgent, ToServer) => fields::USER_AGENT,
            (Self::Cookie, ToServer) | (Self::SetCookie, ToClient) => fields::COOKIE,
            (Self::Location, ToClient) => fields::LOCATION,
            (Self::Server, ToClient) => fields::SERVER,
            (Self::Connection, _) => fields::CONNECTION,
            (Self::ContentLength, _) => fields::CONTENT_LENGTH,
            (Self::ContentType, _) => fields::CONTENT_TYPE,
            _ => return None,
        })
    }
}
