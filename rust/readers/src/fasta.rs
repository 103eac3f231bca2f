//! Ancestral alleles from a FASTA file, which is streamed rather than held.

use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use sweepcore_haplotypes::Cancel;

use crate::bytes::Stream;
use crate::bytes::text::{CR_ALONE, lines};
use crate::error::{Error, Result, bail};
use crate::names::{ByContig, MAX_CONTIGS};

const MAX_HEADER_BYTES: usize = 1 << 16;

/// Ensembl names its sequences like `ANCESTOR_for_chromosome:GRCh37:2:1:243199373:1`.
fn contig_name(header: &[u8]) -> String {
    let header = String::from_utf8_lossy(header);
    let name = header.split_whitespace().next().unwrap_or_default();
    let ensembl = (name.strip_prefix("ANCESTOR_for_")).and_then(|rest| rest.split(':').nth(2));
    ensembl.unwrap_or(name).to_owned()
}

/// Where the bases of each sequence start, as far as the file has been searched.
struct Sequences {
    stream: Stream,
    starts: ByContig<u64>,
    count: usize,
}

impl Sequences {
    /// Only the very name ends the search early, as a later one could match better.
    fn find(&mut self, contig: &str, cancel: &Cancel) -> Result<Option<u64>> {
        if !self.starts.has_exactly(contig) {
            while self.list_next(cancel)?.is_some_and(|name| name != contig) {}
        }
        Ok(self.starts.get(contig).copied())
    }

    fn list_next(&mut self, cancel: &Cancel) -> Result<Option<String>> {
        loop {
            let text = self.stream.peek(MAX_HEADER_BYTES, cancel)?;
            if let Some(header) = text.strip_prefix(b">") {
                let length = memchr::memchr(b'\n', header).unwrap_or(header.len());
                if length + 1 >= MAX_HEADER_BYTES {
                    bail!("a header is longer than the limit of 64 KiB");
                } else if header[..length].trim_ascii_end().contains(&b'\r') {
                    bail!("{CR_ALONE}");
                } else if self.count == MAX_CONTIGS {
                    bail!("there are more sequences than the limit of {MAX_CONTIGS}");
                }
                let name = contig_name(&header[..length]);
                self.stream.consume(length + 1);
                self.starts.insert(name.clone(), self.stream.position);
                self.count += 1;
                return Ok(Some(name));
            }
            let bases = up_to_header(text);
            if self.count == 0 && (bases.is_empty() || !bases.trim_ascii().is_empty()) {
                bail!("this is not FASTA: it does not start with '>'");
            }
            match bases.len() {
                0 => return Ok(None),
                length => self.stream.consume(length),
            }
        }
    }
}

fn named(path: &Path, error: Error) -> Error {
    error.at(&format!("ancestral alleles {}", path.display()))
}

fn up_to_header(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(b'>', text).unwrap_or(text.len())]
}

/// Inflates a file into one without a name, in which each byte has the same position.
fn inflated(path: &Path, cancel: &Cancel) -> Result<Stream> {
    let (mut stream, mut copy) = (Stream::open(path, cancel)?, tempfile::tempfile()?);
    copy.seek(SeekFrom::Start(stream.position))?;
    while let text @ [_, ..] = stream.peek(1, cancel)? {
        copy.write_all(text)?;
        let length = text.len();
        stream.consume(length);
    }
    Ok(Stream::of_plain_file(copy))
}

pub struct Fasta {
    path: PathBuf,
    sequences: Sequences,
    /// Whether it has had any contig that was asked for.
    pub was_used: bool,
    stream: Stream,
    /// The contig being looked up, and whether the file has it.
    current: (String, bool),
    bases: Vec<u8>,
    bases_start: usize,
}

impl Fasta {
    pub fn open(path: &Path, cancel: &Cancel) -> Result<Self> {
        let open = || {
            if !path.metadata()?.is_file() {
                bail!("this must be a file, as it is read more than once");
            }
            let mut sequences = Sequences {
                stream: Stream::open(path, cancel)?,
                starts: ByContig::default(),
                count: 0,
            };
            sequences.list_next(cancel)?;
            Ok(Self {
                path: path.into(),
                sequences,
                was_used: false,
                stream: Stream::open(path, cancel)?,
                current: Default::default(),
                bases: vec![],
                bases_start: 0,
            })
        };
        open().map_err(|error| named(path, error))
    }

    /// Where the contig's bases start.
    pub fn find(&mut self, contig: &str, cancel: &Cancel) -> Result<Option<u64>> {
        let start = self.sequences.find(contig, cancel);
        let start = start.map_err(|error| named(&self.path, error))?;
        self.was_used |= start.is_some();
        Ok(start)
    }

    /// Does nothing if this is the current contig.
    pub fn go_to(&mut self, contig: &str, cancel: &Cancel) -> Result<()> {
        if self.current.0 == contig {
            return Ok(());
        }
        let start = self.find(contig, cancel)?;
        self.current = (contig.into(), start.is_some());
        self.bases.clear();
        self.bases_start = 0;
        let Some(start) = start else {
            return Ok(());
        };
        // Going back in a compressed file would mean reading it again for each contig.
        if start < self.stream.position && !self.stream.is_plain_file() {
            let place = format!("inflating {} into a temporary file", self.path.display());
            self.stream = inflated(&self.path, cancel).map_err(|error| error.at(&place))?;
        }
        while self.stream.position != start {
            let ahead = start.wrapping_sub(self.stream.position);
            match self.stream.peek(1, cancel)?.len() as u64 {
                held if ahead > held && self.stream.is_plain_file() => {
                    self.stream.seek(start, cancel)?;
                }
                0 => bail!("{} changed while it was read", self.path.display()),
                held => self.stream.consume(held.min(ahead) as usize),
            }
        }
        Ok(())
    }

    /// The base in upper case, or 0 without the contig. Positions must not decrease.
    pub fn base(&mut self, position: usize, cancel: &Cancel) -> Result<u8> {
        if !self.current.1 {
            return Ok(0);
        }
        while position >= self.bases_start + self.bases.len() {
            self.bases_start += self.bases.len();
            self.bases.clear();
            let text = up_to_header(self.stream.peek(1, cancel)?);
            if text.is_empty() {
                bail!(
                    "this is past the end of the contig in {}, which has {} bases; \
                     are both on the same assembly?",
                    self.path.display(),
                    self.bases_start
                );
            }
            for line in lines(text) {
                if line.iter().fold(false, |any, &byte| any | (byte <= b' ')) {
                    self.bases.extend(line.iter().filter(|&&byte| byte > b' '));
                } else {
                    self.bases.extend_from_slice(line);
                }
            }
            let length = text.len();
            self.stream.consume(length);
        }
        Ok(self.bases[position - self.bases_start].to_ascii_uppercase())
    }
}
