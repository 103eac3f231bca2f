//! Keeps sites in the parts in which they came, so that any thread can join them into a chunk.

use std::ops::Range;

use sweepcore_haplotypes::{Builder, Haplotypes, Intervals, Samples};

use crate::error::Result;

/// The missing calls of a part may end before its sites do.
pub struct Pending {
    samples: Samples,
    parts: Vec<Builder>,
    words: usize,
}

impl Pending {
    pub fn new(samples: Samples) -> Self {
        Self {
            samples,
            parts: vec![],
            words: 0,
        }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    pub fn push(&mut self, part: Builder) {
        if !part.positions.is_empty() {
            self.words += part.alleles.len();
            self.parts.push(part);
        }
    }

    /// Takes the sites up to the end of the span.
    pub fn cut(&mut self, span: Range<f64>, accessible: Intervals) -> Cut {
        let count = (self.parts).partition_point(|part| part.positions[0] < span.end);
        let later = self.parts.split_off(count);
        let mut parts = std::mem::take(&mut self.parts);
        self.words = 0;
        let rest = parts.last_mut().map(|last| split_off(last, span.end));
        (rest.into_iter().chain(later)).for_each(|part| self.push(part));
        Cut {
            samples: self.samples.clone(),
            parts,
            span,
            accessible,
        }
    }
}

pub struct Cut {
    samples: Samples,
    parts: Vec<Builder>,
    span: Range<f64>,
    accessible: Intervals,
}

impl Cut {
    pub fn join(self) -> Result<Haplotypes> {
        let count = self.parts.iter().map(|part| part.positions.len()).sum();
        let mut sites = Builder::with_capacity(self.samples, count);
        for part in self.parts {
            sites.extend(
                &part.positions,
                &part.alleles,
                &part.missing,
                &part.polarised,
            );
        }
        let is_whole = self.accessible.ranges() == [self.span.clone()];
        Ok(sites.finish(self.span, (!is_whole).then_some(&self.accessible))?)
    }
}

fn split_off(sites: &mut Builder, position: f64) -> Builder {
    let count = sites.positions.partition_point(|&site| site < position);
    let words = count * sites.samples.words_per_site();
    Builder {
        samples: sites.samples.clone(),
        positions: sites.positions.split_off(count),
        alleles: sites.alleles.split_off(words),
        missing: sites.missing.split_off(words.min(sites.missing.len())),
        polarised: sites.polarised.split_off(count),
    }
}
