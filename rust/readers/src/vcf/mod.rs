//! VCF and BCF files.

mod bcf;
mod columns;
mod genotypes;
mod header;
mod index;
mod samples;
mod text;
mod typed;

use std::path::{Path, PathBuf};

use sweepcore_haplotypes::Cancel;

use crate::bytes::text::whole_lines;
use crate::bytes::{Blocks, Stream, Whole};
use crate::error::{Error, Result};
use crate::names::same_contig;
use crate::records::{Numbering, Opening, Settings, Source, Status, Table};
use crate::rules::NEIGHBOURS;
use crate::{Kind, Options, match_contig};
use header::Header;

pub struct VariantFile {
    pub kind: Kind,
    pub header: Header,
    stream: Stream,
    path: PathBuf,
}

impl VariantFile {
    pub fn open(mut stream: Stream, path: &Path, kind: Kind, cancel: &Cancel) -> Result<Self> {
        let header = match kind {
            Kind::Bcf => bcf::read_header(&mut stream, cancel)?,
            _ => Header::read(&mut stream, cancel)?,
        };
        Ok(Self {
            kind,
            header,
            stream,
            path: path.into(),
        })
    }

    /// Names the region's contig as the file does, if that is known.
    pub fn start(self, options: &mut Options, cancel: &Cancel) -> Result<Box<dyn Source>> {
        let (mut loose_names, mut offsets, mut warnings) = (true, vec![], vec![]);
        if let Some(region) = &mut options.region {
            let declared = || self.header.contigs.names();
            let alike = declared().filter(|name| same_contig(name, &region.contig));
            loose_names = alike.count() < 2;
            if let Some(name) = match_contig(&region.contig, declared()) {
                region.contig = name.into();
            }
            if self.stream.is_bgzf_file()
                && let Some(index) = index::find(&self.path, &mut warnings)
            {
                offsets = index::offsets_before(&index, &self.header, region, cancel)?;
            }
        }
        let (numbering, count) = match self.kind {
            Kind::Bcf => (Numbering::Records, 0),
            _ => (Numbering::Lines, self.header.lines),
        };
        let (whole, decode): (Whole, Decode) = match self.kind {
            Kind::Bcf => (bcf::whole_records, bcf::decode),
            _ => (whole_lines, text::decode),
        };
        let mut source = Decoding {
            settings: Settings {
                loose_names,
                ..Settings::new(self.header.samples.len(), options)
            },
            header: self.header,
            blocks: Blocks::new(self.stream, whole, options.piece_bytes),
            decode,
            numbering,
            count,
            opening: None,
            warnings,
        };
        if !offsets.is_empty() {
            source.opening = Some(source.read_opening(cancel)?);
            source.numbering = Numbering::Indexed;
        }
        for offset in offsets {
            source.seek(offset, cancel)?;
            let is_early_enough = source.has_neighbours_before(options.bases().start, cancel)?;
            source.seek(offset, cancel)?;
            if is_early_enough {
                break;
            }
        }
        Ok(Box::new(source))
    }
}

/// The records of a piece of a block, numbered from 1, and how many numbers it used. After an
/// error that count is the place of the fault.
type Decoded = (Result<Table>, u64);
type Decode = fn(&[u8], &Header, &Settings) -> Decoded;

struct Decoding {
    header: Header,
    settings: Settings,
    blocks: Blocks,
    decode: Decode,
    numbering: Numbering,
    /// The lines or records so far.
    count: u64,
    opening: Option<Opening>,
    warnings: Vec<String>,
}

impl Source for Decoding {
    fn numbering(&self) -> Numbering {
        self.numbering
    }

    fn x_is_23(&self) -> bool {
        self.header.x_is_23
    }

    fn declares_ancestral(&self) -> bool {
        self.header.keys.number("AA").is_some()
    }

    fn opening(&self) -> Option<Opening> {
        self.opening.clone()
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    fn next(
        &mut self,
        meanwhile: &mut (dyn FnMut() + Send),
        cancel: &Cancel,
    ) -> Result<Option<Vec<Table>>> {
        let decode = |piece: &[u8]| (self.decode)(piece, &self.header, &self.settings);
        let pieces = self.blocks.next(decode, meanwhile, cancel);
        let pieces = pieces.map_err(|error| self.after_last_record(error))?;
        let renumber = |pieces: Vec<_>| pieces.into_iter().map(|it| self.renumber(it)).collect();
        pieces.map(renumber).transpose()
    }
}

impl Decoding {
    fn read_opening(&mut self, cancel: &Cancel) -> Result<Opening> {
        let mut opening = Opening::new(self.settings.samples);
        while !opening.is_complete {
            match self.next(&mut || {}, cancel)? {
                Some(tables) => tables.iter().for_each(|table| opening.add(table)),
                None => opening.is_complete = true,
            }
        }
        Ok(opening)
    }

    fn seek(&mut self, offset: u64, cancel: &Cancel) -> Result<()> {
        let sought = self.blocks.seek(offset, cancel);
        sought.map_err(|error| error.at("the index does not fit the file"))
    }

    /// Reads on, to see whether as many records come before a position as the rules can use.
    fn has_neighbours_before(&mut self, position: f64, cancel: &Cancel) -> Result<bool> {
        let mut found = 0;
        while let Some(tables) = self.next(&mut || {}, cancel)? {
            for table in tables {
                for (run, indices) in table.contig_runs() {
                    for record in &table.records[indices] {
                        if !run.wanted || record.start >= position || found == NEIGHBOURS {
                            return Ok(found == NEIGHBOURS);
                        }
                        found += usize::from(record.status == Status::Beside);
                    }
                }
            }
        }
        Ok(false)
    }

    fn renumber(&mut self, (table, count): Decoded) -> Result<Table> {
        let earlier = self.count;
        self.count += count;
        let mut table = table.map_err(|error| error.at(&self.numbering.place(self.count)))?;
        table.renumber(earlier);
        Ok(table)
    }

    fn after_last_record(&self, error: Error) -> Error {
        match self.numbering {
            Numbering::Indexed => error,
            numbering => error.at(&format!("after {}", numbering.place(self.count))),
        }
    }
}
