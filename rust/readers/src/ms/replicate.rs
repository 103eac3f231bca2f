//! Groups decoded lines into replicates.

use sweepcore_haplotypes::{MAX_HAPLOTYPES, bits};

use super::lines::{Item, Piece, Rows};
use crate::error::{Error, Result, invalid};

const MAX_BYTES: usize = 1 << 30;
const CUT_SHORT: &str = "; is the file cut short?";

fn fault(line: u64, cause: &str) -> Error {
    invalid!("line {line}: {cause}")
}

#[derive(Default)]
pub struct Replicate {
    /// Fractions of the locus.
    pub positions: Vec<f64>,
    /// 0 if there is no site.
    pub haplotypes: usize,
    rows: Vec<Rows>,
    /// The last line that counted.
    line: u64,
}

impl Replicate {
    /// Each haplotype's alleles and missing calls, of which the latter may be an empty slice.
    pub fn rows(&self) -> Vec<[&[u64]; 2]> {
        let words = bits::words_for(self.positions.len());
        let rows = self.rows.iter().flat_map(|rows| {
            (0..rows.count).map(move |row| {
                let own = row * words..(row + 1) * words;
                [
                    &rows.alleles[own.clone()],
                    rows.missing.get(own).unwrap_or_default(),
                ]
            })
        });
        rows.collect()
    }

    pub fn has_missing(&self) -> bool {
        self.rows.iter().any(|rows| !rows.missing.is_empty())
    }

    pub fn check_haplotypes(&self, expected: usize) -> Result<()> {
        let found = self.haplotypes;
        if found == expected || self.positions.is_empty() {
            return Ok(());
        }
        let hint = if found < expected { CUT_SHORT } else { "" };
        let cause = format!("the replicate has {found} haplotypes, not {expected}{hint}");
        Err(fault(self.line, &cause))
    }

    fn add(&mut self, line: u64, rows: Rows) -> Result<()> {
        let (found, sites) = (rows.sites, self.positions.len());
        self.haplotypes += rows.count;
        self.line = line + rows.count as u64 - 1;
        self.rows.push(rows);
        if found != sites {
            let cause = format!("a haplotype has {found} alleles, but segsites is {sites}");
            return Err(fault(line, &cause));
        } else if self.haplotypes > MAX_HAPLOTYPES {
            let cause = format!("there are more haplotypes than the limit of {MAX_HAPLOTYPES}");
            return Err(fault(line, &cause));
        }
        Ok(())
    }
}

/// Trees, times and frequency traces may come before the sites, and remarks after them.
#[derive(Clone, Copy, Default)]
enum Expected {
    #[default]
    Start,
    SegregatingSites,
    Positions(u64),
    Haplotypes,
    Remarks,
}

#[derive(Default)]
pub struct Collector {
    pub complete: Vec<Replicate>,
    pub lines: u64,
    open: Replicate,
    expected: Expected,
    /// The size of the pieces that lie within the open replicate.
    bytes: usize,
}

impl Collector {
    pub fn add(&mut self, piece: Piece) -> Result<()> {
        self.bytes += piece.bytes;
        for (line, item) in piece.items {
            self.add_item(self.lines + line, item)?;
        }
        self.lines += piece.lines;
        if self.bytes > MAX_BYTES {
            return Err(fault(
                self.lines,
                "the replicate is longer than the limit of 1 GiB",
            ));
        }
        Ok(())
    }

    fn add_item(&mut self, line: u64, item: Item) -> Result<()> {
        let here = |cause: String| fault(line, &cause);
        self.expected = match (self.expected, item) {
            (_, Item::Start) => {
                self.close()?;
                Expected::SegregatingSites
            }
            (Expected::SegregatingSites, Item::SegregatingSites(count)) => {
                match count.map_err(here)? {
                    0 => Expected::Remarks,
                    count => Expected::Positions(count),
                }
            }
            (Expected::Start, _) => return Ok(()),
            // Otherwise a replicate whose `//` was lost would pass for a remark.
            (_, Item::SegregatingSites(_)) => {
                return Err(fault(line, "a second segsites line, with no // before it"));
            }
            (Expected::Positions(sites), Item::Positions(positions)) => {
                self.open.positions = positions.map_err(here)?;
                let found = self.open.positions.len();
                if found as u64 != sites {
                    return Err(here(format!("{found} positions, but segsites is {sites}")));
                }
                Expected::Haplotypes
            }
            (Expected::Haplotypes, Item::Rows(rows)) => return self.open.add(line, rows),
            (Expected::Haplotypes, Item::Other { cause, is_remark }) => {
                if !is_remark || self.open.haplotypes == 0 {
                    return Err(here(cause));
                }
                self.expected = Expected::Remarks;
                return Ok(());
            }
            (Expected::Haplotypes, Item::Positions(_)) => {
                return Err(fault(line, "a second positions line, with no // before it"));
            }
            _ => return Ok(()),
        };
        self.open.line = line;
        Ok(())
    }

    /// Ends the open replicate, if there is one.
    pub fn close(&mut self) -> Result<()> {
        let replicate = std::mem::take(&mut self.open);
        self.bytes = 0;
        let lacking = match std::mem::take(&mut self.expected) {
            Expected::Start => return Ok(()),
            Expected::SegregatingSites => "this replicate has no segsites line",
            Expected::Positions(_) => "no positions line follows",
            Expected::Haplotypes if replicate.haplotypes == 0 => "no haplotypes follow",
            Expected::Haplotypes | Expected::Remarks => {
                self.complete.push(replicate);
                return Ok(());
            }
        };
        Err(fault(replicate.line, &[lacking, CUT_SHORT].concat()))
    }
}
