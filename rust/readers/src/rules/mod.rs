//! The rules that turn records into sites and accessible bases, whatever their format.

mod assembler;
mod classify;
mod contig;
mod counts;
mod cut;
mod gaps;
mod layout;
mod mark;
mod members;
mod merge;
mod queue;
mod survey;
mod track;
mod walk;

use sweepcore_haplotypes::Cancel;

use crate::error::Result;
use crate::fasta::Fasta;
use crate::input::Format;
use crate::records::{Opening, Source, Table};
use crate::{Ancestral, Chunk, Description, Options, Summary};
use assembler::Assembler;
pub use mark::halfway;
use queue::Queue;

/// How many records on each side of a region can bear on its gaps.
pub const NEIGHBOURS: usize = gaps::FLANK + 1;

pub struct VariantReader {
    source: Box<dyn Source>,
    decoded: Vec<Table>,
    assembler: Assembler,
}

impl VariantReader {
    pub fn start(
        mut source: Box<dyn Source>,
        samples: Vec<String>,
        options: Options,
        cancel: &Cancel,
    ) -> Result<Self> {
        let fasta = match &options.ancestral {
            Ancestral::Fasta(path) => Some(Fasta::open(path, cancel)?),
            _ => None,
        };
        let opening = source
            .opening()
            .unwrap_or_else(|| Opening::new(samples.len()));
        let mut queue = Queue::new(options.bases(), source.numbering(), opening);
        while queue.looked_ahead().is_none() {
            match source.next(&mut || {}, cancel)? {
                Some(tables) => queue.extend(tables)?,
                None => queue.end(),
            }
        }
        let assembler = Assembler::new(queue, samples, options, fasta, &*source, cancel)?;
        Ok(Self {
            source,
            decoded: vec![],
            assembler,
        })
    }
}

impl Format for VariantReader {
    fn description(&self) -> &Description {
        &self.assembler.description
    }

    fn summary(&self) -> &Summary {
        &self.assembler.summary
    }

    fn step(&mut self, chunks: &mut Vec<Chunk>, cancel: &Cancel) -> Result<bool> {
        let assembler = &mut self.assembler;
        if assembler.queue.ended {
            assembler.advance(chunks, cancel)?;
            assembler.check_fasta_was_used()?;
            return Ok(false);
        }
        let mut advanced = Ok(());
        let mut advance = || {
            let queued = assembler.queue.extend(std::mem::take(&mut self.decoded));
            advanced = queued.and_then(|()| assembler.advance(chunks, cancel));
        };
        let decoded = self.source.next(&mut advance, cancel);
        advanced?;
        match decoded? {
            Some(tables) => self.decoded = tables,
            None => assembler.queue.end(),
        }
        Ok(true)
    }
}
