//! Decides how calls are read, and then takes contigs from the queue to chunks.

use rayon::prelude::*;
use sweepcore_haplotypes::Cancel;

use super::contig::Contig;
use super::layout::LayoutCache;
use super::mark::Coverage;
use super::queue::Queue;
use super::survey::{Evidence, Survey};
use super::walk::{Progress, Rules, Walk, place};
use crate::error::{Result, bail};
use crate::fasta::Fasta;
use crate::names::is_sex_chromosome;
use crate::records::{Source, Status};
use crate::{Ancestral, Calls, Chunk, Description, Options, Summary};

/// How far a contig has come.
enum Stage {
    Queued,
    Surveyed(Survey),
    Walking(Walk),
}

pub struct Assembler {
    pub queue: Queue,
    /// That of the first contig in the queue.
    stage: Stage,
    rules: Rules,
    fasta: Option<Fasta>,
    pub description: Description,
    pub summary: Summary,
}

impl Assembler {
    pub fn new(
        queue: Queue,
        samples: Vec<String>,
        options: Options,
        mut fasta: Option<Fasta>,
        source: &dyn Source,
        cancel: &Cancel,
    ) -> Result<Self> {
        let x_is_23 = source.x_is_23();
        let first = || queue.contigs.iter().take(queue.looked_ahead().unwrap_or(0));
        let layouts = |phased| LayoutCache::new(samples.len(), &options.populations, phased);
        let (as_written, mut evidence) = (layouts(true), Evidence::new(samples.len()));
        let mut first_survey = None;
        for contig in first() {
            let survey = Survey::of(contig, &as_written)?;
            evidence.add(&survey.evidence);
            first_survey.get_or_insert(survey);
        }
        let calls = (options.calls.or(options.earlier_calls)).unwrap_or_else(|| evidence.calls());
        let ploidy = match first_survey.as_ref().zip(first().next()) {
            Some((survey, contig)) => {
                survey.counted_ploidy(calls, &options, is_sex_chromosome(&contig.name, x_is_23))
            }
            None => vec![if calls == Calls::Inbred { 1 } else { 2 }; samples.len()],
        };
        let of_members = |members: &Vec<usize>| members.iter().map(|&at| ploidy[at]).collect();
        if let Some(fasta) = &mut fasta {
            for contig in first() {
                fasta.find(&contig.name, cancel)?;
            }
        }
        let description = Description {
            calls,
            polarised: match (&options.ancestral, &fasta) {
                (Ancestral::Reference, _) => true,
                (_, Some(fasta)) => fasta.was_used,
                _ => evidence.mostly_polarised(),
            },
            may_be_polarised: match options.ancestral {
                Ancestral::Reference | Ancestral::Fasta(_) => true,
                Ancestral::Info => source.declares_ancestral() || evidence.any_polarised(),
                Ancestral::Unknown => false,
            },
            ploidy: options.populations.iter().map(of_members).collect(),
            first_contigs: first().map(|contig| contig.name.clone()).collect(),
            length: options.length,
        };
        if evidence.called_records > 0 {
            if options.depth.bounds_depth() && !queue.has_depth {
                bail!("--min-dp and --max-dp need FORMAT/DP, which the records lack");
            } else if options.depth.min_gq.is_some() && !queue.has_quality {
                bail!("--min-gq needs FORMAT/GQ, which the records lack");
            }
        }
        Ok(Self {
            summary: Summary {
                warnings: source.warnings(),
                ..Summary::new(options.populations.len())
            },
            stage: first_survey.map_or(Stage::Queued, Stage::Surveyed),
            rules: Rules {
                layouts: layouts(calls != Calls::Unphased),
                starts_all_sites: queue.opening.is_all_sites(),
                samples,
                options,
                calls,
                x_is_23,
            },
            queue,
            fasta,
            description,
        })
    }

    /// Turns the queued records into chunks, as far as no later record can change them.
    pub fn advance(&mut self, chunks: &mut Vec<Chunk>, cancel: &Cancel) -> Result<()> {
        self.summary.rejected_calls += std::mem::take(&mut self.queue.rejected_calls);
        (self.summary.other_contigs).append(&mut self.queue.passed_over);
        let mut ready = vec![];
        while let Some(mut contig) = self.queue.pop_surveyable() {
            if let Some(fasta) = &mut self.fasta {
                look_up_ancestors(&mut contig, fasta, cancel)?;
            }
            ready.push((contig, std::mem::replace(&mut self.stage, Stage::Queued)));
        }
        let rules = &self.rules;
        let advanced = ready.into_par_iter().map(|(mut contig, stage)| {
            cancel.check()?;
            let mut walk = match stage {
                Stage::Queued => {
                    Walk::start(&contig, &Survey::of(&contig, &rules.layouts)?, rules)?
                }
                Stage::Surveyed(survey) => Walk::start(&contig, &survey, rules)?,
                Stage::Walking(walk) => walk,
            };
            let progress = walk.advance(&mut contig, rules, cancel)?;
            Ok((contig, walk, progress))
        });
        for advanced in advanced.collect::<Vec<Result<_>>>() {
            let (contig, walk, mut progress) = advanced?;
            chunks.append(&mut progress.chunks);
            self.record(contig, walk, &progress);
        }
        Ok(())
    }

    fn record(&mut self, contig: Contig, walk: Walk, progress: &Progress) {
        let summary = &mut self.summary;
        summary.records += progress.records as u64;
        for (total, tally) in summary.populations.iter_mut().zip(&progress.tallies) {
            total.add(tally);
        }
        if contig.complete {
            summary.all_sites_contigs += u64::from(walk.coverage == Coverage::AllSites);
            if !walk.seemingly_haploid.is_empty() && summary.seemingly_haploid.is_none() {
                summary.seemingly_haploid = Some((contig.name.clone(), walk.seemingly_haploid));
            }
            summary.contigs.push(contig.name);
        } else {
            self.queue.contigs.push_front(contig);
            self.stage = Stage::Walking(walk);
        }
    }

    pub fn check_fasta_was_used(&self) -> Result<()> {
        let contigs = &self.summary.contigs;
        if let (Some(fasta), Some(first)) = (&self.fasta, contigs.first())
            && !fasta.was_used
        {
            bail!("the FASTA has none of the input's contigs, such as {first}");
        }
        Ok(())
    }
}

fn look_up_ancestors(contig: &mut Contig, fasta: &mut Fasta, cancel: &Cancel) -> Result<()> {
    let name = contig.name.clone();
    fasta.go_to(&name, cancel)?;
    let records = (contig.final_tables().iter_mut()).flat_map(|table| &mut table.records);
    for record in records.filter(|record| record.status == Status::Snp) {
        let base = fasta.base(record.start as usize, cancel);
        record.ancestral = base.map_err(|error| error.at(&place(&name, record.start)))?;
    }
    Ok(())
}
