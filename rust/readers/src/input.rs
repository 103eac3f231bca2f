use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sweepcore_haplotypes::{Cancel, Haplotypes};

use crate::bytes::Stream;
use crate::bytes::text::CR_ALONE;
use crate::error::{Result, bail};
use crate::ms::{self, MsFile, MsReader};
use crate::records::{ArrayBlock, ArraySource};
use crate::rules::VariantReader;
use crate::vcf::VariantFile;
use crate::{Calls, Options, Summary};

/// For each thread, as all of them wait between batches.
const BATCH_BYTES: usize = 4 << 20;
const MAX_BATCH_SCALE: usize = 16;
/// Bounds the wait between batches when little is kept, so that progress shows.
const BATCH_STEPS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Vcf,
    Bcf,
    Ms,
    Arrays,
}

/// A stretch of one contig in one population. A contig's chunks have abutting spans.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub contig: Arc<str>,
    pub population: usize,
    pub haplotypes: Haplotypes,
    /// Whether this ends the contig for this population.
    pub last: bool,
}

/// What a reader decides before its first chunk.
#[derive(Clone, Debug)]
pub struct Description {
    pub calls: Calls,
    /// Whether most sites have an ancestral allele.
    pub polarised: bool,
    /// Whether any site might have one, even if the first do not.
    pub may_be_polarised: bool,
    /// For each population, the ploidy of its samples on the first contig.
    pub ploidy: Vec<Vec<u8>>,
    /// The contigs that the first records are on.
    pub first_contigs: Vec<Arc<str>>,
    /// The length of every contig, for simulated data.
    pub length: Option<f64>,
}

pub(crate) trait Format: Send {
    fn description(&self) -> &Description;
    fn summary(&self) -> &Summary;
    /// Reads a little more, and says whether there is more still.
    fn step(&mut self, chunks: &mut Vec<Chunk>, cancel: &Cancel) -> Result<bool>;
}

enum Opened {
    Variants(VariantFile),
    Ms(MsFile),
    Arrays(ArraySource),
}

/// An input whose format and samples are known.
pub struct Input {
    opened: Opened,
    bytes_read: Arc<AtomicU64>,
}

impl Input {
    /// Tells the format by content. The path `-` is standard input.
    pub fn open(path: &Path, cancel: &Cancel) -> Result<Self> {
        let mut stream = Stream::open(path, cancel)?;
        let bytes_read = stream.bytes_read();
        let start = stream.peek(1 << 16, cancel)?;
        let opened = match kind_of(start)? {
            Kind::Ms => Opened::Ms(MsFile::open(stream, cancel)?),
            kind => Opened::Variants(VariantFile::open(stream, path, kind, cancel)?),
        };
        Ok(Self { opened, bytes_read })
    }

    /// Genotypes that another library has read, which then follow the rules of a VCF.
    pub fn from_arrays(
        samples: Vec<String>,
        blocks: impl Iterator<Item = Result<ArrayBlock>> + Send + 'static,
    ) -> Self {
        Self {
            opened: Opened::Arrays(ArraySource::new(samples, Box::new(blocks))),
            bytes_read: Arc::default(),
        }
    }

    pub fn kind(&self) -> Kind {
        match &self.opened {
            Opened::Variants(file) => file.kind,
            Opened::Ms(_) => Kind::Ms,
            Opened::Arrays(_) => Kind::Arrays,
        }
    }

    /// In an ms file these are the haplotypes, numbered from 1.
    pub fn samples(&self) -> Vec<String> {
        match &self.opened {
            Opened::Variants(file) => file.header.samples.clone(),
            Opened::Ms(file) => (1..=file.haplotypes).map(|row| row.to_string()).collect(),
            Opened::Arrays(source) => source.samples.clone(),
        }
    }

    /// The contigs that the header declares, which need not be all that have records.
    pub fn contigs(&self) -> Vec<String> {
        match &self.opened {
            Opened::Variants(file) => file.header.contigs.names().map(Into::into).collect(),
            _ => vec![],
        }
    }

    /// Looks ahead, as far as is needed for the [`Description`].
    pub fn start(self, mut options: Options, cancel: &Cancel) -> Result<Reader> {
        let samples = self.samples();
        let mut chosen = options.populations.iter().flatten().chain(&options.haploid);
        if let Some(index) = chosen.find(|&&index| index >= samples.len()) {
            bail!("there is no sample {index} among {}", samples.len());
        }
        let format: Box<dyn Format> = match self.opened {
            Opened::Ms(file) => Box::new(MsReader::start(file, options)?),
            Opened::Variants(file) => {
                let source = file.start(&mut options, cancel)?;
                Box::new(VariantReader::start(source, samples, options, cancel)?)
            }
            Opened::Arrays(source) => {
                let source = source.start(&options);
                Box::new(VariantReader::start(source, samples, options, cancel)?)
            }
        };
        Ok(Reader {
            format,
            bytes_read: self.bytes_read,
            finished: false,
        })
    }
}

fn kind_of(start: &[u8]) -> Result<Kind> {
    const OTHERS: [(&[u8], &str); 9] = [
        (b"BZh", "compressed with bzip2; pipe it through bzcat"),
        (b"\xfd7zXZ", "compressed with xz; pipe it through xzcat"),
        (
            b"\x28\xb5\x2f\xfd",
            "compressed with zstd; pipe it through zstdcat",
        ),
        (b"PK\x03\x04", "a zip archive; unpack it first"),
        (b"\x1f\x8b", "compressed twice; pipe it through zcat"),
        (b"\xff\xfe", "UTF-16 text; save it as UTF-8"),
        (b"\xfe\xff", "UTF-16 text; save it as UTF-8"),
        (
            b"\x89KAS",
            "a tree sequence, which must be an uncompressed file",
        ),
        (b"TBI\x01", "an index; give the VCF beside it"),
    ];
    if let Some((_, what)) = OTHERS.iter().find(|(magic, _)| start.starts_with(magic)) {
        bail!("this is {what}");
    }
    let lines = || start.split(|&byte| byte == b'\n' || byte == b'\r');
    let has_line = |prefix: &[u8]| lines().any(|line| line.starts_with(prefix));
    if start.starts_with(b"BCF") {
        Ok(Kind::Bcf)
    } else if start.trim_ascii().is_empty() {
        bail!("the file is empty")
    } else if has_line(b"##fileformat=VCF") || has_line(b"#CHROM") {
        Ok(Kind::Vcf)
    } else if has_line(ms::REPLICATE_START) {
        if !start.contains(&b'\n') && start.contains(&b'\r') {
            bail!("{CR_ALONE}");
        }
        Ok(Kind::Ms)
    } else if start.starts_with(b"##") {
        Ok(Kind::Vcf)
    } else {
        bail!(
            "this is not VCF, BCF, ms or a tree sequence: it starts with {}",
            crate::error::quoted(lines().find(|line| !line.is_empty()).unwrap_or_default())
        )
    }
}

pub struct Reader {
    format: Box<dyn Format>,
    bytes_read: Arc<AtomicU64>,
    finished: bool,
}

impl Reader {
    pub fn description(&self) -> &Description {
        self.format.description()
    }

    /// Complete once the last batch has been read.
    pub fn summary(&self) -> &Summary {
        self.format.summary()
    }

    /// How much of the file, as stored, has been read.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// A few megabytes of chunks, possibly none; `None` at the end or after an error.
    pub fn next_batch(&mut self, cancel: &Cancel) -> Result<Option<Vec<Chunk>>> {
        if std::mem::replace(&mut self.finished, true) {
            return Ok(None);
        }
        let (mut batch, mut bytes, mut more) = (vec![], 0, true);
        for _ in 0..BATCH_STEPS {
            let known = batch.len();
            cancel.check()?;
            more = self.format.step(&mut batch, cancel)?;
            bytes += batch[known..].iter().map(size_of_chunk).sum::<usize>();
            if !more || bytes >= BATCH_BYTES * rayon::current_num_threads().min(MAX_BATCH_SCALE) {
                break;
            }
        }
        self.finished = !more;
        Ok(Some(batch))
    }
}

fn size_of_chunk(Chunk { haplotypes, .. }: &Chunk) -> usize {
    size_of::<Chunk>() + size_of_val(haplotypes.alleles()) + size_of_val(haplotypes.positions())
}
