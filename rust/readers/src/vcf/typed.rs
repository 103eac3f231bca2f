//! The typed values of BCF.

use crate::error::{Error, Result, invalid};

pub const INT8: u8 = 1;
const INT16: u8 = 2;
const INT32: u8 = 3;
const FLOAT: u8 = 5;
pub const CHARACTER: u8 = 7;

/// Typed values, `each` of them for each sample.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub kind: u8,
    pub each: usize,
    pub bytes: &'a [u8],
}

impl<'a> Values<'a> {
    /// `None` for missing values and padding, which are negative.
    #[inline(always)]
    pub fn number(&self, index: usize) -> Option<i32> {
        let value = match self.kind {
            INT8 => (*self.bytes.get(index)? as i8).into(),
            INT16 => i16::from_le_bytes(*self.bytes.as_chunks().0.get(index)?).into(),
            INT32 => i32::from_le_bytes(*self.bytes.as_chunks().0.get(index)?),
            FLOAT => match f32::from_le_bytes(*self.bytes.as_chunks().0.get(index)?) {
                value if value.is_nan() => -1,
                value => value as i32,
            },
            _ => -1,
        };
        (value >= 0).then_some(value)
    }

    #[inline(always)]
    pub fn first_numbers(&self, samples: usize) -> impl Iterator<Item = (usize, i32)> {
        (0..samples).filter_map(|sample| Some((sample, self.number(sample * self.each)?)))
    }

    pub fn text(&self, sample: usize) -> &'a [u8] {
        let padded = self.bytes.get(sample * self.each..(sample + 1) * self.each);
        let mut parts = padded.unwrap_or_default().split(|&byte| byte == 0);
        parts.next().unwrap_or_default()
    }
}

#[cold]
pub fn damaged() -> Error {
    invalid!("the BCF data is cut short or damaged")
}

pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(damaged)
    }

    #[inline(always)]
    pub fn word(&mut self) -> Result<u32> {
        Ok(u32::from_le_bytes(self.take(4)?.as_chunks().0[0]))
    }

    #[inline(always)]
    pub fn integer(&mut self) -> Result<i32> {
        let kind = self.take(1)?[0] & 15;
        self.sized(kind, 1, 1)?.number(0).ok_or_else(damaged)
    }

    #[inline(always)]
    pub fn values(&mut self, samples: usize) -> Result<Values<'a>> {
        let descriptor = self.take(1)?[0];
        let each = match descriptor >> 4 {
            15 => self.integer()? as usize,
            each => each.into(),
        };
        self.sized(descriptor & 15, each, samples)
    }

    #[inline(always)]
    fn sized(&mut self, kind: u8, each: usize, samples: usize) -> Result<Values<'a>> {
        let width = match kind {
            0 => 0,
            INT8 | CHARACTER => 1,
            INT16 => 2,
            INT32 | FLOAT => 4,
            _ => return Err(damaged()),
        };
        let bytes = self.take(width * each * samples)?;
        // Values without a type take no bytes, so nothing bounds their declared count.
        let each = if width == 0 { 0 } else { each };
        Ok(Values { kind, each, bytes })
    }
}
