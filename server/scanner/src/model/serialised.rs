//! Objects in a language's own serialisation, and other ways to write the same ones.

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE},
};
use percent_encoding::percent_decode_str;

use super::from_base64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Format {
    Php,
    Java,
    Pickle,
    Marshal,
}

pub(crate) struct Serialised {
    format: Format,
    bytes: Vec<u8>,
    /// `None` where it is not in Base64.
    is_url_safe: Option<bool>,
}

impl Serialised {
    pub fn of(value: &str) -> Option<Self> {
        let read = |bytes: Vec<u8>, is_url_safe| {
            let format = match bytes.as_slice() {
                [b'a' | b'O', b':', b'0'..=b'9', .., b'}'] => Format::Php,
                [0xac, 0xed, 0, 5, _, ..] => Format::Java,
                [0x80, 2..=5, .., b'.'] => Format::Pickle,
                [4, 8, b'{' | b'[' | b'o' | b'I', _, ..] => Format::Marshal,
                _ => return None,
            };
            Some(Self { format, bytes, is_url_safe })
        };
        read(value.into(), None)
            .or_else(|| read(from_base64(value.trim())?, Some(value.contains(['-', '_']))))
    }

    pub fn in_cookie(written: &str) -> bool {
        Self::of(&percent_decode_str(written.trim_matches('"')).decode_utf8_lossy()).is_some()
    }

    pub fn reader(&self) -> &'static str {
        match self.format {
            Format::Php => "PHP's `unserialize`",
            Format::Java => "Java's `ObjectInputStream`",
            Format::Pickle => "Python's `pickle`",
            Format::Marshal => "Ruby's `Marshal`",
        }
    }

    /// The same object with a few more or other bytes, which its reader passes over or else refuses. No class is named.
    pub fn rewritten(&self, is_valid: bool) -> String {
        let (replaced, valid, invalid): (_, &[u8], &[u8]) = match self.format {
            // A length with leading zeros, or one that is too great.
            Format::Php => (2..2, b"00", b"90"),
            // A reset of the stream's references, or an unknown code.
            Format::Java => (4..4, &[0x79], &[0x6f]),
            // Pushes `None` and pops it, or pops first.
            Format::Pickle => (2..2, b"N0", b"0N"),
            // An earlier minor version, or a later one.
            Format::Marshal => (1..2, &[7], &[9]),
        };
        let mut bytes = self.bytes.clone();
        bytes.splice(replaced, if is_valid { valid } else { invalid }.iter().copied());
        match self.is_url_safe {
            None => String::from_utf8_lossy(&bytes).into(),
            Some(false) => BASE64_STANDARD.encode(bytes),
            Some(true) => BASE64_URL_SAFE.encode(bytes),
        }
    }
}
