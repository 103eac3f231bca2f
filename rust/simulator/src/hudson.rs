//! The exact neutral coalescent with recombination (Hudson 1983), for short loci.
//!
//! SMC′ lets distant trees differ too freely: at 4NrL = 35 the total branch length has a fifth
//! less variance, which is just what an estimator of θ must know. Time here grows with the square
//! of 4NrL.

use sweepcore_haplotypes::{Cancel, Haplotypes};

use crate::lineage::{Lineage, Material};
use crate::random::Random;
use crate::{Error, History, Model, RateMap};

/// Large enough for whole generations to pass for continuous time, and small enough to count them.
const SIZE: u32 = 10_000_000;
const GENERATIONS: f64 = 4.0 * SIZE as f64;

/// A sample on a locus of length 1, at a constant size. `rho` has the 4Nr of each of the locus's
/// equal parts, per unit of length, and `theta` is 4Nμ.
pub fn exact_neutral_sample(
    haplotypes: usize,
    theta: f64,
    rho: &[f64],
    seed: u64,
    cancel: &Cancel,
) -> Result<Haplotypes, Error> {
    let edges = (0..=rho.len()).map(|part| part as f64 / rho.len() as f64);
    let rates = rho.iter().map(|rho| rho / GENERATIONS);
    let model = Model {
        haplotypes,
        mutation_rate: theta / GENERATIONS,
        recombination: RateMap::new(edges.collect(), rates.collect())?,
        history: History::new(vec![0], vec![SIZE])?,
        bottleneck: None,
        sweep: None,
    };
    model.check()?;
    let mut random = Random::new(seed);
    let mut material = Material::new(&model, random.fork());
    let mut lineages: Vec<_> = (0..haplotypes).map(|at| material.sample(at)).collect();
    let (mut time, mut crossing) = (0.0, lineages.iter().map(span).sum::<f64>());
    while lineages.len() > 1 {
        cancel.check()?;
        let count = lineages.len();
        let merging = (count * (count - 1)) as f64 / GENERATIONS;
        time += random.exponential() / (merging + crossing);
        material.time = time as u32;
        let mut lot = random.uniform() * (merging + crossing);
        if lot >= crossing {
            let other = lineages.swap_remove(random.below(count));
            let index = random.below(count - 1);
            let lineage = &mut lineages[index];
            crossing -= span(lineage) + span(&other);
            material.merge(lineage, other);
            drop_finished(lineage, &material);
            if lineage.is_empty() {
                lineages.swap_remove(index);
            } else {
                crossing += span(lineage);
            }
        } else if let Some(lineage) = lineages.iter_mut().find(|lineage| {
            lot -= span(lineage);
            lot < 0.0
        }) {
            crossing -= span(lineage);
            let right = material.recombine(lineage, &[lineage.high + lot], 0.0);
            crossing += span(lineage) + span(&right);
            if lineage.is_empty() {
                *lineage = right;
            } else if !right.is_empty() {
                lineages.push(right);
            }
        }
    }
    Ok(material.mutations.finish(1.0))
}

fn span(lineage: &Lineage) -> f64 {
    lineage.high - lineage.low
}

/// Removes the segments that the whole sample inherits.
fn drop_finished(lineage: &mut Lineage, material: &Material) {
    let everyone = material.model.haplotypes as u32;
    (lineage.segments).retain(|segment| material.clades.size(segment.clade) < everyone);
    if let Some((first, last)) = lineage.segments.first().zip(lineage.segments.last()) {
        let map = &material.model.recombination;
        (lineage.low, lineage.high) = (map.morgans_at(first.left), map.morgans_at(last.right));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For two haplotypes the variance of the SNP count is θ + θ² times the mean correlation of
    /// coalescence times, (x + 18)/(x² + 13x + 18) at a distance of x = 4Nr (Hudson 1983).
    #[test]
    fn two_haplotypes_have_the_known_mean_and_variance() {
        let (theta, rho, count) = (20.0, 10.0, 20_000);
        let snps = (0..count).map(|seed| {
            let sample = exact_neutral_sample(2, theta, &[rho], seed, &Cancel::default());
            sample.unwrap().site_count() as f64
        });
        let (sum, squares) = snps.fold((0.0, 0.0), |(a, b), snps| (a + snps, b + snps * snps));
        let mean = sum / count as f64;
        let variance = squares / count as f64 - mean * mean;
        let correlation = |x: f64| (x + 18.0) / (x * x + 13.0 * x + 18.0);
        let distances = (0..1000).map(|step| (f64::from(step) + 0.5) / 1000.0);
        let linked: f64 = distances.map(|x| (1.0 - x) * correlation(rho * x)).sum();
        let expected = theta + theta * theta * linked / 500.0;
        assert!((mean / theta - 1.0).abs() < 0.02 && (variance / expected - 1.0).abs() < 0.05);
    }
}
