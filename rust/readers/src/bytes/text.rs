//! Lines and numbers in text.

pub const CR_ALONE: &str = "lines end in CR alone; save the file with LF or CRLF";

/// The length up to the last line end, of which the first `known` bytes have none.
pub fn whole_lines(text: &[u8], known: usize) -> usize {
    memchr::memrchr(b'\n', &text[known..]).map_or(0, |newline| known + newline + 1)
}

/// Lines without their line ends or trailing blanks.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let unterminated = (!text.is_empty() && !text.ends_with(b"\n")).then_some(text.len());
    let ends = memchr::memchr_iter(b'\n', text).chain(unterminated);
    ends.scan(0, |start, end| {
        Some(text[std::mem::replace(start, end + 1)..end].trim_ascii_end())
    })
}

pub fn count(byte: u8, text: &[u8]) -> usize {
    memchr::memchr_iter(byte, text).count()
}

#[inline(always)]
pub fn parse_whole(digits: &[u8]) -> Option<u64> {
    if digits.is_empty() || digits.len() > 18 {
        return None;
    }
    digits.iter().try_fold(0, |value, digit| {
        (digit.is_ascii_digit()).then(|| value * 10 + u64::from(digit - b'0'))
    })
}

/// Quicker than `==`, which calls the C library.
#[inline(always)]
pub fn same_short(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}
