//! An ms file as a series of replicates.

use sweepcore_haplotypes::{Cancel, MAX_HAPLOTYPES, simd};

use super::REPLICATE_START;
use super::command::Command;
use super::lines::decode;
use super::replicate::{Collector, Replicate};
use crate::bytes::text::{lines, whole_lines};
use crate::bytes::{Blocks, PIECE_BYTES, Stream};
use crate::error::{Result, bail};

/// How many replicates are searched for one that lists its haplotypes.
const MAX_WITHOUT_SITES: usize = 100_000;

pub struct MsFile {
    pub haplotypes: usize,
    pub(super) command: Command,
    /// msABC writes no command, and numbers its loci, each of which has its own sample size.
    pub(super) sizes_vary: bool,
    pub(super) blocks: Blocks,
    collector: Collector,
    pub(super) ended: bool,
}

impl MsFile {
    pub fn open(mut stream: Stream, cancel: &Cancel) -> Result<Self> {
        let start = stream.peek(1 << 16, cancel)?;
        let command = Command::parse(lines(start).find(|it| !it.is_empty()).unwrap_or_default());
        let first = lines(start).find(|line| line.starts_with(REPLICATE_START));
        let mut file = Self {
            haplotypes: 0,
            sizes_vary: first == Some(b"//\t1") && command.haplotypes.is_none(),
            command,
            blocks: Blocks::new(stream, whole_lines, 16),
            collector: Collector::default(),
            ended: false,
        };
        file.haplotypes = file.count_haplotypes(cancel)?;
        if !(1..=MAX_HAPLOTYPES).contains(&file.haplotypes) {
            return Err(sweepcore_haplotypes::Error::HaplotypeCount(file.haplotypes).into());
        }
        Ok(file)
    }

    /// A replicate without sites lists no haplotypes, so this looks for the first with some.
    fn count_haplotypes(&mut self, cancel: &Cancel) -> Result<usize> {
        while !self.ended && self.collector.complete.len() < MAX_WITHOUT_SITES {
            self.blocks.piece_bytes = PIECE_BYTES.min(2 * self.blocks.piece_bytes);
            self.read(|| {}, cancel)?;
            let complete = &self.collector.complete;
            if let Some(first) = complete.iter().position(|it| it.haplotypes > 0) {
                // A lone replicate cut between two lines shows only against its command.
                let is_lone = self.ended && first + 1 == complete.len();
                let declared = self.command.haplotypes.filter(|_| is_lone);
                return Ok(complete[first].haplotypes.max(declared.unwrap_or(0)));
            }
        }
        match self.command.haplotypes {
            Some(declared) => Ok(declared),
            None => bail!(
                "no early replicate has a site, and no command gives the number of haplotypes"
            ),
        }
    }

    pub(super) fn take_replicates(&mut self) -> Vec<Replicate> {
        std::mem::take(&mut self.collector.complete)
    }

    /// Reads a little more, while `meanwhile` runs.
    pub(super) fn read(&mut self, meanwhile: impl FnOnce() + Send, cancel: &Cancel) -> Result<()> {
        let level = simd::level();
        let pieces = self
            .blocks
            .next(|text| decode(text, level), meanwhile, cancel);
        let lines = self.collector.lines;
        let Some(pieces) = pieces.map_err(|error| error.at(&format!("after line {lines}")))? else {
            self.ended = true;
            return self.collector.close();
        };
        pieces.into_iter().try_for_each(|it| self.collector.add(it))
    }
}
