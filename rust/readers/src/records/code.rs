//! One byte for each allele copy, as in BCF: the allele's index plus one, doubled, plus one if
//! the copy is phased with the one before it.

pub const MISSING: u8 = 0;
pub const REFERENCE: u8 = 2;
pub const PHASED: u8 = 1;
/// Pads a call that has fewer copies than others in its record.
pub const ABSENT: u8 = 0x81;
/// Fills the slots after the last sample's, and shows in no row.
pub const PADDING: u8 = REFERENCE | PHASED;

/// Alleles past the 63rd, which only tandem repeats have, are missing.
pub fn of_allele(index: usize) -> u8 {
    if index < 63 {
        (index as u8 + 1) << 1
    } else {
        MISSING
    }
}

#[inline(always)]
pub fn is_reference(call: &[u8]) -> bool {
    (call.iter()).all(|&copy| copy & !PHASED == REFERENCE || copy == ABSENT)
}

/// A haploid call shows no phase.
#[inline(always)]
pub fn is_phased(call: &[u8]) -> bool {
    call[1] != ABSENT && call[1] & PHASED != 0
}

#[inline(always)]
pub fn is_heterozygous(call: &[u8]) -> bool {
    (call.iter()).any(|&copy| copy != ABSENT && (copy ^ call[0]) & !PHASED != 0)
}
