//! The records of one contig that wait to be classified.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::NEIGHBOURS;
use crate::error::{Result, bail};
use crate::names::is_sex_chromosome;
use crate::records::{Record, Row, Table};

/// Decisions rest on this many variable records, unless those take too much memory. Both are
/// counted record by record, so that how the input arrives makes no difference.
pub const LOOK_AHEAD: usize = 5000;
pub const LOOK_AHEAD_BYTES: usize = 32 << 20;
/// A sex chromosome may start with a pseudoautosomal region, in which no one is haploid.
const PSEUDOAUTOSOMAL_BASES: f64 = 7e6;
const PSEUDOAUTOSOMAL_BYTES: usize = 128 << 20;
const MAX_RECORDS_AT_A_POSITION: usize = 100_000;

#[derive(Default)]
pub struct Contig {
    pub name: Arc<str>,
    /// None is empty, and no two share a position.
    tables: Vec<Table>,
    pub complete: bool,
    /// The bases of the nearest records before the region, and after it.
    pub before: VecDeque<Range<f64>>,
    pub after: Vec<Range<f64>>,
    /// How many records the look-ahead has, their size, and whether that is all it needs.
    surveyed: usize,
    pub surveyed_bytes: usize,
    pub saw_enough: bool,
    pub variable: usize,
    with_haploids: usize,
}

impl Contig {
    pub fn new(name: Arc<str>) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub fn push(&mut self, mut table: Table) -> Result<()> {
        self.look_ahead(&table);
        if let Some(last) = self.tables.last_mut() {
            let position = last.records[last.records.len() - 1].start;
            let shared = table.records.iter().take_while(|it| it.start == position);
            if let shared @ 1.. = shared.count() {
                last.extend(&table, 0..shared);
                table = table.part(shared..table.records.len());
                let earlier = last.records.partition_point(|it| it.start < position);
                if last.records.len() - earlier > MAX_RECORDS_AT_A_POSITION {
                    let (name, position) = (&self.name, position + 1.0);
                    bail!(
                        "{name}:{position} has more records than the limit of {MAX_RECORDS_AT_A_POSITION}"
                    );
                }
            }
        }
        if !table.records.is_empty() {
            self.tables.push(table);
        }
        Ok(())
    }

    /// The records of the look-ahead, until any are taken.
    pub fn first_records(&self) -> impl Iterator<Item = (&Table, &Record)> {
        let tables = self.tables.iter();
        let records = tables.flat_map(|table| table.records.iter().map(move |it| (table, it)));
        records.take(self.surveyed)
    }

    /// The tables whose positions no later record can share.
    pub fn final_tables(&mut self) -> &mut [Table] {
        let count = (self.tables.len()).saturating_sub(usize::from(!self.complete));
        &mut self.tables[..count]
    }

    pub fn take_final_tables(&mut self) -> Vec<Table> {
        let count = self.final_tables().len();
        self.tables.drain(..count).collect()
    }

    pub fn add_neighbour(&mut self, bases: Range<f64>, region_start: f64) {
        if bases.start < region_start {
            if self.before.len() == NEIGHBOURS {
                self.before.pop_front();
            }
            self.before.push_back(bases);
        } else if self.after.len() < NEIGHBOURS {
            self.after.push(bases);
        }
    }

    fn look_ahead(&mut self, table: &Table) {
        // Looking further into a contig 23 that is an autosome does no harm.
        let (may_change, earlier_bytes) =
            (is_sex_chromosome(&self.name, true), self.surveyed_bytes);
        for (index, record) in table.records.iter().enumerate() {
            if self.saw_enough {
                break;
            }
            let bytes = earlier_bytes + table.bytes(index + 1);
            (self.surveyed, self.surveyed_bytes) = (self.surveyed + 1, bytes);
            self.variable += usize::from(record.has_carriers());
            self.with_haploids += usize::from(record.has(Row::Absent));
            let may_be_pseudoautosomal = may_change
                && record.start < PSEUDOAUTOSOMAL_BASES
                && self.with_haploids < LOOK_AHEAD
                && bytes < PSEUDOAUTOSOMAL_BYTES;
            self.saw_enough = (self.variable >= LOOK_AHEAD || bytes >= LOOK_AHEAD_BYTES)
                && !may_be_pseudoautosomal;
        }
    }
}
