//! What each allele of a record says about the one base at the record's position.

use super::{Row, Status};
use crate::error::{Result, bail, quoted};

#[derive(Clone, Debug, Default)]
pub struct Alleles {
    pub reference: u8,
    pub alternates: [u8; 3],
    pub status: Status,
    /// That of REF; not kept up for plain SNPs.
    pub length: usize,
    /// For each allele, the row of its carriers; `None` for the reference base.
    pub rows: Vec<Option<Row>>,
}

impl Alleles {
    /// Reads the commonest kind of record, like A and G, and says whether this is one.
    #[inline(always)]
    pub fn read_snp(&mut self, reference: &[u8], alternate: &[u8]) -> bool {
        // A table, as a match would branch on each base.
        const BASES: [bool; 256] = {
            let mut bases = [false; 256];
            (bases[b'A' as usize], bases[b'C' as usize]) = (true, true);
            (bases[b'G' as usize], bases[b'T' as usize]) = (true, true);
            bases
        };
        let (&[reference], &[alternate]) = (reference, alternate) else {
            return false;
        };
        (self.reference, self.alternates) = (reference, [alternate, 0, 0]);
        self.status = Status::Snp;
        self.rows.clear();
        self.rows.extend([None, Some(Row::Alternate0)]);
        BASES[usize::from(reference)] & BASES[usize::from(alternate)] & (reference != alternate)
    }

    pub fn read<'a>(
        &mut self,
        reference: &[u8],
        alternates: impl Iterator<Item = &'a [u8]>,
    ) -> Result<()> {
        if reference.is_empty() || reference.contains(&b',') {
            bail!("REF must be one allele, not {}", quoted(reference));
        }
        self.reference = reference[0].to_ascii_uppercase();
        self.length = reference.len();
        self.alternates = [0; 3];
        self.status = Status::Invariant;
        self.rows.clear();
        self.rows.push(None);
        for allele in alternates {
            if allele.is_empty() {
                bail!("ALT has an empty allele");
            }
            let row = self.row_of(reference, allele);
            self.rows.push(row);
        }
        // The format's own examples give allele 1 to a call whose ALT is `.`.
        if self.rows.len() == 1 {
            self.rows.push(Some(Row::Missing));
        }
        Ok(())
    }

    #[inline]
    fn row_of(&mut self, reference: &[u8], allele: &[u8]) -> Option<Row> {
        let base = allele[0].to_ascii_uppercase();
        let changes_one_base = allele[1..].eq_ignore_ascii_case(&reference[1..]);
        match allele {
            b"<*>" | b"<NON_REF>" | b"<X>" | b"." => Some(Row::Hidden),
            // The base is deleted or unknown.
            b"*" | b"N" | b"n" | b"-" => {
                self.status = Status::Snp;
                Some(Row::Hidden)
            }
            _ if changes_one_base && base == self.reference => None,
            _ if changes_one_base => {
                self.status = Status::Snp;
                let free = (self.alternates.iter()).position(|&known| known == base || known == 0);
                Some(free.map_or(Row::Hidden, |index| {
                    self.alternates[index] = base;
                    Row::ALTERNATES[index]
                }))
            }
            _ => {
                if self.status == Status::Invariant {
                    self.status = Status::Other;
                }
                let keeps_base = base == self.reference || base == b'<';
                Some(if keeps_base { Row::Indel } else { Row::Hidden })
            }
        }
    }
}

/// Reads INFO/AA, which may be in lower case, or like `G|||` as in the 1000 Genomes files.
#[inline(always)]
pub fn ancestral_base(value: &[u8], reference_length: usize) -> u8 {
    match value.split(|&byte| byte == b'|').next() {
        Some(allele @ [base, ..]) if allele.len() == 1 || allele.len() == reference_length => {
            let known = base.is_ascii_alphanumeric() && !base.eq_ignore_ascii_case(&b'N');
            if known { base.to_ascii_uppercase() } else { 0 }
        }
        _ => 0,
    }
}
