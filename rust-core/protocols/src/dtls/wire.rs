//! TLS's presentation language (RFC 8446 §3): big-endian numbers, and vectors that follow their length.

/// Callers keep `value` within `width` bytes.
pub fn number(width: usize, value: u64) -> Vec<u8> {
    assert!(width == 8 || value >> (8 * width) == 0, "{value} does not fit {width} bytes");
    value.to_be_bytes()[8 - width..].to_vec()
}

pub fn vector(width: usize, bytes: &[u8]) -> Vec<u8> {
    [&number(width, bytes.len() as u64), bytes].concat()
}

/// A vector of two-byte code points.
pub fn codes(width: usize, codes: impl IntoIterator<Item = u16>) -> Vec<u8> {
    vector(width, &codes.into_iter().flat_map(u16::to_be_bytes).collect::<Vec<_>>())
}

/// The bytes that are left to read.
#[derive(Debug, Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, bytes: usize) -> Option<&'a [u8]> {
        self.0.split_off(..bytes)
    }

    pub fn number(&mut self, width: usize) -> Option<u64> {
        Some(self.take(width)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn code(&mut self) -> Option<u16> {
        self.number(2).map(|code| code as u16)
    }

    pub fn vector(&mut self, width: usize) -> Option<&'a [u8]> {
        let length = self.number(width)?;
        self.take(length as usize)
    }

    /// A vector with nothing after it.
    pub fn last(mut self, width: usize) -> Option<&'a [u8]> {
        self.vector(width).filter(|_| self.0.is_empty())
    }

    /// Reads items until no byte is left.
    pub fn all<T>(mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        std::iter::from_fn(|| (!self.0.is_empty()).then(|| item(&mut self))).collect()
    }

    /// The items of a last vector.
    pub fn list<T>(self, width: usize, item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        Self(self.last(width)?).all(item)
    }
}

/// Extensions by their type (RFC 8446 §4.2), in their order.
#[derive(Debug, Default)]
pub struct Extensions(pub Vec<(u16, Vec<u8>)>);

impl Extensions {
    pub const SUPPORTED_GROUPS: u16 = 10;
    pub const SIGNATURE_ALGORITHMS: u16 = 13;
    pub const CLIENT_CERTIFICATE_TYPE: u16 = 19;
    pub const SERVER_CERTIFICATE_TYPE: u16 = 20;
    pub const PRE_SHARED_KEY: u16 = 41;
    pub const SUPPORTED_VERSIONS: u16 = 43;
    pub const COOKIE: u16 = 44;
    pub const PSK_MODES: u16 = 45;
    pub const KEY_SHARE: u16 = 51;

    /// They end each message that has them. No type may come twice.
    pub fn decode(rest: Reader) -> Option<Self> {
        let all = rest.list(2, |reader| Some((reader.code()?, reader.vector(2)?.to_vec())))?;
        let kinds: std::collections::BTreeSet<_> = all.iter().map(|(kind, _)| kind).collect();
        (kinds.len() == all.len()).then_some(Self(all))
    }

    pub fn encode(&self) -> Vec<u8> {
        let each = self.0.iter().flat_map(|(kind, body)| [kind.to_be_bytes().to_vec(), vector(2, body)]);
        vector(2, &each.flatten().collect::<Vec<_>>())
    }

    pub fn add(&mut self, kind: u16, body: impl Into<Option<Vec<u8>>>) {
        self.0.extend(body.into().map(|body| (kind, body)));
    }

    pub fn get(&self, kind: u16) -> Option<Reader<'_>> {
        self.0.iter().find(|(known, _)| *known == kind).map(|(_, body)| Reader(body))
    }

    /// The code points that an extension lists. There are none if it is missing or malformed.
    pub fn codes(&self, kind: u16, width: usize) -> Vec<u16> {
        self.get(kind).and_then(|body| body.list(width, Reader::code)).unwrap_or_default()
    }

    /// Whether an extension that lists single bytes has this one.
    pub fn lists(&self, kind: u16, byte: u8) -> bool {
        self.get(kind).and_then(|body| body.last(1)).is_some_and(|listed| listed.contains(&byte))
    }
}
