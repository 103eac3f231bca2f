//! One generation at the selected site.

use crate::random::Random;

pub type Allele = usize;
pub const WILD: Allele = 0;
/// The adaptive mutation that starts the sweep.
pub const FIRST: Allele = 1;
/// All recurrent adaptive mutations together.
pub const LATER: Allele = 2;
pub const ALLELES: [Allele; 3] = [WILD, FIRST, LATER];

/// The index of the genotype with two given alleles.
const GENOTYPE: [[usize; 3]; 3] = [[0, 1, 2], [1, 3, 4], [2, 4, 5]];

/// What acts on a generation as it makes gametes.
#[derive(Clone, Copy, Debug)]
pub struct Forces {
    /// By the number of adaptive copies.
    pub fitness: [f64; 3],
    /// From `WILD` to `LATER`.
    pub mutation_rate: f64,
}

impl Forces {
    pub const NEUTRAL: Self = Self {
        fitness: [1.0; 3],
        mutation_rate: 0.0,
    };

    #[inline(always)]
    fn fitness_of(&self, allele: Allele, partner: Allele) -> f64 {
        self.fitness[usize::from(allele != WILD) + usize::from(partner != WILD)]
    }
}

/// The number of individuals with each genotype.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Genotypes([u32; 6]);

/// Where the gametes with one allele come from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source {
    /// The fitness summed over genomes with this allele, by the allele of the partner genome.
    by_partner: [f64; 3],
    pub weight: f64,
    /// The squared fitness, summed over the same genomes.
    squares: f64,
}

impl Source {
    /// The chance that two gametes copy the same genome at the selected site.
    #[inline]
    pub fn coalescence(&self) -> f64 {
        self.squares / (self.weight * self.weight)
    }

    /// The other allele of the individual that made a gamete.
    #[inline(always)]
    pub fn draw_partner(&self, random: &mut Random) -> Allele {
        let [wild, first, _] = self.by_partner;
        let point = random.uniform() * self.weight;
        usize::from(point >= wild) + usize::from(point >= wild + first)
    }
}

impl Genotypes {
    pub fn one_copy(size: u32) -> Self {
        Self([size - 1, 1, 0, 0, 0, 0])
    }

    #[inline(always)]
    pub fn size(&self) -> u32 {
        self.0.iter().sum()
    }

    /// Genomes with `allele` whose individual's other genome has `partner`.
    #[inline(always)]
    fn genomes(&self, allele: Allele, partner: Allele) -> u32 {
        self.0[GENOTYPE[allele][partner]] << u32::from(allele == partner)
    }

    #[inline(always)]
    pub fn copies(&self, allele: Allele) -> u32 {
        ALLELES.iter().map(|&b| self.genomes(allele, b)).sum()
    }

    /// Of both adaptive alleles together.
    #[inline(always)]
    pub fn frequency(&self) -> f64 {
        f64::from(self.copies(FIRST) + self.copies(LATER)) / f64::from(2 * self.size())
    }

    /// By allele.
    #[inline(always)]
    pub fn sources(&self, forces: &Forces) -> [Source; 3] {
        [
            self.source(WILD, forces),
            self.source(FIRST, forces),
            self.source(LATER, forces),
        ]
    }

    #[inline(always)]
    fn source(&self, allele: Allele, forces: &Forces) -> Source {
        let mut source = Source::default();
        for partner in ALLELES {
            let fitness = forces.fitness_of(allele, partner);
            let weight = f64::from(self.genomes(allele, partner)) * fitness;
            source.by_partner[partner] = weight;
            source.weight += weight;
            source.squares += weight * fitness;
        }
        source
    }

    /// A uniform genome with `allele` beside `partner`, as a number that is unique in this
    /// generation. Its lowest bit tells the two genomes of an individual apart.
    #[inline]
    pub fn draw_genome(&self, allele: Allele, partner: Allele, random: &mut Random) -> u64 {
        let genotype = GENOTYPE[allele][partner];
        let slot = random.below(2 * self.0[genotype] as usize) as u64;
        let genome = if allele == partner {
            slot
        } else {
            slot & !1 | u64::from(allele > partner)
        };
        (genotype as u64) << 40 | genome
    }

    /// The next generation, from gametes that unite at random.
    #[inline]
    pub fn offspring(&self, size: u32, forces: &Forces, random: &mut Random) -> Self {
        let [wild, first, later] = self.sources(forces);
        let (wild, first, later) = (wild.weight, first.weight, later.weight);
        let mutants = wild * forces.mutation_rate;
        let adaptive = first + later + mutants;
        let frequency = adaptive / (adaptive + (wild - mutants));
        let carriers = random.binomial(size, frequency * (2.0 - frequency));
        let homozygotes = random.binomial(carriers, frequency / (2.0 - frequency));
        let heterozygotes = carriers - homozygotes;
        if later + mutants == 0.0 {
            return Self([size - carriers, heterozygotes, 0, homozygotes, 0, 0]);
        }
        let share = (later + mutants) / adaptive;
        let wild_later = random.binomial(heterozygotes, share);
        let with_later = random.binomial(homozygotes, share * (2.0 - share));
        let both_later = random.binomial(with_later, share / (2.0 - share));
        Self([
            size - carriers,
            heterozygotes - wild_later,
            wild_later,
            homozygotes - with_later,
            with_later - both_later,
            both_later,
        ])
    }

    /// The next neutral generation, with each outcome weighted by its frequency of `FIRST`.
    /// That is the same as making one gamete carry the allele.
    pub fn size_biased_offspring(&self, size: u32, random: &mut Random) -> Self {
        let mut next = self.offspring(size - 1, &Forces::NEUTRAL, random);
        let partner = usize::from(random.uniform() < self.frequency());
        next.0[GENOTYPE[FIRST][partner]] += 1;
        next
    }

    /// About the same frequencies among `size` individuals, with no genotype lost.
    pub fn resized(&self, size: u32) -> Self {
        let factor = f64::from(size) / f64::from(self.size());
        let scaled = |count: u32| ((f64::from(count) * factor).round() as u32).max(count.min(1));
        let mut counts = self.0.map(scaled);
        let lacking = size.saturating_sub(counts.iter().sum());
        *counts.iter_mut().max().expect("there are genotypes") += lacking;
        Self(counts)
    }
}
