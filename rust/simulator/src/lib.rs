//! A backwards-in-time simulator of selective sweeps in a diploid Wright–Fisher population.
//!
//! 1. `trajectory` draws the genotype counts at the selected site, forwards.
//! 2. `ancestry` follows the sample's genomes back through those generations, after `ageing` has
//!    bridged the time since an old sweep in a large population.
//! 3. `walk` joins the ancestors that are left by SMC′, along the locus.
//!
//! ```
//! use sweepcore_haplotypes::Cancel;
//! use sweepcore_simulator::{History, Model, Origin, RateMap, Sweep, simulate};
//!
//! let model = Model {
//!     haplotypes: 100,
//!     mutation_rate: 1.25e-8,
//!     recombination: RateMap::new(vec![0.0, 1e6], vec![1e-8])?,
//!     history: History::new(vec![0], vec![10_000])?,
//!     bottleneck: None,
//!     sweep: Some(Sweep {
//!         origin: Origin::Single,
//!         position: 5e5,
//!         selection_coefficient: 0.05,
//!         dominance: 0.5,
//!         final_frequency: 1.0,
//!         age: 0,
//!     }),
//! };
//! let replicate = simulate(&model, 1, &Cancel::default())?;
//! assert_eq!(replicate.summary.unwrap().carriers, 100);
//! # Ok::<(), sweepcore_simulator::Error>(())
//! ```

mod ageing;
mod ancestry;
mod binomial;
mod clades;
mod genotypes;
mod history;
mod horizon;
mod hudson;
mod lineage;
mod model;
mod mutations;
mod random;
mod rate_map;
mod reproduction;
mod trajectory;
mod tree;
mod walk;
mod watch;
mod zones;

pub use history::History;
pub use hudson::exact_neutral_sample;
pub use model::{Bottleneck, Error, Model, Origin, Sweep};
pub use rate_map::RateMap;
use sweepcore_haplotypes::{Cancel, Haplotypes};

use crate::lineage::Material;
use crate::random::Random;
use crate::trajectory::Trajectory;
use crate::watch::Watch;

#[derive(Clone, Debug, PartialEq)]
pub struct Replicate {
    pub haplotypes: Haplotypes,
    /// `None` without a sweep.
    pub summary: Option<Summary>,
}

/// What happened at the selected site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Sampled genomes with the adaptive allele.
    pub carriers: usize,
    /// Adaptive mutations that the sample descends from.
    pub origins: usize,
    /// Copies alive at the onset of selection that the sample descends from.
    pub lineages_at_onset: usize,
    /// Generations under selection.
    pub duration: usize,
    /// Generations of drift before that.
    pub standing_duration: usize,
}

/// Simulates one sample. The random stream is xoshiro256++, started from `seed`.
pub fn simulate(model: &Model, seed: u64, cancel: &Cancel) -> Result<Replicate, Error> {
    model.check()?;
    let watch = &Watch::new(cancel)?;
    let mut random = Random::new(seed);
    let mut material = Material::new(model, random.fork());
    let (history, zones, summary) = match &model.sweep {
        None => {
            let history = model.history_given(0);
            (history, ancestry::of_neutral_sample(&mut material), None)
        }
        Some(sweep) => {
            let trajectory = Trajectory::draw(model, sweep, &mut random, watch)?;
            let (zones, summary) =
                ancestry::trace(&trajectory, &mut material, random.fork(), watch)?;
            (trajectory.history, zones, Some(summary))
        }
    };
    if 2 * (history.size_at(0) as usize) < model.haplotypes {
        return Err(Error::Small);
    }
    walk::join(&zones, &history, &mut material, random, watch)?;
    Ok(Replicate {
        haplotypes: material.mutations.finish(model.recombination.length()),
        summary,
    })
}
