//! From the text of GT to [`code`]s.

use fearless_simd::{mask8x64, prelude::*, u8x64};

use crate::bytes::lanes::{equal, load, lowest};
use crate::bytes::text::parse_whole;
use crate::error::{Result, bail, quoted};
use crate::records::{code, slots};

/// Reads 32 calls of which `heads` has the first four bytes each, and of which `count` are real.
/// Returns the first slots of those that are not like `0|1`, `./.` or `1`.
///
/// With `PLAIN`, the heads are the line itself, so each call must be diploid and end in a tab.
#[inline(always)]
pub fn read_heads<S: Simd, const PLAIN: bool>(
    simd: S,
    heads: &[u8],
    count: usize,
    codes: &mut [u8; 64],
) -> u64 {
    let (alleles, separators) = load(simd, heads, 0).deinterleave(load(simd, heads, 64));
    let digits = alleles - b'0';
    let is_digit = digits.simd_le(9);
    let is_allele = (is_digit | alleles.simd_eq(b'.')).to_bitmask();
    let (bars, mut ends) = (equal(separators, b'|'), equal(separators, b'\t'));
    if !PLAIN {
        ends |= equal(separators, b':');
    } else if count <= 32 {
        ends |= 1 << (2 * count - 1);
    }
    let (real, firsts) = (lowest(2 * count), slots::firsts(2));
    let diploid = is_allele & is_allele >> 1 & (bars | equal(separators, b'/')) & ends >> 1;
    let haploid = if PLAIN { 0 } else { is_allele & ends & firsts };
    let mut found = is_digit.select(digits + digits + code::REFERENCE, u8x64::splat(simd, 0));
    // A bar follows a call's first allele, but is the phase of its second.
    found = mask8x64::from_bitmask(simd, (bars & firsts) << 1).select(found | code::PHASED, found);
    if haploid != 0 {
        found = replace(simd, found, haploid << 1, code::ABSENT);
    }
    if count < 32 {
        found = replace(simd, found, !real, code::PADDING);
    }
    found.store_array(codes);
    !(diploid | haploid) & firsts & real
}

#[inline(always)]
fn replace<S: Simd>(simd: S, codes: u8x64<S>, places: u64, code: u8) -> u8x64<S> {
    mask8x64::from_bitmask(simd, places).select(u8x64::splat(simd, code), codes)
}

/// Reads any GT, as far as `call` has room, and returns its ploidy.
pub fn read_any(genotype: &[u8], alleles: usize, call: &mut [u8]) -> Result<usize> {
    let is_separator = |byte: &u8| matches!(byte, b'|' | b'/');
    // Since VCF 4.4 the first allele may have a separator too.
    let mut rest = &genotype[usize::from(genotype.first().is_some_and(is_separator))..];
    let (mut ploidy, mut phase) = (0, 0);
    call.fill(code::ABSENT);
    loop {
        let (allele, after) =
            rest.split_at(rest.iter().position(is_separator).unwrap_or(rest.len()));
        let found = match parse_whole(allele) {
            Some(index) if index < alleles as u64 => code::of_allele(index as usize),
            Some(index) => bail!("GT names allele {index}, which ALT does not list"),
            None if allele == b"." => code::MISSING,
            None => bail!("{} is not a genotype", quoted(genotype)),
        };
        if let Some(copy) = call.get_mut(ploidy) {
            *copy = found | phase;
        }
        ploidy += 1;
        let Some((&separator, after)) = after.split_first() else {
            return Ok(ploidy);
        };
        (phase, rest) = (u8::from(separator == b'|'), after);
    }
}
