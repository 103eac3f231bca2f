//! The parts of a header that are needed: samples, contigs, and the keys that BCF numbers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use sweepcore_haplotypes::{Cancel, MAX_HAPLOTYPES};

use crate::bytes::Stream;
use crate::bytes::text::{CR_ALONE, count, lines, parse_whole};
use crate::error::{Result, bail, invalid, quoted};
use crate::names::{MAX_CONTIGS, same_contig};

const MAX_BYTES: usize = 1 << 28;
const MAX_SAMPLES: usize = MAX_HAPLOTYPES / 2;
/// In any assembly, or up to its last marker.
const HUMAN_X_BASES: Range<u64> = 150_000_000..160_000_000;
const COLUMNS: [&str; 9] = [
    "#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT",
];

/// Names, numbered in order of first appearance unless a line gives its own IDX.
#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    numbers: HashMap<String, usize>,
    names: BTreeMap<usize, String>,
}

impl Dictionary {
    fn add(&mut self, name: &str, number: Option<usize>) {
        if !self.numbers.contains_key(name) {
            let next = self.names.last_key_value().map_or(0, |(last, _)| last + 1);
            self.numbers.insert(name.into(), number.unwrap_or(next));
            self.names.insert(number.unwrap_or(next), name.into());
        }
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    pub fn name(&self, number: usize) -> Option<&str> {
        self.names.get(&number).map(String::as_str)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.values().map(String::as_str)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Header {
    pub samples: Vec<String>,
    pub contigs: Dictionary,
    /// The IDs of FILTER, INFO and FORMAT.
    pub keys: Dictionary,
    pub lines: u64,
    /// The letters that the file's version keeps out of contig names.
    pub frowned_on: &'static [char],
    /// Whether contig 23 is as long as the human X, which PLINK so names.
    pub x_is_23: bool,
}

pub fn check_length(bytes: usize) -> Result<()> {
    if bytes > MAX_BYTES {
        bail!(
            "the header is longer than the limit of {} MiB",
            MAX_BYTES >> 20
        );
    }
    Ok(())
}

impl Header {
    /// Leaves the stream at the first record.
    pub fn read(stream: &mut Stream, cancel: &Cancel) -> Result<Self> {
        let (mut length, mut lines, mut size) = (0, 0, 1 << 16);
        loop {
            let text = stream.peek(size, cancel)?;
            let start = length;
            let mut ends = memchr::memchr_iter(b'\n', &text[start..]).map(|at| start + at + 1);
            let last = ends.find(|&end| {
                let line = text[std::mem::replace(&mut length, end)..end].trim_ascii_end();
                lines += 1;
                !is_meta(line) || lines > MAX_CONTIGS
            });
            if let Some(end) = last.or((text.len() < size).then_some(text.len())) {
                let header = Self::parse(&text[..end])?;
                stream.consume(end);
                return Ok(header);
            }
            check_length(size)?;
            size = (2 * size).min(MAX_BYTES + 1);
        }
    }

    pub fn parse(text: &[u8]) -> Result<Self> {
        if count(b'\n', text) > MAX_CONTIGS {
            bail!("the header has more lines than the limit of {MAX_CONTIGS}");
        }
        let mut header = Self::default();
        header.keys.add("PASS", None);
        for line in lines(text) {
            header.lines += 1;
            let number = header.lines;
            if line.contains(&b'\r') {
                bail!("line {number}: {CR_ALONE}");
            } else if line.starts_with(b"#CHROM") {
                let samples = read_samples(line);
                header.samples = samples.map_err(|error| error.at(&format!("line {number}")))?;
                return Ok(header);
            } else if !is_meta(line) {
                bail!(
                    "line {number}: {} comes before the #CHROM line",
                    quoted(line)
                );
            }
            header.read_meta(&String::from_utf8_lossy(line));
        }
        bail!("the file ends before the #CHROM line")
    }

    fn read_meta(&mut self, line: &str) {
        if let Some(version) = line.strip_prefix("##fileformat=VCFv") {
            self.frowned_on = match version {
                // The conformance set of 4.3 fails these two as well.
                "4.3" => &[' ', ',', ':', '*'],
                _ if version > "4.3" => &[' ', ','],
                _ => &[],
            };
        }
        let Some((kind, fields)) = line.split_once("=<") else {
            return;
        };
        let dictionary = match kind {
            "##contig" => &mut self.contigs,
            "##FILTER" | "##INFO" | "##FORMAT" => &mut self.keys,
            _ => return,
        };
        let value = |key| value_of(key, fields.trim_end_matches('>'));
        let number = |key| parse_whole(value(key)?.as_bytes());
        if let Some(name) = value("ID=") {
            dictionary.add(name, number("IDX=").map(|number| number as usize));
            self.x_is_23 |= same_contig(name, "23")
                && number("length=").is_some_and(|bases| HUMAN_X_BASES.contains(&bases));
        }
    }
}

fn is_meta(line: &[u8]) -> bool {
    line.is_empty() || line.starts_with(b"#") && !line.starts_with(b"#CHROM")
}

/// Fields come in any order, and quoted text may hold commas and escaped quotes.
fn value_of<'a>(key: &str, fields: &'a str) -> Option<&'a str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let mut fields = fields.split(|letter| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        letter == ',' && !is_quoted
    });
    fields.find_map(|field| field.trim().strip_prefix(key))
}

fn read_samples(line: &[u8]) -> Result<Vec<String>> {
    let line = str::from_utf8(line)
        .map_err(|_| invalid!("the sample names are not UTF-8; save the file as UTF-8"))?;
    let columns = line.split('\t').map(str::trim);
    let columns: Vec<_> = columns.take(COLUMNS.len() + MAX_SAMPLES + 1).collect();
    if columns.len() < 8 || columns.iter().zip(COLUMNS).any(|(a, b)| *a != b) {
        bail!(
            "the columns must start {}, separated by tabs",
            COLUMNS.join(" ")
        );
    }
    let samples = columns.get(COLUMNS.len()..).unwrap_or_default();
    if columns.len() == COLUMNS.len() {
        bail!("there is a FORMAT column but no sample");
    } else if samples.len() > MAX_SAMPLES {
        bail!("there are more samples than the limit of {MAX_SAMPLES}");
    }
    let mut seen = HashSet::new();
    match samples
        .iter()
        .find(|&&name| name.is_empty() || !seen.insert(name))
    {
        Some(&"") => bail!("a sample has no name"),
        Some(name) => bail!("two samples are named {}", quoted(name.as_bytes())),
        None => Ok(samples.iter().map(|&name| name.into()).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_hides_no_field() {
        let fields = r#"Description="a \",ID=no,\\",IDX=4,ID=yes"#;
        assert_eq!(value_of("ID=", fields), Some("yes"));
        assert_eq!(value_of("IDX=", fields), Some("4"));
    }
}
