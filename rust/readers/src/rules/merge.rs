//! Joins the records of one position, so that split lines equal the whole line.

use sweepcore_haplotypes::bits;

use crate::records::{Record, Row, Status, Table, slots};

/// The calls at one position. A row is an empty slice when none of its bits is set.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub status: Status,
    pub stride: usize,
    pub reference: u8,
    pub ancestral: u8,
    pub bases: [u8; 3],
    pub alternates: [&'a [u64]; 3],
    pub missing: &'a [u64],
    pub absent: &'a [u64],
    pub unphased: &'a [u64],
    /// Whether records disagree on REF, or on who carries an allele.
    pub conflicting: bool,
}

impl<'a> Position<'a> {
    #[inline(always)]
    fn of(record: &Record, stride: usize, row: impl Fn(Row) -> &'a [u64]) -> Self {
        Self {
            status: record.status,
            stride,
            reference: record.reference,
            ancestral: record.ancestral,
            bases: record.alternates,
            alternates: [
                row(Row::Alternate0),
                row(Row::Alternate1),
                row(Row::Alternate2),
            ],
            missing: row(Row::Missing),
            absent: row(Row::Absent),
            unphased: row(Row::Unphased),
            conflicting: false,
        }
    }

    /// A word of the slots that hold an allele.
    #[inline(always)]
    pub fn called(&self, index: usize) -> u64 {
        !(slots::word(self.missing, index) | slots::word(self.absent, index))
    }

    /// A word of the first slots of samples that have two different alleles.
    #[inline(always)]
    pub fn heterozygous(&self, index: usize) -> u64 {
        let (mut reference, mut once, mut twice) = (self.called(index), 0, 0);
        for row in self.alternates {
            let carriers = slots::word(row, index);
            reference &= !carriers;
            twice |= once & slots::any(carriers, self.stride);
            once |= slots::any(carriers, self.stride);
        }
        twice | once & slots::any(reference, self.stride)
    }
}

#[derive(Default)]
pub struct Merger {
    rows: [Vec<u64>; Row::COUNT],
    carriers: Vec<u64>,
}

impl Merger {
    /// `None` if none of the records has calls.
    #[inline(always)]
    pub fn merge<'a>(
        &'a mut self,
        table: &'a Table,
        records: &[Record],
        least_stride: usize,
    ) -> Option<Position<'a>> {
        match records {
            [record] if usize::from(record.stride) >= least_stride => {
                let row = |row| table.row(record, row);
                Some(Position::of(record, record.stride.into(), row))
            }
            _ => self.merge_several(table, records, least_stride),
        }
    }

    fn merge_several(
        &mut self,
        table: &Table,
        records: &[Record],
        least_stride: usize,
    ) -> Option<Position<'_>> {
        let called = || records.iter().filter(|record| record.has_calls());
        let with = |status| called().find(|record| record.status == status);
        let mut merged = *(with(Status::Snp).or(with(Status::Invariant))).or(called().next())?;
        let stride = called().fold(least_stride, |most, record| most.max(record.stride.into()));
        for row in self.rows.iter_mut().chain([&mut self.carriers]) {
            row.clear();
            row.resize(bits::words_for(table.samples * stride), 0);
        }
        let mut conflicting = false;
        merged.alternates = [0; 3];
        for record in called() {
            self.add(table, record, Row::Indel, stride);
            self.add(table, record, Row::Hidden, stride);
            // What an indel's own line lacks says nothing about the base.
            if record.status != Status::Other || merged.status == Status::Other {
                conflicting |= record.reference != merged.reference;
                conflicting |= !self.add_alleles(table, record, stride, &mut merged.alternates);
                for row in [Row::Missing, Row::Absent, Row::Unphased] {
                    self.add(table, record, row, stride);
                }
                if merged.ancestral == 0 {
                    merged.ancestral = record.ancestral;
                }
            }
        }
        conflicting |= called().any(|record| lacks_carriers(record, merged.alternates));
        // `bcftools norm` can write the carriers of another line's allele as missing.
        let [first, second, third, indel, _, missing, ..] = &mut self.rows;
        for (index, missing) in missing.iter_mut().enumerate() {
            *missing &= !(first[index] | second[index] | third[index] | indel[index]);
        }
        self.hide_bases(stride);
        let position = Position::of(&merged, stride, |row| &self.rows[row as usize]);
        Some(Position {
            conflicting,
            ..position
        })
    }

    fn add(&mut self, table: &Table, record: &Record, row: Row, stride: usize) {
        let (into, from) = (&mut self.rows[row as usize], usize::from(record.stride));
        slots::add(into, stride, table.row(record, row), from);
        if row == Row::Absent && from < stride {
            let padding = (0..table.samples * stride).filter(|slot| slot % stride >= from);
            padding.for_each(|slot| bits::set(into, slot));
        }
    }

    /// Says whether the record's alleles agree with those that are known.
    fn add_alleles(
        &mut self,
        table: &Table,
        record: &Record,
        stride: usize,
        bases: &mut [u8; 3],
    ) -> bool {
        let carried = Row::ALTERNATES.into_iter().zip(record.alternates);
        carried
            .filter(|&(row, _)| record.has(row))
            .all(|(row, base)| {
                self.carriers.fill(0);
                slots::add(
                    &mut self.carriers,
                    stride,
                    table.row(record, row),
                    record.stride.into(),
                );
                match bases.iter().position(|&known| known == base || known == 0) {
                    Some(index) if bases[index] == base => self.rows[index] == self.carriers,
                    Some(index) => {
                        bases[index] = base;
                        self.place_carriers(index, stride)
                    }
                    None => false,
                }
            })
    }

    fn place_carriers(&mut self, allele: usize, stride: usize) -> bool {
        bits::ones(&self.carriers).all(|slot| {
            let free = free_slot(&self.rows, slot, &self.carriers, stride);
            free.map(|free| bits::set(&mut self.rows[allele], free))
                .is_some()
        })
    }

    /// Other lines give the carriers of an allele that hides the base as reference. A copy that
    /// one of them gives a base keeps it.
    fn hide_bases(&mut self, stride: usize) {
        let hidden = std::mem::take(&mut self.rows[Row::Hidden as usize]);
        for slot in bits::ones(&hidden) {
            let unphased = self.rows[Row::Unphased as usize][slot / 64];
            let may_move = bits::get(
                &[slots::spread(slots::any(unphased, stride), stride)],
                slot % 64,
            );
            let free = free_slot(&self.rows, slot, &hidden, stride);
            if let Some(free) = free.filter(|&free| free == slot || may_move) {
                bits::set(&mut self.rows[Row::Missing as usize], free);
            }
        }
        self.rows[Row::Hidden as usize] = hidden;
    }
}

/// An unphased 1/2 may be split into 0/1 twice, so a taken slot passes to a free one.
fn free_slot(rows: &[Vec<u64>], slot: usize, carriers: &[u64], stride: usize) -> Option<usize> {
    let first = slot - slot % stride;
    let is_free = |&other: &usize| {
        !rows[..3].iter().any(|row| bits::get(row, other))
            && (other == slot
                || !bits::get(carriers, other) && !bits::get(&rows[Row::Absent as usize], other))
    };
    [slot]
        .into_iter()
        .chain(first..first + stride)
        .find(is_free)
}

/// Whether the record lists one of the carried `bases`, and gives it to no one.
fn lacks_carriers(record: &Record, bases: [u8; 3]) -> bool {
    let mut listed = Row::ALTERNATES.into_iter().zip(record.alternates);
    listed.any(|(row, base)| base != 0 && !record.has(row) && bases.contains(&base))
}
