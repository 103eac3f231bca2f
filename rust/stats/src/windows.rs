//! Any statistics over any windows.

use sweepcore_haplotypes::{Cancel, Cancelled};

use crate::Statistic;
use crate::classes::{Classes, Classifier};
use crate::diversity::{Diversity, WindowDiversity};
use crate::genotypes::Genotypes;
use crate::linkage::mean_r_squared;
use crate::plan::{Job, Stretch, for_each_stretch};
use crate::statistic::Basis;

/// One row of `statistics` for each window of each job, in order.
pub fn window_stats(
    jobs: &[Job],
    statistics: &[Statistic],
    cancel: &Cancel,
) -> Result<Vec<f64>, Cancelled> {
    for_each_stretch(jobs, statistics.len(), cancel, |stretch| {
        summarise(stretch, statistics, cancel)
    })
}

fn summarise(stretch: Stretch, statistics: &[Statistic], cancel: &Cancel) -> Result<(), Cancelled> {
    let needs = |basis| statistics.iter().any(|each| each.basis() == basis);
    let haplotypes = stretch.haplotypes;
    let diversity = needs(Basis::Frequencies).then(|| Diversity::new(&stretch));
    let compared = if needs(Basis::Classes) || needs(Basis::Pairs) {
        stretch.sites
    } else {
        0..0
    };
    let genotypes = Genotypes::new(haplotypes, compared, cancel)?;
    let longest = stretch
        .windows
        .iter()
        .map(|window| window.sites.len())
        .max();
    let mut classifier =
        needs(Basis::Classes).then(|| Classifier::new(&genotypes, longest.unwrap_or(0)));

    for (index, window) in stretch.windows.iter_mut().enumerate() {
        if index % 16 == 0 {
            cancel.check()?;
        }
        let bases = haplotypes.accessible().bases_in(window.bounds);
        let sums = diversity
            .as_ref()
            .map_or_else(WindowDiversity::default, |all| all.of(index));
        let classes = classifier
            .as_mut()
            .map_or_else(Classes::default, |all| all.classes(&window.sites));
        let [p1, p2, p3] = classes.top;
        for (value, statistic) in window.output.iter_mut().zip(statistics) {
            *value = match statistic {
                Statistic::Bases => bases,
                _ if bases <= 0.0 => f64::NAN,
                Statistic::Snps => sums.snps,
                Statistic::Singletons => sums.singletons,
                Statistic::Pi => sums.pi / bases,
                Statistic::ThetaW => sums.theta_w / bases,
                Statistic::ThetaH => sums.theta_h / bases,
                Statistic::FayWuH => sums.fay_wu_h / bases,
                Statistic::TajimasD => sums.tajimas_d,
                Statistic::Haplotypes => classes.distinct,
                Statistic::H1 => classes.homozygosity,
                Statistic::H12 => classes.homozygosity + 2.0 * p1 * p2,
                Statistic::H123 => classes.homozygosity + 2.0 * (p1 * p2 + p1 * p3 + p2 * p3),
                Statistic::H2H1 => classes.homozygosity_of_rest / classes.homozygosity,
                Statistic::P1 => p1,
                Statistic::P2 => p2,
                Statistic::P3 => p3,
                Statistic::Rare(copies) => classes.rare(*copies),
                Statistic::Zns => mean_r_squared(&genotypes, window.sites.clone(), cancel)?,
            };
        }
    }
    Ok(())
}
