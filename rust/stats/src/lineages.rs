//! Fixed-size summaries of the genealogy at a position, from how units part with distance from it.

use std::array;
use std::ops::ControlFlow;

use sweepcore_haplotypes::{Cancel, Cancelled, Haplotypes};

use crate::outward::walk_outwards;
use crate::plan::spread;
use crate::planes::Shape;
use crate::splits::{Groups, Split};
use crate::tracts::MinorAlleles;

const TRACT_RANKS: [usize; 6] = [1, 2, 3, 5, 8, 16];
const TRACT_QUANTILES: [f64; 10] = [0.0, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1.0];
const SPLIT_RANKS: [usize; 9] = [1, 2, 3, 5, 8, 16, 32, 64, 128];
const ESCAPES: usize = 6;
const SIZES: usize = 8;
const OCTAVES: usize = 14;
/// The tracts that tell a crossover from a lone mutation, by their index in `TRACT_RANKS`.
const DEEP: usize = 4;

/// A tract runs from the centre to a unit's k-th minor allele, for k = 1, 2, 3, 5, 8 and 16.
#[derive(Clone, Debug, PartialEq)]
pub struct Lineages {
    /// Left, right and their sum × rank × quantile over the units.
    pub tracts: [[[f64; 10]; 6]; 3],
    /// For ranks 1 and 3, of the families of units with the shortest tracts: the sum of the sides,
    /// the shorter side, the sum for rank 8, and how many units share the tract on both sides, on
    /// the side where fewer do, and on the other. If families run out, the last repeats.
    pub escapes: [[[f64; ESCAPES]; 6]; 2],
    /// Of the logs of the tracts, by rank: the mean of a side, the mean and the spread of the sum,
    /// and the covariance and correlation of the sides.
    pub moments: [[f64; 6]; 5],
    /// Splits of groups of identical units, plain and weighted by the group's share of all, ×
    /// the log size of the smaller part × octave of distance.
    pub splits: [[[f64; OCTAVES]; SIZES]; 2],
    /// How far out the k-th split lies, among those of at least each size.
    pub split_distances: [[f64; 9]; SIZES],
}

/// Left, right and their sum, for each unit.
type Tracts = [Vec<f64>; 3];

/// The fields of [`Lineages`] at each centre of each of these haplotypes, flattened in their order.
pub fn lineage_summaries(
    centers: &[(&Haplotypes, f64)],
    reach: f64,
    cancel: &Cancel,
) -> Result<Vec<f64>, Cancelled> {
    const WIDTH: usize = size_of::<Lineages>() / size_of::<f64>();
    let mut values = vec![0.0; centers.len() * WIDTH];
    let rows = centers.iter().zip(values.chunks_exact_mut(WIDTH));
    spread(rows.collect(), cancel, |(&(haplotypes, center), row)| {
        let found = Lineages::at(haplotypes, center, reach, cancel)?;
        let fields = [
            found.tracts.as_flattened().as_flattened(),
            found.escapes.as_flattened().as_flattened(),
            found.moments.as_flattened(),
            found.splits.as_flattened().as_flattened(),
            found.split_distances.as_flattened(),
        ];
        row.copy_from_slice(&fields.concat());
        Ok(())
    })?;
    Ok(values)
}

impl Lineages {
    /// From walks of up to `reach` on either side of `center`.
    pub fn at(
        haplotypes: &Haplotypes,
        center: f64,
        reach: f64,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let units = Shape::of(haplotypes.samples()).units;
        let mut events = Vec::new();
        let mut walk = |reach| {
            let mut minor =
                MinorAlleles::new(haplotypes.accessible(), center, units, TRACT_RANKS[5]);
            let mut groups = Groups::new(center, units);
            walk_outwards(haplotypes, center, reach, cancel, |steps| {
                minor.advance(steps);
                groups.advance(steps);
                if minor.is_complete() && groups.is_complete() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
            events.append(&mut groups.splits);
            Ok(minor)
        };
        let sides = [walk(-reach)?, walk(reach)?];
        let by_rank: [Tracts; 6] = TRACT_RANKS.map(|rank| {
            let [left, right] = sides.each_ref().map(|side| {
                let row = side.distances(rank);
                row.iter().map(|each| each.min(reach)).collect::<Vec<_>>()
            });
            let sum = left.iter().zip(&right).map(|(a, b)| a + b).collect();
            [left, right, sum]
        });
        events.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let events: Vec<_> = (events.into_iter())
            .map(|split| (size_bin(&split, units), split))
            .collect();
        let moments = by_rank.each_ref().map(moments);
        Ok(Self {
            tracts: array::from_fn(|side| by_rank.each_ref().map(|each| quantiles(&each[side]))),
            escapes: [0, 2].map(|rank| escapes(&by_rank[rank], &by_rank[DEEP][2])),
            moments: array::from_fn(|kind| moments.map(|each| each[kind])),
            splits: count_splits(&events, units, reach),
            split_distances: array::from_fn(|least| {
                let large = events.iter().filter(|(size, _)| *size >= least);
                let distances: Vec<_> = large.map(|(_, split)| split.distance).take(128).collect();
                SPLIT_RANKS.map(|rank| distances.get(rank - 1).copied().unwrap_or(1.5 * reach))
            }),
        })
    }
}

fn quantiles(lengths: &[f64]) -> [f64; 10] {
    let mut sorted = lengths.to_vec();
    sorted.sort_unstable_by_key(|length| length.to_bits());
    let last = (sorted.len() - 1) as f64;
    TRACT_QUANTILES.map(|share| sorted[(share * last).round_ties_even() as usize])
}

fn escapes([left, right, sum]: &Tracts, deep: &[f64]) -> [[f64; ESCAPES]; 6] {
    let key = |unit: usize| [sum[unit], left[unit].min(right[unit]), deep[unit]];
    // The unit with the least key in each family, for the families with the least sums.
    let (bits, mut families) = (
        |unit| key(unit).map(f64::to_bits),
        Vec::with_capacity(ESCAPES + 1),
    );
    for unit in 0..sum.len() {
        if families.len() == ESCAPES && sum[unit] > sum[families[ESCAPES - 1]] {
            continue;
        }
        families.insert(
            families.partition_point(|&other| bits(other) <= bits(unit)),
            unit,
        );
        families.dedup_by_key(|unit| sum[*unit]);
        families.truncate(ESCAPES);
    }
    let rows: [[f64; 6]; ESCAPES] = array::from_fn(|rank| {
        let unit = families[rank.min(families.len() - 1)];
        let sharing = |all: &[f64]| all.iter().filter(|&&other| other == all[unit]).count() as f64;
        let ([both, nearer, deep], sides) = (key(unit), [sharing(left), sharing(right)]);
        [
            both,
            nearer,
            deep,
            sharing(sum),
            sides[0].min(sides[1]),
            sides[0].max(sides[1]),
        ]
    });
    array::from_fn(|kind| rows.map(|row| row[kind]))
}

fn moments(tracts: &Tracts) -> [f64; 5] {
    let units = tracts[0].len() as f64;
    let logs = tracts.each_ref().map(|side| {
        side.iter()
            .map(|each| (1.0 + each).ln())
            .collect::<Vec<_>>()
    });
    let means = logs.each_ref().map(|side| side.iter().sum::<f64>() / units);
    let covariance = |a: usize, b: usize| {
        let pairs = logs[a].iter().zip(&logs[b]);
        pairs
            .map(|(x, y)| (x - means[a]) * (y - means[b]))
            .sum::<f64>()
            / units
    };
    let (spreads, between) = (
        [0, 1, 2].map(|side| covariance(side, side).sqrt()),
        covariance(0, 1),
    );
    let correlation = between / (spreads[0] * spreads[1] + 0.01);
    [
        f64::midpoint(means[0], means[1]),
        means[2],
        spreads[2],
        between,
        correlation,
    ]
}

fn size_bin(split: &Split, units: usize) -> usize {
    if split.parts[0] == 1 {
        return 0;
    }
    let per_log = (SIZES - 1) as f64 / ((units / 2) as f64 + 1.5).ln();
    (f64::from(split.parts[0]).ln() * per_log).ceil() as usize
}

fn count_splits(
    events: &[(usize, Split)],
    units: usize,
    reach: f64,
) -> [[[f64; OCTAVES]; SIZES]; 2] {
    let mut counts = [[[0.0; OCTAVES]; SIZES]; 2];
    let last = (OCTAVES - 1) as f64;
    for &(size, split) in events {
        let octave = (((split.distance + 1e-9) / reach).log2() + last).clamp(0.0, last - 1e-9);
        // Splits of a large group come from the oldest branches.
        let weights = [
            1.0,
            f64::from(split.parts[0] + split.parts[1]) / units as f64,
        ];
        for (counts, weight) in counts.iter_mut().zip(weights) {
            // Sharing a split between two bins lets the counts change smoothly with distance.
            let bins = &mut counts[size][octave as usize..];
            bins[0] += weight * (1.0 - octave.fract());
            bins[1] += weight * octave.fract();
        }
    }
    counts
}
