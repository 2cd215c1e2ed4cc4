//! Go's strings: immutable bytes that are usually, but not always, UTF-8.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::rc::Rc;

use bytes::Bytes;
use keelson_limits::budget::Charge;

const INLINE_CAPACITY: usize = 22;

/// A byte string that is cheap to clone and to slice. Short ones need no allocation.
#[derive(Clone)]
pub struct Str(Repr);

#[derive(Clone)]
enum Repr {
    Inline { length: u8, bytes: [u8; INLINE_CAPACITY] },
    Heap { buffer: Rc<Buffer>, start: u32, end: u32 },
}

enum Buffer {
    Owned { bytes: Vec<u8>, _charge: Charge },
    Shared(Bytes),
}

impl Str {
    /// The empty string.
    pub const EMPTY: Self = Self(Repr::Inline { length: 0, bytes: [0; INLINE_CAPACITY] });

    fn inline(text: &[u8]) -> Option<Self> {
        let mut bytes = [0; INLINE_CAPACITY];
        bytes.get_mut(..text.len())?.copy_from_slice(text);
        Some(Self(Repr::Inline { length: text.len() as u8, bytes }))
    }

    /// Lengths stop at 4 GiB, far beyond the limit on text that the engine enforces.
    fn heap(length: usize, buffer: Buffer) -> Self {
        Self(Repr::Heap { buffer: Rc::new(buffer), start: 0, end: u32::try_from(length).unwrap_or(u32::MAX) })
    }

    /// The bytes.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Repr::Inline { length, bytes } => &bytes[..usize::from(*length)],
            Repr::Heap { buffer, start, end } => {
                let range = *start as usize..*end as usize;
                match &**buffer {
                    Buffer::Owned { bytes, .. } => &bytes[range],
                    Buffer::Shared(bytes) => &bytes[range],
                }
            }
        }
    }

    /// The text, with U+FFFD for whatever is not UTF-8.
    pub fn to_str_lossy(&self) -> Cow<'_, str> {
        match std::str::from_utf8(self) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => String::from_utf8_lossy(self),
        }
    }

    /// A part of the string, sharing its memory.
    ///
    /// # Panics
    /// If the range is out of bounds.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let part = &self.as_bytes()[range.clone()];
        match &self.0 {
            Repr::Heap { buffer, start, .. } if part.len() > INLINE_CAPACITY => Self(Repr::Heap {
                buffer: Rc::clone(buffer),
                start: start + range.start as u32,
                end: start + range.end as u32,
            }),
            _ => part.into(),
        }
    }
}

impl Default for Str {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl From<&[u8]> for Str {
    fn from(text: &[u8]) -> Self {
        Self::inline(text).unwrap_or_else(|| text.to_vec().into())
    }
}

impl From<Vec<u8>> for Str {
    fn from(bytes: Vec<u8>) -> Self {
        Self::inline(&bytes)
            .unwrap_or_else(|| Self::heap(bytes.len(), Buffer::Owned { _charge: Charge::new(bytes.capacity()), bytes }))
    }
}

/// Shares the bytes without copying them.
impl From<Bytes> for Str {
    fn from(bytes: Bytes) -> Self {
        Self::inline(&bytes).unwrap_or_else(|| Self::heap(bytes.len(), Buffer::Shared(bytes)))
    }
}

impl From<&str> for Str {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Str {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl From<Cow<'_, str>> for Str {
    fn from(text: Cow<'_, str>) -> Self {
        match text {
            Cow::Borrowed(text) => text.into(),
            Cow::Owned(text) => text.into(),
        }
    }
}

impl Deref for Str {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Str {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Str {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for Str {
    #[inline]
    fn eq(&self, other: &T) -> bool {
        self.as_bytes() == other.as_ref()
    }
}

impl Eq for Str {}

impl PartialOrd for Str {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Str {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl Hash for Str {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl fmt::Display for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_str_lossy())
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_str_lossy(), f)
    }
}
