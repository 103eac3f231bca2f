//! Decodes the lines of an ms file, each without regard to the others.

use fearless_simd::{Level, Simd, dispatch};
use sweepcore_haplotypes::bits;

use super::REPLICATE_START;
use crate::bytes::lanes::{equal, line_end, load, lowest};
use crate::bytes::text::parse_whole;
use crate::error::quoted;

const MISSING: &[u8] = b"-N?.";

/// Haplotypes of equal length on consecutive lines, as a row of bits for each.
#[derive(Debug, Default, PartialEq)]
pub struct Rows {
    pub count: usize,
    pub sites: usize,
    pub alleles: Vec<u64>,
    /// Ends with the last row that has a missing call.
    pub missing: Vec<u64>,
}

#[derive(Debug, PartialEq)]
pub enum Item {
    Start,
    /// These two may hold the cause of a fault.
    SegregatingSites(Result<u64, String>),
    Positions(Result<Vec<f64>, String>),
    Rows(Rows),
    /// The first of some other lines: why it is no haplotype, and whether it was meant as one.
    Other {
        cause: String,
        is_remark: bool,
    },
}

#[derive(Debug, Default, PartialEq)]
pub struct Piece {
    /// Each with its first line, counted from 1.
    pub items: Vec<(u64, Item)>,
    pub lines: u64,
    pub bytes: usize,
}

pub fn decode(text: &[u8], level: Level) -> Piece {
    let mut piece = Piece {
        bytes: text.len(),
        ..Piece::default()
    };
    dispatch!(level, simd => piece.read_lines(simd, text));
    piece
}

impl Piece {
    #[inline(always)]
    fn read_lines<S: Simd>(&mut self, simd: S, mut text: &[u8]) {
        let mut row = vec![];
        while !text.is_empty() {
            self.lines += 1;
            let sites = read_alleles(simd, text, &mut row);
            let end = sites + line_end(simd, &text[sites..]);
            let line = text[..end].trim_ascii_end();
            if line.len() > sites {
                self.read_other(simd, line, &mut row);
            } else if sites > 0 {
                self.add_row(sites, &row, &[]);
            }
            text = text.get(end + 1..).unwrap_or_default();
        }
    }

    #[inline(always)]
    fn read_other<S: Simd>(&mut self, simd: S, line: &[u8], row: &mut Vec<u64>) {
        let item = if line.starts_with(REPLICATE_START) {
            Item::Start
        } else if let Some(count) = line.strip_prefix(b"segsites:").map(<[u8]>::trim_ascii) {
            let wrong = || format!("segsites must be a number, not {}", quoted(count));
            Item::SegregatingSites(parse_whole(count).ok_or_else(wrong))
        } else if let Some(positions) = line.strip_prefix(b"positions:") {
            Item::Positions(parse_positions(positions.trim_ascii_start()))
        } else {
            let (line, mut missing) = (line.trim_ascii_start(), vec![]);
            let Some(other) = read_incomplete(simd, line, row, &mut missing) else {
                return self.add_row(line.len(), row, &missing);
            };
            if let Some((_, Item::Other { .. })) = self.items.last() {
                return;
            }
            no_haplotype(line, other)
        };
        self.items.push((self.lines, item));
    }

    #[inline(always)]
    fn add_row(&mut self, sites: usize, alleles: &[u64], missing: &[u64]) {
        let follows = matches!(self.items.last(), Some((first, Item::Rows(rows)))
            if rows.sites == sites && first + rows.count as u64 == self.lines);
        if !follows {
            let rows = Rows {
                sites,
                ..Rows::default()
            };
            self.items.push((self.lines, Item::Rows(rows)));
        }
        if let Some((_, Item::Rows(rows))) = self.items.last_mut() {
            if !missing.is_empty() {
                rows.missing.resize(rows.alleles.len(), 0);
                rows.missing.extend_from_slice(missing);
            }
            rows.alleles.extend_from_slice(alleles);
            rows.count += 1;
        }
    }
}

/// Packs the zeros and ones with which the text starts, and counts them.
#[inline(always)]
fn read_alleles<S: Simd>(simd: S, text: &[u8], row: &mut Vec<u64>) -> usize {
    row.clear();
    let mut start = 0;
    loop {
        let bytes = load(simd, text, start);
        let (ones, others) = (equal(bytes, b'1'), !equal(bytes | 1, b'1'));
        if others != 0 {
            let count = others.trailing_zeros() as usize;
            row.extend((count > 0).then_some(ones & lowest(count)));
            return start + count;
        }
        row.push(ones);
        start += 64;
    }
}

/// Packs a haplotype that may have missing calls, or else returns the first byte that is no call.
#[inline(always)]
fn read_incomplete<S: Simd>(
    simd: S,
    line: &[u8],
    row: &mut Vec<u64>,
    missing: &mut Vec<u64>,
) -> Option<u8> {
    row.clear();
    for word in 0..bits::words_for(line.len()) {
        let (bytes, mut gaps) = (load(simd, line, 64 * word), 0);
        for &letter in MISSING {
            gaps |= equal(bytes, letter);
        }
        let others = !(equal(bytes | 1, b'1') | gaps) & lowest(line.len() - 64 * word);
        if others != 0 {
            return Some(line[64 * word + others.trailing_zeros() as usize]);
        }
        row.push(equal(bytes, b'1'));
        missing.push(gaps);
    }
    None
}

fn no_haplotype(line: &[u8], other: u8) -> Item {
    let is_remark = !b"01".contains(&line[0]) && line.iter().any(|byte| b" \t:#".contains(byte));
    let cause = if is_remark {
        format!("{} is not a haplotype", quoted(line))
    } else {
        format!(
            "alleles must be 0, 1, or - for missing, not {}",
            quoted(&[other])
        )
    };
    Item::Other { cause, is_remark }
}

fn parse_positions(mut text: &[u8]) -> Result<Vec<f64>, String> {
    let (mut positions, mut previous) = (Vec::with_capacity(text.len() / 7), 0.0);
    while !text.is_empty() {
        let parsed = fast_float2::parse_partial::<f64, _>(text).ok();
        let whole = parsed.filter(|&(_, end)| text.get(end).is_none_or(u8::is_ascii_whitespace));
        let Some((position, end)) = whole.filter(|(position, _)| (0.0..=1.0).contains(position))
        else {
            let word = quoted(
                text.split(u8::is_ascii_whitespace)
                    .next()
                    .unwrap_or_default(),
            );
            return Err(format!(
                "positions must be fractions from 0 to 1, not {word}"
            ));
        };
        if position < previous {
            return Err(format!(
                "positions must be sorted, but {position} follows {previous}"
            ));
        }
        positions.push(position);
        (previous, text) = (position, text[end..].trim_ascii_start());
    }
    Ok(positions)
}

#[cfg(test)]
mod tests {
    use super::*;
    use sweepcore_haplotypes::simd::levels;

    #[test]
    fn every_instruction_set_gives_the_same_items() {
        let rows = [
            "01".repeat(64),
            "011".repeat(50),
            "1-0".repeat(50),
            "0120".into(),
        ];
        let text = format!("//\r\nsegsites: 2\npositions: 0 1\n{}", rows.join("\n"));
        let pieces: Vec<_> = levels()
            .into_iter()
            .map(|(_, level)| decode(text.as_bytes(), level))
            .collect();
        assert_eq!(pieces[0].items.len(), 6);
        assert!(pieces.iter().all(|piece| *piece == pieces[0]));
    }
}
