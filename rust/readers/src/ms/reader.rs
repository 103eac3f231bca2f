//! From replicates to chunks.

use std::sync::Arc;

use rayon::prelude::*;
use sweepcore_haplotypes::{Cancel, Samples};

use super::MsFile;
use super::replicate::Replicate;
use super::sites::{Selected, select};
use crate::error::{Result, bail};
use crate::input::Format;
use crate::names::same_contig;
use crate::{Ancestral, Calls, Chunk, Depth, Description, Options, Summary};

pub struct MsReader {
    file: MsFile,
    selection: Selection,
    description: Description,
    summary: Summary,
    replicates: u64,
}

/// What is taken from each replicate.
struct Selection {
    options: Options,
    calls: Calls,
    samples: Vec<Samples>,
    /// How many haplotypes each replicate must have; `None` takes all that it has.
    haplotypes: Option<usize>,
}

fn samples_of(haplotypes: usize, calls: Calls) -> Result<Samples> {
    match calls {
        Calls::Unphased if haplotypes % 2 == 1 => {
            bail!("--calls unphased pairs the haplotypes, but there are {haplotypes}")
        }
        Calls::Unphased => Ok(Samples::new(&vec![2; haplotypes / 2], false)?),
        _ => Ok(Samples::haploid(haplotypes)?),
    }
}

impl Selection {
    fn populations(&self, name: &str, replicate: &Replicate) -> Result<Vec<Selected>> {
        let (options, found) = (&self.options, replicate.haplotypes);
        let allowed = options.allowed(name);
        let select = |members: &[usize], samples: &Samples| {
            select(replicate, members, samples, allowed.as_ref(), options)
        };
        if let Some(expected) = self.haplotypes {
            replicate.check_haplotypes(expected)?;
        } else if found > 0 {
            let all: Vec<_> = (0..found).collect();
            return Ok(vec![select(&all, &samples_of(found, self.calls)?)?]);
        }
        let populations = options.populations.iter().zip(&self.samples);
        (populations.map(|(members, samples)| select(members, samples))).collect()
    }
}

impl MsReader {
    pub fn start(mut file: MsFile, mut options: Options) -> Result<Self> {
        options.length = (options.length).or(file.command.length.map(|bases| bases as f64));
        if options.length.is_none() {
            bail!("ms positions are fractions of the locus, so give its length, like --length 1mb");
        } else if options.depth != Depth::default() || !options.haploid.is_empty() {
            bail!("--min-dp, --max-dp, --min-gq and --haploid do not apply to an ms file");
        } else if let Ancestral::Fasta(_) = options.ancestral {
            bail!("an ms file takes no FASTA: its allele 0 is ancestral");
        }
        file.blocks.piece_bytes = options.piece_bytes;
        let calls = options.calls.unwrap_or(Calls::Phased);
        let samples = (options.populations.iter()).map(|members| samples_of(members.len(), calls));
        let samples: Vec<_> = samples.collect::<Result<_>>()?;
        let takes_all = matches!(&options.populations[..], [all] if all.len() == file.haplotypes);
        Ok(Self {
            description: Description {
                calls,
                polarised: options.ancestral != Ancestral::Unknown,
                may_be_polarised: options.ancestral != Ancestral::Unknown,
                ploidy: samples.iter().map(|each| each.ploidy().into()).collect(),
                first_contigs: vec![],
                length: options.length,
            },
            summary: Summary::new(samples.len()),
            selection: Selection {
                options,
                calls,
                samples,
                haplotypes: (!(file.sizes_vary && takes_all)).then_some(file.haplotypes),
            },
            file,
            replicates: 0,
        })
    }

    /// The complete replicates that the region allows, with their names.
    fn wanted_replicates(&mut self) -> Vec<(Arc<str>, Replicate)> {
        let (options, mut wanted) = (&self.selection.options, vec![]);
        for replicate in self.file.take_replicates() {
            self.replicates += 1;
            let name = (options.earlier_replicates + self.replicates).to_string();
            if (options.region.as_ref()).is_none_or(|region| same_contig(&region.contig, &name)) {
                wanted.push((name.into(), replicate));
            } else {
                self.summary.other_contigs.push(name.into());
            }
        }
        wanted
    }

    fn add(&mut self, name: Arc<str>, populations: Vec<Selected>, chunks: &mut Vec<Chunk>) {
        for (population, (haplotypes, tally)) in populations.into_iter().enumerate() {
            if population == 0 {
                self.summary.records += tally.outcomes.iter().sum::<u64>();
            }
            self.summary.populations[population].add(&tally);
            let Some(haplotypes) = haplotypes else {
                continue;
            };
            let first = self.selection.samples[population].haplotypes();
            let count = haplotypes.samples().haplotypes();
            if count != first && self.summary.warnings.is_empty() {
                let warning =
                    format!("replicate {name} has {count} haplotypes, but the first has {first}");
                self.summary.warnings.push(warning);
            }
            chunks.push(Chunk {
                contig: name.clone(),
                population,
                haplotypes,
                last: true,
            });
        }
        self.summary.contigs.push(name);
    }
}

impl Format for MsReader {
    fn description(&self) -> &Description {
        &self.description
    }

    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn step(&mut self, chunks: &mut Vec<Chunk>, cancel: &Cancel) -> Result<bool> {
        let (wanted, was_ended) = (self.wanted_replicates(), self.file.ended);
        let mut selected = vec![];
        let select = |(name, replicate): (Arc<str>, Replicate)| -> Result<_> {
            cancel.check()?;
            Ok((self.selection.populations(&name, &replicate)?, name))
        };
        let meanwhile = || selected = wanted.into_par_iter().map(select).collect();
        let read = self.file.read(meanwhile, cancel);
        for selected in selected {
            let (populations, name) = selected?;
            self.add(name, populations, chunks);
        }
        read?;
        let (declared, found) = (self.file.command.replicates.unwrap_or(0), self.replicates);
        if was_ended && declared > found {
            let warning = format!("its command asks for {declared} replicates, but it has {found}");
            self.summary.warnings.push(warning);
        }
        Ok(!was_ended)
    }
}
