//! The records of one contig that wait to be classified.

use std::collections::VecDeque;
use std::sync::Arc;

use super::NEIGHBOURS;
use crate::error::{Result, bail};
use crate::names::is_sex_chromosome;
use crate::records::{Listing, Record, Row, Table};

/// Decisions rest on this many variable records, unless those take too much memory. Both are
/// counted record by record, so that how the input arrives makes no difference.
pub const LOOK_AHEAD: usize = 5000;
const LOOK_AHEAD_BYTES: usize = 32 << 20;
/// Records without any call decide nothing, and have a budget of their own. Once they are many,
/// repeats are folded and cost nothing.
const BLANK_BYTES: usize = 64 << 20;
const UNFOLDED_BYTES: usize = 2 << 20;
/// A sex chromosome may start with a pseudoautosomal region, in which no one is haploid.
const PSEUDOAUTOSOMAL_BASES: f64 = 7e6;
const PSEUDOAUTOSOMAL_BYTES: usize = 128 << 20;
const MAX_RECORDS_AT_A_POSITION: usize = 100_000;

/// What the look-ahead has taken in.
#[derive(Clone, Copy, Default)]
pub struct Spent {
    variable: usize,
    bytes: usize,
    blank_bytes: usize,
}

impl Spent {
    pub fn add_contig(&mut self, contig: &Contig) {
        self.variable += contig.spent.variable;
        self.bytes += contig.spent.bytes + 1024;
        self.blank_bytes += contig.spent.blank_bytes;
    }

    pub fn is_enough(&self) -> bool {
        self.variable >= LOOK_AHEAD
            || self.bytes >= LOOK_AHEAD_BYTES
            || self.blank_bytes >= BLANK_BYTES
    }
}

#[derive(Default)]
pub struct Contig {
    pub name: Arc<str>,
    /// None is empty, and no two share a position.
    tables: Vec<Table>,
    pub complete: bool,
    /// The nearest records before the region, and after it.
    pub before: VecDeque<Record>,
    pub after: Vec<Record>,
    /// How many records with calls the look-ahead has, and whether that is all it needs.
    surveyed: usize,
    pub saw_enough: bool,
    spent: Spent,
    listing: Listing,
    has_folded: bool,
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
        if let repeats @ 1.. = self.look_ahead(&table) {
            self.has_folded = true;
            if let Some(last) = self
                .tables
                .last_mut()
                .filter(|_| repeats == table.records.len())
            {
                last.extend_folded(&table);
                return Ok(());
            }
            let whole = table;
            table = Table::new(whole.samples);
            table.extend_folded(&whole);
        }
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

    /// The records of the look-ahead that have calls, until any are taken.
    pub fn first_records(&self) -> impl Iterator<Item = (&Table, &Record)> {
        let tables = self.tables.iter();
        let records = tables.flat_map(|table| table.records.iter().map(move |it| (table, it)));
        records
            .filter(|(table, record)| !table.is_blank(record))
            .take(self.surveyed)
    }

    pub fn first_start(&self) -> Option<f64> {
        self.tables.first().map(|table| table.records[0].start)
    }

    /// That of the look-ahead, and of the records beside a region too short to fill it.
    pub fn listing(&self) -> Listing {
        let mut listing = self.listing;
        if !self.saw_enough {
            listing.interrupt();
            self.before.iter().for_each(|record| listing.add(record));
            listing.interrupt();
            self.after.iter().for_each(|record| listing.add(record));
        }
        listing
    }

    /// The tables whose positions no later record can share.
    pub fn final_tables(&mut self) -> &mut [Table] {
        let count = (self.tables.len()).saturating_sub(usize::from(!self.complete));
        &mut self.tables[..count]
    }

    /// Takes only some where many records are folded, and `None` once there are none.
    pub fn take_final_tables(&mut self) -> Option<Vec<Table>> {
        let mut count = self.final_tables().len();
        let is_folded = |table: &Table| table.records.iter().any(|record| record.repeats > 0);
        if self.has_folded
            && let Some(index) = self.tables[..count].iter().position(is_folded)
        {
            count = index + 1;
            if let Some(rest) = self.tables[index].unfold() {
                self.tables.insert(count, rest);
            }
        }
        (count > 0).then(|| self.tables.drain(..count).collect())
    }

    pub fn add_neighbour(&mut self, record: Record, region_start: f64) {
        if record.start < region_start {
            if self.before.len() == NEIGHBOURS {
                self.before.pop_front();
            }
            self.before.push_back(record);
        } else if self.after.len() < NEIGHBOURS {
            self.after.push(record);
        }
    }

    /// Counts the records that must be folded.
    fn look_ahead(&mut self, table: &Table) -> usize {
        // Looking further into a contig 23 that is an autosome does no harm.
        let (may_change, mut repeats) = (is_sex_chromosome(&self.name, true), 0);
        for (index, record) in table.records.iter().enumerate() {
            if self.saw_enough {
                break;
            }
            self.listing.add(record);
            if !table.is_blank(record) {
                self.surveyed += 1;
                self.spent.bytes += table.bytes(index);
                self.spent.variable += usize::from(record.has_carriers());
                self.with_haploids += usize::from(record.has(Row::Absent));
            } else if self.spent.blank_bytes >= UNFOLDED_BYTES && self.is_repeat(table, index) {
                repeats += 1;
            } else {
                self.spent.blank_bytes += table.bytes(index);
            }
            let may_be_pseudoautosomal = may_change
                && record.start < PSEUDOAUTOSOMAL_BASES
                && self.with_haploids < LOOK_AHEAD
                && self.spent.bytes + self.spent.blank_bytes < PSEUDOAUTOSOMAL_BYTES;
            self.saw_enough = self.spent.is_enough() && !may_be_pseudoautosomal;
        }
        repeats
    }

    fn is_repeat(&self, table: &Table, index: usize) -> bool {
        match index.checked_sub(1) {
            Some(previous) => table.repeats(index, table, previous),
            None => (self.tables.last())
                .is_some_and(|last| table.repeats(0, last, last.records.len() - 1)),
        }
    }
}
