//! Tabix and CSI indexes, of which only one contig is kept.
//!
//! No declared count sizes an allocation, as it does in noodles, where a damaged index aborts.

use std::ops::Range;
use std::path::{Path, PathBuf};

use sweepcore_haplotypes::Cancel;

use super::header::Header;
use crate::bytes::Stream;
use crate::error::{Result, bail};
use crate::names::MAX_CONTIGS;
use crate::{Region, match_contig};

const MAX_BYTES: u64 = 1 << 28;
const TABIX_SHIFT: u32 = 14;
const TABIX_DEPTH: u32 = 5;
/// The columns and comment letter that come before the names of contigs.
const TABIX_SETTINGS: usize = 24;

/// The index that is as new as the file. Failing that, an older one gets a warning.
pub fn find(path: &Path, warnings: &mut Vec<String>) -> Option<PathBuf> {
    let candidates = [".csi", ".tbi"].map(|extension| {
        let mut name = path.as_os_str().to_owned();
        name.push(extension);
        PathBuf::from(name)
    });
    let existing = || candidates.iter().filter(|index| index.is_file());
    let current = existing().find(|index| is_current(index, path));
    if let (None, Some(old)) = (current, existing().next()) {
        warnings.push(format!(
            "the index {} is older than the file, so the whole file was read; \
             make it again with bcftools index -f",
            old.display()
        ));
    }
    current.cloned()
}

/// Virtual offsets ever further before the region, back to the start of its contig. There are
/// none if the index lacks the contig.
pub fn offsets_before(
    index_path: &Path,
    header: &Header,
    region: &Region,
    cancel: &Cancel,
) -> Result<Vec<u64>> {
    let contig = Stream::open(index_path, cancel)
        .and_then(|stream| Index { stream, cancel }.find(&region.contig, header))
        .map_err(|error| error.at(&format!("the index {} is damaged", index_path.display())))?;
    let start = region.bases.start as u64;
    let (mut offsets, mut back) = (vec![], 1 << 13);
    loop {
        offsets.extend(contig.first_offset(start.saturating_sub(back)));
        if back >= start {
            offsets.dedup();
            return Ok(offsets);
        }
        back = back.saturating_mul(4);
    }
}

fn is_current(index: &Path, file: &Path) -> bool {
    let modified = |path: &Path| path.metadata().and_then(|about| about.modified());
    let times = (modified(index), modified(file));
    matches!(times, (Ok(index), Ok(file)) if index >= file)
}

#[derive(Default)]
struct Contig {
    /// Runs of records as virtual offsets, each with the base at which its bin ends.
    chunks: Vec<(u64, Range<u64>)>,
    /// Bases, each with an offset before which no record reaches it.
    landmarks: Vec<(u64, u64)>,
}

impl Contig {
    /// Where the first record that reaches `base` or lies past it can start.
    fn first_offset(&self, base: u64) -> Option<u64> {
        let earlier = self.landmarks.iter().filter(|(start, _)| *start <= base);
        let nearest = earlier.min_by_key(|(start, offset)| (base - start, *offset));
        let least = nearest.map_or(0, |(_, offset)| *offset);
        let chunks = self.chunks.iter();
        let later = chunks.filter(|(end, chunk)| *end > base && chunk.end > least);
        later.map(|(_, chunk)| chunk.start).min()
    }
}

#[derive(Clone, Copy)]
struct Binning {
    is_csi: bool,
    shift: u32,
    depth: u32,
}

impl Binning {
    /// `None` for the bin past the last, which holds counts.
    fn bases(self, bin: u64) -> Option<Range<u64>> {
        let mut first = 0;
        for level in 0..=self.depth {
            let (count, shift) = (1 << (3 * level), self.shift + 3 * (self.depth - level));
            if bin < first + count {
                return Some((bin - first) << shift..(bin - first + 1) << shift);
            }
            first += count;
        }
        None
    }
}

struct Index<'a> {
    stream: Stream,
    cancel: &'a Cancel,
}

impl Index<'_> {
    fn find(mut self, name: &str, header: &Header) -> Result<Contig> {
        let (binning, contigs, tabix) = match self.take(4)?.as_slice() {
            b"TBI\x01" => {
                let binning = Binning {
                    is_csi: false,
                    shift: TABIX_SHIFT,
                    depth: TABIX_DEPTH,
                };
                let contigs = self.number::<4>()?;
                self.take(TABIX_SETTINGS)?;
                (binning, contigs, self.take_counted()?)
            }
            b"CSI\x01" => {
                let (shift, depth) = (self.number::<4>()?, self.number::<4>()?);
                if shift + 3 * depth > 62 {
                    bail!("its bins are impossibly large");
                }
                let binning = Binning {
                    is_csi: true,
                    shift: shift as u32,
                    depth: depth as u32,
                };
                let mut extra = self.take_counted()?;
                extra.drain(..extra.len().min(TABIX_SETTINGS + 4));
                (binning, self.number::<4>()?, extra)
            }
            _ => bail!("it is neither tabix nor CSI"),
        };
        if contigs > MAX_CONTIGS as u64 {
            bail!("it has more contigs than the limit of {MAX_CONTIGS}");
        }
        // The index of a BCF has no names, but the numbers of the header.
        let names = String::from_utf8_lossy(&tabix);
        let names = || names.split('\0').take(contigs as usize);
        let number = match match_contig(name, names()) {
            _ if tabix.is_empty() => header.contigs.number(name),
            found => names().position(|other| Some(other) == found),
        };
        let mut contig = Contig::default();
        if let Some(number) = number.filter(|&number| number < contigs as usize) {
            for _ in 0..=number {
                contig = self.read_contig(binning)?;
            }
        }
        Ok(contig)
    }

    fn read_contig(&mut self, binning: Binning) -> Result<Contig> {
        let mut contig = Contig::default();
        for _ in 0..self.count(8)? {
            let bases = binning.bases(self.number::<4>()?);
            if binning.is_csi {
                let offset = self.number::<8>()?;
                (contig.landmarks).extend(bases.as_ref().map(|bases| (bases.start, offset)));
            }
            for _ in 0..self.count(16)? {
                let chunk = self.number::<8>()?..self.number::<8>()?;
                (contig.chunks).extend(bases.as_ref().map(|bases| (bases.end, chunk)));
            }
        }
        if !binning.is_csi {
            for window in 0..self.count(8)? {
                (contig.landmarks).push((window << TABIX_SHIFT, self.number::<8>()?));
            }
        }
        Ok(contig)
    }

    /// A declared count of items that take at least `size` bytes each.
    fn count(&mut self, size: u64) -> Result<u64> {
        let count = self.number::<4>()?;
        if self.stream.position + count * size > MAX_BYTES {
            bail!(
                "it claims to be longer than the limit of {} MiB",
                MAX_BYTES >> 20
            );
        }
        Ok(count)
    }

    fn peek(&mut self, count: usize) -> Result<&[u8]> {
        match self.stream.peek(count, self.cancel)?.get(..count) {
            Some(bytes) => Ok(bytes),
            None => bail!("it is cut short"),
        }
    }

    fn number<const BYTES: usize>(&mut self) -> Result<u64> {
        let mut bytes = [0; 8];
        bytes[..BYTES].copy_from_slice(self.peek(BYTES)?);
        self.stream.consume(BYTES);
        Ok(u64::from_le_bytes(bytes))
    }

    fn take(&mut self, count: usize) -> Result<Vec<u8>> {
        let bytes = self.peek(count)?.to_vec();
        self.stream.consume(count);
        Ok(bytes)
    }

    fn take_counted(&mut self) -> Result<Vec<u8>> {
        let count = self.count(1)?;
        self.take(count as usize)
    }
}
