//! Puts simulated haplotypes through what real data has been through.

use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, Poisson};
use rand_xoshiro::Xoshiro256PlusPlus;
use sweepcore_haplotypes::{Builder, Error, Haplotypes, Intervals, Samples, Site, bits};

// Each fault is absent from half of the loci, and otherwise log-uniform in its range.
const ERRORS_PER_SNP: [f64; 2] = [0.001, 0.1];
const SWITCHES_PER_HETEROZYGOTE: [f64; 2] = [2e-4, 2e-2];
const SINGLETONS_LOST_OR_ADDED: [f64; 2] = [0.03, 0.4];
const MUTATION_RATE_DIPS: [f64; 2] = [0.1, 0.6];

type Random = Xoshiro256PlusPlus;

/// What is known of the data.
pub struct Damage<'a> {
    pub samples: Samples,
    /// Which calls are missing at runs of the data's SNPs, as rows of bits; empty if none is.
    pub missing: &'a [u64],
    /// The range of minor frequencies under which SNPs were filtered out.
    pub frequency_filter: Option<(f64, f64)>,
    pub polarised_share: f64,
    pub wrong_ancestral: f64,
    /// The share of haplotypes that are copies of a close relative's.
    pub shared: f64,
}

impl Damage<'_> {
    /// A damaged copy of a simulated locus, which starts at 0 and has every call.
    pub fn apply(
        &self,
        simulated: &Haplotypes,
        accessible: &Intervals,
        seed: u64,
    ) -> Result<Haplotypes, Error> {
        let count = simulated.samples().haplotypes();
        if count != self.samples.haplotypes() {
            return Err(Error::Shape("alleles"));
        }
        let random = &mut Random::seed_from_u64(seed);
        let mut locus = Locus {
            positions: simulated.positions().to_vec(),
            rows: simulated.alleles().to_vec(),
            count,
            words: bits::words_for(count),
            length: simulated.span().end,
        };
        let rows = locus.rows.chunks_exact(locus.words);
        let singletons: Vec<_> = rows.map(|row| bits::count(row) == 1).collect();
        locus.copy_relatives(self.shared, random);
        locus.resample(&singletons, random);
        locus.miscall(random);
        if self.samples.phased() {
            let pairs = self.samples.ploidy().iter().filter(|&&copies| copies > 1);
            locus.switch_phase(pairs.count(), random);
        }
        (self.as_recorded(locus, random)).finish(simulated.span(), Some(accessible))
    }

    /// With wrong ancestral alleles, missing calls and the frequency filter.
    fn as_recorded(&self, mut locus: Locus, random: &mut Random) -> Builder {
        let wrong = random.random::<f64>() * (2.0 * self.wrong_ancestral + 0.01);
        let (low, high) = self.frequency_filter.unwrap_or_default();
        let cut = low + random.random::<f64>() * (high - low);
        let patterns = self.missing.len() / locus.words;
        let first_pattern = random.random_range(0..patterns.max(1));
        let (mut sites, everyone) = (Builder::new(self.samples.clone()), bits::full(locus.count));
        sites.alleles.reserve(locus.rows.len());
        for (index, row) in locus.rows.chunks_exact_mut(locus.words).enumerate() {
            let polarised = random.random::<f64>() < self.polarised_share;
            if polarised && random.random::<f64>() < wrong {
                (row.iter_mut().zip(&everyone)).for_each(|(word, all)| *word ^= all);
            }
            let pattern = (first_pattern + index).checked_rem(patterns);
            let missing = pattern.map(|row| &self.missing[row * locus.words..][..locus.words]);
            let gaps = missing.unwrap_or_default();
            (row.iter_mut().zip(gaps)).for_each(|(word, gaps)| *word &= !gaps);
            let is_rare = || {
                let (ones, called) = (bits::count(row), locus.count as u32 - bits::count(gaps));
                f64::from(ones.min(called - ones)) < cut * f64::from(called)
            };
            if self.frequency_filter.is_none() || !is_rare() {
                sites.push(Site {
                    position: locus.positions[index],
                    alleles: row,
                    missing,
                    polarised,
                });
            }
        }
        sites
    }
}

struct Locus {
    positions: Vec<f64>,
    rows: Vec<u64>,
    /// Of haplotypes.
    count: usize,
    words: usize,
    length: f64,
}

impl Locus {
    /// Copies long stretches between haplotypes. Only the closest relatives are detected, and a
    /// sample that has them has more distant ones too, so up to three times their share is copied.
    fn copy_relatives(&mut self, shared: f64, random: &mut Random) {
        let pieces = f64::from(random.random_range(1..9));
        let share = (shared * random.random_range(0.5..3.0)).min(0.5);
        for _ in 0..2 * poisson(share * self.count as f64 * pieces, random) {
            let middle: f64 = random.random_range(-0.5..1.5);
            let [start, end] = [-0.5, 0.5].map(|side| {
                let bound = (middle + side / pieces) * self.length;
                self.positions.partition_point(|&at| at < bound) * self.words
            });
            let [source, target] = [(); 2].map(|()| random.random_range(0..self.count));
            for row in self.rows[start..end].chunks_exact_mut(self.words) {
                let differ = bits::get(row, source) != bits::get(row, target);
                row[target / 64] ^= u64::from(differ) << (target % 64);
            }
        }
    }

    /// Thins SNPs in stretches, as a varying mutation rate does, and loses or adds singletons.
    fn resample(&mut self, singletons: &[bool], random: &mut Random) {
        let (depth, stretches) = (rate(MUTATION_RATE_DIPS, random), random.random_range(4..40));
        let dips: Vec<_> = (0..stretches)
            .map(|_| depth * random.random::<f64>())
            .collect();
        let least = dips.iter().copied().fold(depth, f64::min);
        let change = rate(SINGLETONS_LOST_OR_ADDED, random);
        let (lost, gained) = if random.random() {
            (change, 0.0)
        } else {
            (0.0, 2.0 * change)
        };
        let mean = gained * singletons.iter().filter(|&&single| single).count() as f64;
        let mut added: Vec<_> = (0..poisson(mean, random))
            .map(|_| random.random_range(0.0..self.length))
            .collect();
        added.sort_unstable_by(|a, b| b.total_cmp(a));

        let sites = self.positions.len() + added.len();
        let mut positions = Vec::with_capacity(sites);
        let mut rows = Vec::with_capacity(sites * self.words);
        let old = self
            .positions
            .iter()
            .zip(self.rows.chunks_exact(self.words));
        for site in old.zip(singletons).map(Some).chain([None]) {
            let next = site.map_or(self.length, |((&position, _), _)| position);
            while let Some(new) = added.pop_if(|new| *new < next) {
                let start = rows.len();
                rows.resize(start + self.words, 0);
                bits::set(&mut rows[start..], random.random_range(0..self.count));
                positions.push(new);
            }
            let Some(((&position, row), &single)) = site else {
                break;
            };
            let stretch = (position / self.length * stretches as f64) as usize;
            let dip = dips[stretch.min(stretches - 1)] - least;
            if random.random::<f64>() < (1.0 - dip) * (1.0 - lost * f64::from(single)) {
                rows.extend_from_slice(row);
                positions.push(position);
            }
        }
        (self.positions, self.rows) = (positions, rows);
    }

    fn miscall(&mut self, random: &mut Random) {
        let sites = self.positions.len();
        for _ in 0..poisson(rate(ERRORS_PER_SNP, random) * sites as f64, random) {
            let row = random.random_range(0..sites) * self.words;
            let haplotype = random.random_range(0..self.count);
            self.rows[row + haplotype / 64] ^= 1 << (haplotype % 64);
        }
    }

    /// Swaps pairs of adjacent haplotypes from each switch onwards. Simulated haplotypes are
    /// exchangeable, so it does not matter which pairs stand for the individuals.
    fn switch_phase(&mut self, pairs: usize, random: &mut Random) {
        let mean = rate(SWITCHES_PER_HETEROZYGOTE, random) * pairs as f64;
        let Ok(tries) = Poisson::new(mean) else {
            return;
        };
        let mut swapped = vec![0; self.words];
        for row in self.rows.chunks_exact_mut(self.words) {
            for _ in 0..tries.sample(random) as usize {
                let first = 2 * random.random_range(0..pairs);
                let heterozygous = bits::get(row, first) != bits::get(row, first + 1);
                swapped[first / 64] ^= u64::from(heterozygous) << (first % 64);
            }
            for (word, swapped) in row.iter_mut().zip(&swapped) {
                let exchanged = (*word ^ *word >> 1) & swapped;
                *word ^= exchanged | exchanged << 1;
            }
        }
    }
}

fn rate([low, high]: [f64; 2], random: &mut Random) -> f64 {
    let rate = low * (high / low).powf(random.random());
    if random.random() { rate } else { 0.0 }
}

fn poisson(mean: f64, random: &mut Random) -> usize {
    Poisson::new(mean).map_or(0, |count| count.sample(random) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phase_switches_keep_every_genotype() {
        const FIRSTS: u64 = u64::MAX / 3;
        let genotypes = |rows: &[u64]| -> Vec<_> {
            let copies = |row: &u64| (row & FIRSTS) + (row >> 1 & FIRSTS);
            rows.iter().map(copies).collect()
        };
        let random = &mut Random::seed_from_u64(1);
        let rows: Vec<u64> = (0..2000).map(|_| random.random()).collect();
        let switched = (0..20).filter(|_| {
            let mut locus = Locus {
                positions: vec![0.0; 1000],
                rows: rows.clone(),
                count: 128,
                words: 2,
                length: 1.0,
            };
            locus.switch_phase(64, random);
            assert_eq!(genotypes(&locus.rows), genotypes(&rows));
            locus.rows != rows
        });
        assert!((5..=15).contains(&switched.count()));
    }
}
