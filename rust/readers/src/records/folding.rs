//! Holds a long run of records without any call, as over an assembly gap, in next to no room.
//!
//! The first record of a run counts its repeats, and the last stays as it is, since later records
//! may share its position. Unfolding gives records that the rules treat as they would the originals.

use sweepcore_haplotypes::bits;

use super::{Record, Row, Table};

impl Record {
    fn repeat(&self, steps: u16) -> Self {
        Self {
            start: self.start + f64::from(steps),
            end: self.end + f64::from(steps),
            repeats: 0,
            ..*self
        }
    }
}

impl Table {
    /// Whether the record gives no allele of any sample.
    #[inline]
    pub fn is_blank(&self, record: &Record) -> bool {
        let count = |row| bits::count(self.row(record, row)) as usize;
        let slots = self.samples * usize::from(record.stride);
        !record.has_carriers() && count(Row::Missing) + count(Row::Absent) == slots
    }

    /// Whether a record is blank, and just like an earlier one on the base before it.
    pub fn repeats(&self, index: usize, earlier: &Self, earlier_index: usize) -> bool {
        let (a, b) = (&earlier.records[earlier_index], &self.records[index]);
        let shape = |it: &Record| (it.end - it.start, it.status, it.stride, it.rows);
        b.start == a.end + f64::from(a.repeats)
            && b.end - b.start == 1.0
            && shape(a) == shape(b)
            && self.rows_of(index) == earlier.rows_of(earlier_index)
            && self.is_blank(b)
    }

    pub fn extend_folded(&mut self, other: &Self) {
        for (index, record) in other.records.iter().enumerate() {
            match self.records.len().checked_sub(2) {
                Some(first)
                    if other.repeats(index, self, first + 1)
                        && self.repeats(first + 1, self, first)
                        && self.records[first].repeats < u16::MAX =>
                {
                    let offset = self.records[first + 1].offset;
                    self.records[first].repeats += 1;
                    self.records[first + 1] = Record { offset, ..*record };
                }
                _ => self.extend(other, index..index + 1),
            }
        }
    }

    /// Writes out a few megabytes of repeats, and splits off what comes after those. Repeats share
    /// their rows, so the table can then only be read.
    pub fn unfold(&mut self) -> Option<Self> {
        let (mut records, mut rest, mut room) = (vec![], None, u16::MAX);
        for (index, record) in self.records.iter().enumerate() {
            let count = record.repeats.min(room);
            records.extend((0..=count).map(|steps| record.repeat(steps)));
            room -= count;
            if count < record.repeats {
                let first = &mut rest.insert(self.part(index..self.records.len())).records[0];
                *first = first.repeat(count + 1);
                first.repeats = record.repeats - count - 1;
                break;
            }
        }
        self.records = records;
        rest
    }
}
