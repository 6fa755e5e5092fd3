//! Guesses how seldom a literal occurs in ordinary traffic, in bits: each one halves the odds.

use std::sync::LazyLock;

/// Text that ordinary traffic is full of. A literal earns little for repeating it.
const BOILERPLATE: &[u8] = b"get / http/1.1\r\nhost: www.com\r\nuser-agent: mozilla/5.0 (windows nt \
    10.0; win64; x64) applewebkit/537.36 (khtml, like gecko) chrome/ safari/ firefox/ mozilla/4.0 \
    (compatible; msie 6.0; trident/\r\naccept: */*\r\naccept-language: en-us,en;q=0.9\r\n\
    accept-encoding: gzip, deflate\r\nconnection: keep-alive\r\nconnection: close\r\nreferer: \
    http://https://\r\ncookie: \r\nset-cookie: ; path=/; domain=\r\ncache-control: no-cache\r\n\
    pragma: \r\ncontent-length: 0\r\ncontent-type: text/html; charset=utf-8\r\ncontent-type: \
    application/x-www-form-urlencoded application/octet-stream application/javascript text/plain \
    image/\r\n\r\npost /index.php?id=.html.asp.jpg.gif.png.css.js http/1.0\r\n\r\nhttp/1.1 200 ok\r\n\
    date: gmt\r\nserver: apache nginx\r\nlast-modified: \r\nexpires: \r\nlocation: \r\n\
    transfer-encoding: chunked\r\ncontent-disposition: form-data; name=\"\"; filename=\"\r\n\r\n\
    \r\nhost\r\nconnection\r\nuser-agent\r\naccept\r\naccept-language\r\naccept-encoding\r\n\
    referer\r\ncookie\r\ncontent-type\r\ncontent-length\r\ncache-control\r\nserver\r\ndate\r\n\r\n\
    <!doctype html><html><head><title></title><meta content=\"<script type=\"text/javascript\" \
    src=\"</script><style></head><body><div class=\"<a href=\"<form action=\"<input value=\"<span \
    id=\"</div></body></html><?xml version=\"1.0\" function(){return this.length;} var document.\
    window.location if(typeof else true false null width height\
    \x00\x00\x00\x00\x01\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\xff\xff\xff\xff\xffsmb\xfesmb\
    \x16\x03\x01\x00\x16\x03\x03\x00\x17\x03\x03\x00\x06\x03\x55\x04\x03\x06\x03\x55\x04\x06\x13\x02us\
    \x06\x03\x55\x04\x0a\x06\x03\x55\x04\x0b\x06\x03\x55\x04\x07\x06\x03\x55\x04\x08\
    \x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x03com\x00\x00\x01\x00\x01";

/// How many bytes must agree with the boilerplate for the last to count as expected.
const CONTEXT: usize = 4;

static EXPECTED: LazyLock<Box<[bool]>> = LazyLock::new(|| {
    let mut expected = vec![false; 1 << 16];
    BOILERPLATE.windows(CONTEXT).for_each(|gram| expected[slot(gram)] = true);
    expected.into()
});

fn slot(gram: &[u8]) -> usize {
    let word = gram.iter().fold(0, |word, byte| word << 8 | u32::from(byte.to_ascii_lowercase()));
    (word.wrapping_mul(0x9e37_79b1) >> 16) as usize
}

pub(crate) const fn of_byte(byte: u8) -> u32 {
    match byte {
        0 => 2,
        b' ' | b'\r' | b'\n' | 0xff => 3,
        b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' | b'/' | b'.' | b'0' | 1 => 4,
        b'j' | b'k' | b'q' | b'x' | b'z' => 6,
        b'a'..=b'z' | b'1'..=b'9' | b'"' | b'-' | b':' | b'=' | b'<' | b'>' | b',' | 2..=4 => 5,
        b'!'..=b'~' => 6,
        _ => 7,
    }
}

/// What each byte of a literal adds to its rarity.
pub(super) fn of_each_byte(literal: &[u8]) -> impl Iterator<Item = u32> {
    let expected = &**EXPECTED;
    literal.iter().enumerate().map(move |(at, &byte)| {
        if at + 1 >= CONTEXT && expected[slot(&literal[at + 1 - CONTEXT..=at])] {
            0
        } else if at > 0 && literal[at - 1] == byte {
            1
        } else {
            of_byte(byte)
        }
    })
}

/// The same, but boilerplate earns nothing even for its first bytes. It ranks a rule's literals.
pub(super) fn of_novelties(literal: &[u8]) -> impl Iterator<Item = u32> {
    let is_expected = |gram: &[u8]| EXPECTED[slot(gram)];
    of_each_byte(literal).enumerate().map(move |(at, bits)| {
        let starts_boilerplate =
            at < CONTEXT - 1 && literal.get(..CONTEXT).is_some_and(is_expected);
        if starts_boilerplate { 0 } else { bits }
    })
}

/// Where the rarest stretch of `length` bytes starts; of equals, the last.
pub(super) fn rarest_stretch(literal: &[u8], length: usize) -> usize {
    let each: Vec<u32> = of_novelties(literal).collect();
    let sums = each.windows(length).map(|window| window.iter().sum::<u32>());
    sums.enumerate().max_by_key(|&(_, sum)| sum).map_or(0, |(start, _)| start)
}

#[cfg(test)]
mod tests {
    fn rarity(literal: &[u8]) -> u32 {
        super::of_each_byte(literal).sum()
    }

    #[test]
    fn a_short_oddity_beats_long_boilerplate() {
        assert!(rarity(b"xmrig") > rarity(b"User-Agent: Mozilla/5.0 (Windows NT"));
        assert!(rarity(b"\xde\xad\xbe") > rarity(&[0; 16]));
    }
}
