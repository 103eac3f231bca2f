//! Checks the order of records, and holds those in the region until they can be used.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use sweepcore_haplotypes::bits;

use super::NEIGHBOURS;
use super::contig::{Contig, Spent};
use crate::error::{Result, bail};
use crate::names::MAX_CONTIGS;
use crate::records::{
    ContigRun, Numbering, Opening, Record, Row, SORT, Status, Table, slots, unsorted,
};

pub struct Queue {
    pub contigs: VecDeque<Contig>,
    pub ended: bool,
    pub opening: Opening,
    pub passed_over: Vec<Arc<str>>,
    pub rejected_calls: u64,
    pub has_depth: bool,
    pub has_quality: bool,
    region: Range<f64>,
    numbering: Numbering,
    seen: HashSet<Arc<str>>,
    current: Option<Arc<str>>,
    last_start: f64,
    /// The copies that the last sample has in the last record with calls.
    last_ploidy: usize,
    /// The first phase set of each sample on this contig.
    phase_sets: Vec<Option<u64>>,
}

impl Queue {
    pub fn new(region: Range<f64>, numbering: Numbering, opening: Opening) -> Self {
        Self {
            contigs: VecDeque::new(),
            ended: false,
            opening,
            passed_over: vec![],
            rejected_calls: 0,
            has_depth: false,
            has_quality: false,
            region,
            numbering,
            seen: HashSet::new(),
            current: None,
            last_start: f64::NEG_INFINITY,
            last_ploidy: 0,
            phase_sets: vec![],
        }
    }

    /// How many contigs the first decisions rest on, once enough has been read.
    pub fn looked_ahead(&self) -> Option<usize> {
        if !(self.opening.is_complete || self.ended) {
            return None;
        }
        let mut spent = Spent::default();
        for (index, contig) in self.contigs.iter().enumerate() {
            spent.add_contig(contig);
            if contig.saw_enough || contig.complete && spent.is_enough() {
                return Some(index + 1);
            }
        }
        self.ended.then_some(self.contigs.len())
    }

    pub fn pop_surveyable(&mut self) -> Option<Contig> {
        let first = self.contigs.front()?;
        (first.complete || first.saw_enough).then(|| self.contigs.pop_front())?
    }

    pub fn end(&mut self) {
        self.ended = true;
        self.end_contig();
    }

    fn end_contig(&mut self) {
        if let Some(contig) = self.contigs.back_mut() {
            contig.complete = true;
        }
    }

    pub fn extend(&mut self, tables: Vec<Table>) -> Result<()> {
        for mut table in tables {
            self.rejected_calls += table.rejected_calls;
            self.has_depth |= table.has_depth;
            self.has_quality |= table.has_quality;
            self.check_last_call(&table)?;
            self.opening.add(&table);
            let runs = table.contig_runs().map(|(run, at)| (run.clone(), at));
            let runs: Vec<_> = runs.filter(|(_, indices)| !indices.is_empty()).collect();
            for (run, indices) in runs {
                if !self.ended {
                    self.add_run(&mut table, &run, indices)?;
                }
            }
        }
        Ok(())
    }

    /// A file cut after the `0` of its last `0|1` would seem to end in a haploid call.
    fn check_last_call(&mut self, table: &Table) -> Result<()> {
        let ploidy = |record: &Record| {
            let (stride, absent) = (usize::from(record.stride), table.row(record, Row::Absent));
            let slots = (table.samples - 1) * stride..table.samples * stride;
            let is_absent = |slot: usize| bits::get(&[slots::word(absent, slot / 64)], slot % 64);
            slots.filter(|&slot| !is_absent(slot)).count()
        };
        let mut called = table
            .records
            .iter()
            .rev()
            .filter(|record| record.has_calls());
        if let Some(last) = called.next() {
            let before = called.next().map_or(self.last_ploidy, ploidy);
            self.last_ploidy = ploidy(last);
            if let Some(line) = table.unterminated.filter(|_| self.last_ploidy < before) {
                let place = self.numbering.place(line);
                bail!("{place}: the file seems cut short, inside its last call");
            }
        }
        Ok(())
    }

    fn add_run(&mut self, table: &mut Table, run: &ContigRun, indices: Range<usize>) -> Result<()> {
        let numbering = self.numbering;
        let added = self
            .check_order(run, &table.records[indices.clone()])
            .and_then(|()| {
                if run.wanted {
                    self.unphase_later_sets(table, &indices);
                    self.keep(table, indices)?;
                }
                Ok(())
            });
        added.map_err(|error| error.at(&numbering.place(run.number)))?;
        let passed =
            !run.wanted || (self.contigs.back()).is_some_and(|last| last.after.len() == NEIGHBOURS);
        if self.numbering == Numbering::Indexed && passed {
            self.end();
        }
        Ok(())
    }

    /// The order within a run was checked as it was decoded.
    fn check_order(&mut self, run: &ContigRun, records: &[Record]) -> Result<()> {
        if self.current.as_ref() != Some(&run.name) {
            self.start_contig(run)?;
        } else if records[0].start < self.last_start {
            return Err(unsorted(&run.name, records[0].start, self.last_start));
        }
        self.last_start = records[records.len() - 1].start;
        Ok(())
    }

    fn start_contig(&mut self, run: &ContigRun) -> Result<()> {
        if !self.seen.insert(run.name.clone()) {
            bail!("contig {} comes again after another; {SORT}", run.name);
        } else if self.seen.len() > MAX_CONTIGS {
            bail!("there are more contigs than the limit of {MAX_CONTIGS}");
        }
        self.end_contig();
        self.current = Some(run.name.clone());
        self.phase_sets.clear();
        if run.wanted {
            self.contigs.push_back(Contig::new(run.name.clone()));
        } else if self.numbering == Numbering::Indexed && self.seen.len() == 1 {
            bail!("the index does not fit the file; make it again with bcftools index -f");
        } else {
            self.passed_over.push(run.name.clone());
        }
        Ok(())
    }

    /// A sample's phase is chromosome-wide only within the first phase set that it has.
    fn unphase_later_sets(&mut self, table: &mut Table, indices: &Range<usize>) {
        let from = |index| (table.phase_sets).partition_point(|call| call.record < index);
        for index in from(indices.start)..from(indices.end) {
            let call = table.phase_sets[index];
            self.phase_sets.resize(table.samples, None);
            if *self.phase_sets[call.sample].get_or_insert(call.name) != call.name {
                table.unphase(call);
            }
        }
    }

    /// Takes the table itself if all of it is wanted.
    fn keep(&mut self, table: &mut Table, indices: Range<usize>) -> Result<()> {
        let contig = self.contigs.back_mut().expect("a wanted contig is queued");
        if !table.has_outsiders && indices.len() == table.records.len() {
            return contig.push(std::mem::take(table));
        }
        let outside = |record: &Record| matches!(record.status, Status::Outside | Status::Beside);
        let (mut inside, mut first) = (Table::new(table.samples), indices.start);
        for records in table.records[indices].chunk_by(|a, b| outside(a) == outside(b)) {
            if outside(&records[0]) {
                for record in records.iter().filter(|r| r.status == Status::Beside) {
                    contig.add_neighbour(*record, self.region.start);
                }
            } else {
                inside.extend(table, first..first + records.len());
            }
            first += records.len();
        }
        contig.push(inside)
    }
}
