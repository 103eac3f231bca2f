//! Traces the sample back through a trajectory.

use std::mem;
use std::ops::Range;

use crate::genotypes::{ALLELES, Allele, FIRST, Genotypes, LATER, WILD};
use crate::horizon::Horizon;
use crate::lineage::{Lineage, Material};
use crate::random::Random;
use crate::reproduction::Ancestors;
use crate::trajectory::Trajectory;
use crate::watch::Watch;
use crate::zones::{Zone, Zones};
use crate::{Error, Origin, Summary, ageing};

/// Generations between looks at whether the horizon has drawn in.
const HORIZON_INTERVAL: usize = 16;
/// The traced stretch is narrowed when that leaves at most this share of it.
const WORTH_NARROWING: f64 = 0.8;

pub fn of_neutral_sample(material: &mut Material) -> Zones {
    let model = material.model;
    let mut lineages: Vec<_> = (0..model.haplotypes).map(|i| material.sample(i)).collect();
    let (locus, size) = (0.0..model.recombination.length(), model.history.size_at(0));
    Zones {
        left: Vec::new(),
        core: Zone::new(locus, false, &mut lineages, size, material),
        right: Vec::new(),
    }
}

pub fn trace(
    trajectory: &Trajectory,
    material: &mut Material,
    mut random: Random,
    watch: &Watch,
) -> Result<(Zones, Summary), Error> {
    let Trajectory { sweep, onset, .. } = *trajectory;
    let last = trajectory.generations.len() - 1;
    let by_allele = if last < trajectory.end + sweep.age {
        let aged = ageing::ancestors(sweep.age, &trajectory.history, material, &mut random, watch)?;
        with_alleles(aged, &trajectory.generations[last], &mut random)
    } else {
        draw_sample(&trajectory.generations[last], material, &mut random)?
    };
    let is_sampled = |allele: Allele| by_allele[allele].iter().any(|l| l.covers(sweep.position));
    if matches!(sweep.origin, Origin::Recurrent { .. }) && !is_sampled(LATER) {
        return Err(Error::Hard);
    }
    let mut summary = Summary {
        carriers: material.model.haplotypes - by_allele[WILD].len(),
        origins: usize::from(is_sampled(FIRST)),
        lineages_at_onset: 0,
        duration: trajectory.end - onset,
        standing_duration: onset,
    };
    let mut traced = Traced::new(trajectory, material);
    let mut ancestors = Ancestors::new(by_allele, material, traced.site, random);
    for generation in (0..=last).rev() {
        watch.count(1 + ancestors.by_allele.iter().map(Vec::len).sum::<usize>())?;
        if generation == onset {
            let carriers = ancestors.by_allele[FIRST].iter();
            summary.lineages_at_onset = carriers.filter(|l| l.covers(sweep.position)).count();
            check_softness(sweep.origin, &summary)?;
        }
        if let Some(earlier) = generation.checked_sub(1) {
            if (last - generation).is_multiple_of(HORIZON_INTERVAL) {
                traced.narrow(generation, &mut ancestors);
            }
            let parents = &trajectory.generations[earlier];
            let forces = trajectory.forces_in(earlier);
            ancestors.step_back(parents, &forces, traced.reach, |lineage| {
                summary.origins += usize::from(lineage.covers(sweep.position));
            });
        }
    }
    Ok((traced.finish(ancestors), summary))
}

fn check_softness(origin: Origin, summary: &Summary) -> Result<(), Error> {
    match origin {
        Origin::Recurrent { .. } if summary.origins < 2 => Err(Error::Hard),
        Origin::Standing { .. } if summary.lineages_at_onset < 2 => Err(Error::Hard),
        _ => Ok(()),
    }
}

/// Draws genomes without replacement, so that the columns are in random order.
fn draw_sample(
    genotypes: &Genotypes,
    material: &Material,
    random: &mut Random,
) -> Result<[Vec<Lineage>; 3], Error> {
    let mut left = ALLELES.map(|allele| genotypes.copies(allele) as usize);
    if left.iter().sum::<usize>() < material.model.haplotypes {
        return Err(Error::Small);
    }
    let mut by_allele: [Vec<Lineage>; 3] = Default::default();
    for index in 0..material.model.haplotypes {
        let genome = random.below(left.iter().sum());
        let allele =
            usize::from(genome >= left[WILD]) + usize::from(genome >= left[WILD] + left[FIRST]);
        left[allele] -= 1;
        by_allele[allele].push(material.sample(index));
    }
    Ok(by_allele)
}

/// Since the sweep ended its origins have been neutral, so an ancestor has any by its frequency.
fn with_alleles(
    lineages: Vec<Lineage>,
    genotypes: &Genotypes,
    random: &mut Random,
) -> [Vec<Lineage>; 3] {
    let [first, later] = [FIRST, LATER].map(|allele| genotypes.copies(allele) as usize);
    let is_first = |_: &Lineage| random.below(first + later) < first;
    let (first, later) = lineages.into_iter().partition(is_first);
    [Vec::new(), first, later]
}

/// The stretch around the selected site that is still traced, and the flanks that have left it.
struct Traced<'a> {
    trajectory: &'a Trajectory,
    horizon: Horizon,
    range: Range<f64>,
    /// The genetic position of the selected site, and the genetic length of `range`.
    site: f64,
    reach: f64,
    left: Vec<Zone>,
    right: Vec<Zone>,
}

impl<'a> Traced<'a> {
    fn new(trajectory: &'a Trajectory, material: &Material) -> Self {
        let map = &material.model.recombination;
        Self {
            trajectory,
            horizon: Horizon::new(trajectory),
            range: 0.0..map.length(),
            site: map.morgans_at(trajectory.sweep.position),
            reach: map.morgans_at(map.length()),
            left: Vec::new(),
            right: Vec::new(),
        }
    }

    /// Hands the material beyond the horizon over to SMC′.
    fn narrow(&mut self, generation: usize, ancestors: &mut Ancestors) {
        let material = &mut *ancestors.material;
        let map = &material.model.recombination;
        let radius = self.horizon.radius_in(generation);
        let start = map.position_at(self.site - radius).max(self.range.start);
        let end = map.position_at(self.site + radius).min(self.range.end);
        let reach = map.morgans_at(end) - map.morgans_at(start);
        if reach >= WORTH_NARROWING * self.reach {
            return;
        }
        let (mut left, mut right) = (Vec::new(), Vec::new());
        for lineages in &mut ancestors.by_allele {
            lineages.retain_mut(|lineage| {
                right.push(material.split_off(lineage, end));
                let kept = material.split_off(lineage, start);
                left.push(mem::replace(lineage, kept));
                !lineage.is_empty()
            });
        }
        let size = self.trajectory.generations[generation].size();
        if self.range.start < start {
            let flank = Zone::new(self.range.start..start, true, &mut left, size, material);
            self.left.push(flank);
        }
        if end < self.range.end {
            let flank = Zone::new(end..self.range.end, false, &mut right, size, material);
            self.right.push(flank);
        }
        (self.range, self.reach) = (start..end, reach);
    }

    fn finish(self, ancestors: Ancestors) -> Zones {
        let mut lineages: Vec<_> = ancestors.by_allele.into_iter().flatten().collect();
        let size = self.trajectory.generations[0].size();
        Zones {
            left: self.left,
            core: Zone::new(self.range, false, &mut lineages, size, ancestors.material),
            right: self.right,
        }
    }
}
