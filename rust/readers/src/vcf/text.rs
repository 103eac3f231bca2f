//! The fixed columns of VCF lines.

use fearless_simd::{Simd, dispatch};

use super::Decoded;
use super::header::Header;
use super::samples::{SampleReader, block_length};
use crate::bytes::lanes::{Field, equal, line_end, load, lowest};
use crate::bytes::text::{count, parse_whole, same_short};
use crate::error::{Error, Result, bail, invalid, quoted};
use crate::records::{Encoder, Settings, Status, ancestral_base};

pub fn decode(piece: &[u8], header: &Header, settings: &Settings) -> Decoded {
    let mut decoder = Decoder {
        encoder: Encoder::new(settings),
        samples: SampleReader::new(&header.samples),
        contig: None,
        header,
        lines: 0,
    };
    let read = dispatch!(settings.level, simd => decoder.read_lines(simd, piece));
    let mut table = decoder.encoder.table;
    if !piece.ends_with(b"\n") && !table.records.is_empty() {
        table.unterminated = Some(decoder.lines);
    }
    (read.map(|()| table), decoder.lines)
}

struct Decoder<'a> {
    encoder: Encoder<'a>,
    samples: SampleReader<'a>,
    contig: Option<&'a [u8]>,
    header: &'a Header,
    lines: u64,
}

impl<'a> Decoder<'a> {
    #[inline(always)]
    fn read_lines<S: Simd>(&mut self, simd: S, mut onwards: &'a [u8]) -> Result<()> {
        while !onwards.is_empty() {
            let end = line_end(simd, onwards);
            let length = onwards[..end].trim_ascii_end().len();
            self.lines += 1;
            if length > 0 {
                self.read(simd, Field { onwards, length })?;
            }
            onwards = onwards.get(end + 1..).unwrap_or_default();
        }
        Ok(())
    }

    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, line: Field<'a>) -> Result<()> {
        let (text, samples) = (line.bytes(), self.header.samples.len());
        if text[0] == b'#' {
            bail!("a header line among the records; join VCFs with bcftools concat");
        }
        let (tabs, found) = first_tabs(simd, line);
        if found != if samples > 0 { 9 } else { 7 } {
            return Err(wrong_columns(text, self.header));
        }
        let column = |index: usize| &text[tabs[index - 1] + 1..tabs[index]];
        let (chrom, pos, reference, alt) = (&text[..tabs[0]], column(1), column(3), column(4));
        let info = line.part(tabs[6] + 1, tabs[7]);
        if !self.contig.is_some_and(|known| same_short(known, chrom)) {
            self.start_contig(chrom)?;
        }
        let Some(position) = parse_whole(pos) else {
            bail!("POS must be a whole number, not {}", quoted(pos));
        };
        if !self.encoder.alleles.read_snp(reference, alt) {
            let alternates = alt.split(|&byte| byte == b',').filter(|_| alt != b".");
            self.encoder.alleles.read(reference, alternates)?;
        }
        let (format, calls) = match samples {
            0 => (&text[..0], line),
            _ => (column(8), line.part(tabs[8] + 1, line.length)),
        };
        let mut end = position;
        if self.encoder.alleles.status == Status::Invariant {
            let length = || block_length(format, calls.bytes()).max(reference.len() as u64);
            let stated = info_value(simd, info, b"END=").and_then(parse_whole);
            end = stated
                .unwrap_or_else(|| position + length() - 1)
                .max(position);
        }
        let passed = matches!(column(6), b"PASS" | b"." | b"");
        let has_all_columns = || count(b'\t', calls.bytes()) + 1 == samples;
        if !(self.encoder).begin(position as f64 - 1.0, end as f64, passed)? {
            if samples > 0 && !has_all_columns() {
                return Err(wrong_columns(text, self.header));
            }
            return Ok(());
        }
        match (self.samples).read(simd, format, calls, &mut self.encoder) {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(_) if !has_all_columns() => return Err(wrong_columns(text, self.header)),
            Err(error) => return Err(error),
        }
        let mut ancestral = 0;
        if self.encoder.settings.reads_ancestral()
            && let Some(value) = info_value(simd, info, b"AA=")
        {
            ancestral = ancestral_base(value, reference.len());
        }
        self.encoder.finish(simd, ancestral)
    }

    /// `<1>` is contig 1. A name that the version frowns on is taken if the header declares it.
    #[cold]
    fn start_contig(&mut self, chrom: &'a [u8]) -> Result<()> {
        let bare = match chrom.trim_ascii() {
            [b'<', name @ .., b'>'] | name => name,
        };
        let name = str::from_utf8(bare).unwrap_or_default();
        if name.is_empty() || name.contains(['<', '>', '"', '\0', '\u{feff}']) {
            bail!("{} is not a valid contig name", quoted(chrom));
        } else if name.contains(self.header.frowned_on)
            && self.header.contigs.number(name).is_none()
        {
            let name = quoted(chrom);
            bail!("a contig named like {name} needs a ##contig line in the header");
        }
        self.encoder.set_contig(name.into(), self.lines);
        self.contig = Some(chrom);
        Ok(())
    }
}

/// The offsets of up to nine tabs, and how many there are. The line's end stands for the others.
#[inline(always)]
fn first_tabs<S: Simd>(simd: S, line: Field) -> ([usize; 9], usize) {
    let (mut offsets, mut found, mut start) = ([line.length; 9], 0, 0);
    while start < line.length && found < 9 {
        let mut tabs = equal(load(simd, line.onwards, start), b'\t') & lowest(line.length - start);
        while tabs != 0 && found < 9 {
            offsets[found] = start + tabs.trailing_zeros() as usize;
            (found, tabs) = (found + 1, tabs & (tabs - 1));
        }
        start += 64;
    }
    (offsets, found)
}

#[cold]
fn wrong_columns(line: &[u8], header: &Header) -> Error {
    let found = count(b'\t', line) + 1;
    let expected = 8 + usize::from(!header.samples.is_empty()) + header.samples.len();
    let hint = match found {
        1 if line.contains(&b' ') => "; columns are separated by tabs",
        _ if found < expected => "; is the file cut short?",
        _ => "",
    };
    invalid!("{found} columns where the header has {expected}{hint}")
}

/// `key` ends in its `=`.
#[inline(always)]
fn info_value<'a, S: Simd>(simd: S, info: Field<'a>, key: &[u8]) -> Option<&'a [u8]> {
    let (text, mut start) = (info.bytes(), 0);
    while start + key.len() <= text.len() {
        let mut candidates = equal(load(simd, info.onwards, start), key[0])
            & equal(load(simd, info.onwards, start + key.len() - 1), b'=')
            & lowest(text.len() - start);
        while candidates != 0 {
            let at = start + candidates.trailing_zeros() as usize;
            if (at == 0 || text[at - 1] == b';')
                && let Some(value) = text[at..].strip_prefix(key)
            {
                return value.split(|&byte| byte == b';').next();
            }
            candidates &= candidates - 1;
        }
        start += 64;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;
    use sweepcore_haplotypes::simd::levels;

    #[test]
    fn every_instruction_set_gives_the_same_table() {
        let names: Vec<_> = (0..70).map(|sample| sample.to_string()).collect();
        let mut text = String::new();
        for (format, calls) in [
            ("GT", ["0|1", "./.", "1/2"]),
            ("GT", ["0|1", "1", "."]),
            ("GT", ["0|1|2", "|1|0", "0"]),
            ("GT:AD:DP", ["0/0:0,0:0", "0|1:0:12", "."]),
            ("GT:PS", ["0|1:5", "1|0:.", "0/0"]),
        ] {
            let columns: Vec<_> = (0..70)
                .map(|sample| calls[sample * sample % 7 % 3])
                .collect();
            let fixed = "1\t5\t.\tA\tC,G\t.\t.\tXAA=T;AA=C";
            text += &[fixed, "\t", format, "\t", &columns.join("\t"), "\n"].concat();
        }
        let header = Header {
            samples: names,
            ..Header::default()
        };
        let tables = levels().into_iter().map(|(_, level)| {
            let settings = Settings::new(70, &Options::new(vec![]));
            let (table, _) = decode(text.as_bytes(), &header, &Settings { level, ..settings });
            format!("{:?}", table.unwrap())
        });
        let tables: Vec<_> = tables.collect();
        assert!(tables.iter().all(|table| *table == tables[0]));
    }
}
