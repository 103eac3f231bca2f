//! Whether records list invariant sites too. Only fixed columns count, as those are read outside
//! a region as well, which thus gets the same answer as the whole file.

use std::sync::Arc;

use super::{Listed, Record, Table};

/// Fewer positions than this say nothing against the start of the file.
const ENOUGH_POSITIONS: u64 = 32;
/// Fewer invariant positions than this can abut by chance.
const ENOUGH_ABUTTING: u64 = 16;
/// An opening ends after this many records that pass FILTER, or calls in them, or of any kind.
const OPENING_RECORDS: u64 = 1000;
const OPENING_CALLS: u64 = 16 << 20;
const OPENING_ANY_RECORDS: u64 = 100_000;
/// Or after this many, if they are plainly variants.
const OPENING_VARIANTS: u64 = 100;

/// Counts of positions that pass FILTER.
#[derive(Clone, Copy, Default)]
pub struct Listing {
    positions: u64,
    /// Those that are blocks, or that the next record follows at once.
    joined: u64,
    invariant: u64,
    /// Those that are both.
    abutting: u64,
    /// The position in hand, which is not yet counted.
    open: Option<Record>,
}

impl Listing {
    pub fn add(&mut self, record: &Record) {
        if let Some(open) = self.open.filter(|open| open.start != record.start) {
            self.close(record.start <= open.end);
        }
        if record.listed != Listed::Failed {
            let open = self.open.get_or_insert(*record);
            (open.listed, open.end) = (open.listed.max(record.listed), open.end.max(record.end));
        }
    }

    /// Says that the next record, if there is any, is not the one after the last.
    pub fn interrupt(&mut self) {
        self.close(false);
    }

    fn close(&mut self, abuts: bool) {
        if let Some(Record { listed, .. }) = self.open.take() {
            let (is_joined, is_invariant) =
                (abuts || listed == Listed::Block, listed != Listed::Variant);
            self.positions += 1;
            self.joined += u64::from(is_joined);
            self.invariant += u64::from(is_invariant);
            self.abutting += u64::from(is_joined && is_invariant);
        }
    }

    /// Takes what the file's opening showed, which only clear evidence overrules.
    pub fn is_all_sites(mut self, file: Option<bool>) -> bool {
        self.interrupt();
        match file {
            Some(true) => !self.refutes(),
            Some(false) => self.proves(),
            None => self.suggests(),
        }
    }

    fn has_many_invariant(&self) -> bool {
        20 * self.invariant >= self.positions || 10 * self.joined >= 9 * self.positions
    }

    /// A subset of samples also leaves records without ALT, but fewer of those are adjacent.
    fn suggests(&self) -> bool {
        self.abutting > 0
            && 3 * self.abutting >= 2 * (self.invariant - 1)
            && self.has_many_invariant()
            && (self.abutting >= ENOUGH_ABUTTING || 2 * self.joined + 1 >= self.positions)
    }

    /// The share that abuts must be some three standard errors above that of [`Self::suggests`].
    fn proves(&self) -> bool {
        self.abutting >= ENOUGH_ABUTTING
            && 3 * self.abutting >= 2 * self.invariant + 4 * self.invariant.isqrt()
            && self.has_many_invariant()
    }

    fn refutes(&self) -> bool {
        self.positions >= ENOUGH_POSITIONS && !self.has_many_invariant()
    }
}

/// The first records of a file, whatever the region.
#[derive(Clone)]
pub struct Opening {
    contig: Option<Arc<str>>,
    listing: Listing,
    records: u64,
    passes_left: u64,
    pub is_complete: bool,
}

impl Opening {
    pub fn new(samples: usize) -> Self {
        let affordable = OPENING_CALLS / samples.max(1) as u64;
        Self {
            contig: None,
            listing: Listing::default(),
            records: 0,
            passes_left: affordable.clamp(ENOUGH_POSITIONS, OPENING_RECORDS),
            is_complete: false,
        }
    }

    pub fn add(&mut self, table: &Table) {
        for (run, indices) in table.contig_runs() {
            if self.is_complete {
                return;
            }
            if self
                .contig
                .replace(run.name.clone())
                .is_some_and(|last| last != run.name)
            {
                self.listing.interrupt();
            }
            for record in &table.records[indices] {
                self.add_record(record);
                if self.is_complete {
                    break;
                }
            }
        }
    }

    fn add_record(&mut self, record: &Record) {
        self.listing.add(record);
        self.records += 1;
        self.passes_left -= u64::from(record.listed != Listed::Failed);
        self.is_complete = self.passes_left == 0
            || self.records == OPENING_ANY_RECORDS
            || self.listing.positions >= OPENING_VARIANTS && self.listing.refutes();
    }

    /// `None` if nearly all of a long opening fails FILTER.
    pub fn is_all_sites(&self) -> Option<bool> {
        let is_blind =
            self.records == OPENING_ANY_RECORDS && self.listing.positions < ENOUGH_POSITIONS;
        (!is_blind).then(|| self.listing.is_all_sites(None))
    }
}
