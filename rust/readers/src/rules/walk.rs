//! One contig on its way through the rules. Contigs do not depend on each other.

use std::sync::Arc;

use rayon::prelude::*;
use sweepcore_haplotypes::{Cancel, Intervals};

use super::classify::Classifier;
use super::contig::Contig;
use super::layout::{LayoutCache, Layouts};
use super::mark::Coverage;
use super::survey::Survey;
use super::track::Track;
use crate::error::Result;
use crate::names::is_sex_chromosome;
use crate::records::Record;
use crate::{Calls, Chunk, Options, Tally};

/// What holds for every contig.
pub struct Rules {
    pub samples: Vec<String>,
    pub options: Options,
    pub calls: Calls,
    pub layouts: LayoutCache,
    /// Whether the start of the file lists invariant sites, if it shows that.
    pub starts_all_sites: Option<bool>,
    pub x_is_23: bool,
}

pub struct Walk {
    pub coverage: Coverage,
    /// Diploid samples that look haploid, if this is a sex chromosome.
    pub seemingly_haploid: Vec<usize>,
    layouts: Arc<Layouts>,
    allowed: Option<Intervals>,
    tracks: Vec<Track>,
}

/// What a walk adds to the output.
pub struct Progress {
    pub chunks: Vec<Chunk>,
    pub records: usize,
    pub tallies: Vec<Tally>,
}

pub fn place(contig: &str, start: f64) -> String {
    format!("at {contig}:{}", start.floor() + 1.0)
}

impl Walk {
    pub fn start(contig: &Contig, survey: &Survey, rules: &Rules) -> Result<Self> {
        let (options, calls) = (&rules.options, rules.calls);
        if options.calls.is_none() {
            let agrees = survey.evidence.check_agrees(calls, &rules.samples);
            agrees.map_err(|error| error.at(&format!("contig {}", contig.name)))?;
        }
        let is_sex_chromosome = is_sex_chromosome(&contig.name, rules.x_is_23);
        let ploidy = survey.counted_ploidy(calls, options, is_sex_chromosome);
        let all_sites = contig.listing().is_all_sites(rules.starts_all_sites);
        let coverage = match options.length {
            Some(_) => Coverage::Complete,
            None if all_sites => Coverage::AllSites,
            None if options.mask.is_some() => Coverage::Masked,
            None => Coverage::Inferred,
        };
        let allowed = options.allowed(&contig.name);
        let extent = match (options.length, allowed.as_ref().map(Intervals::ranges)) {
            (Some(length), _) => Some(0.0..length),
            (_, Some([first, .., last] | [first @ last])) if options.mask.is_some() => {
                Some(first.start..last.end)
            }
            _ => None,
        };
        let layouts = rules.layouts.get(&survey.written_ploidy, &ploidy)?;
        let first = contig.first_start();
        let is_before = |record: &&Record| first.is_none_or(|first| record.end <= first);
        let tracks = layouts.samples.iter().map(|samples| {
            let mut track = Track::new(samples, coverage, extent.clone(), options.bases());
            track.checks_phase = options.calls.is_none() && calls == Calls::Phased;
            track.add_neighbours(contig.before.iter().filter(is_before));
            track
        });
        let seemingly_haploid = is_sex_chromosome.then(|| survey.seemingly_haploid(&ploidy));
        Ok(Self {
            coverage,
            seemingly_haploid: seemingly_haploid.unwrap_or_default(),
            tracks: tracks.collect(),
            layouts,
            allowed,
        })
    }

    /// Turns the contig's records into chunks, as far as no later record can change them.
    pub fn advance(
        &mut self,
        contig: &mut Contig,
        rules: &Rules,
        cancel: &Cancel,
    ) -> Result<Progress> {
        let allowed = self.allowed.as_ref();
        let classifier = Classifier {
            layouts: &self.layouts,
            allowed,
            options: &rules.options,
        };
        let mut records = 0;
        let least_bytes = 2 * rules.options.piece_bytes / self.tracks.len().max(1);
        let (mut tallies, mut cuts) = (vec![Tally::default(); self.tracks.len()], vec![]);
        while let Some(tables) = contig.take_final_tables() {
            records += tables
                .iter()
                .map(|table| table.records.len())
                .sum::<usize>();
            let tables = tables.into_par_iter().with_max_len(1);
            let parts = tables.map(|table| cancel.check().map(|()| classifier.run(&table)));
            for parts in parts.collect::<Result<Vec<_>, _>>()? {
                for (population, (track, part)) in self.tracks.iter_mut().zip(parts).enumerate() {
                    let tally = &mut tallies[population];
                    tally.add(&part.tally);
                    let extended = track.extend(part);
                    extended.map_err(|(start, error)| error.at(&place(&contig.name, start)))?;
                    let cut = track.settled_part(least_bytes, allowed, tally);
                    cuts.extend(cut.map(|cut| (population, cut, false)));
                }
            }
        }
        if contig.complete {
            for (population, track) in self.tracks.iter_mut().enumerate() {
                let cut = track.finish(&contig.after, allowed, &mut tallies[population]);
                cuts.extend(cut.map(|cut| (population, cut, true)));
            }
        }
        let chunks = cuts.into_par_iter().map(|(population, cut, last)| {
            Ok(Chunk {
                contig: contig.name.clone(),
                population,
                haplotypes: cut.join()?,
                last,
            })
        });
        Ok(Progress {
            chunks: chunks.collect::<Result<_>>()?,
            records,
            tallies,
        })
    }
}
