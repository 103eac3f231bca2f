//! The finder's inputs, read off tracks of windows that neighbouring cells share.

use std::array;
use std::ops::Range;

use sweepcore_haplotypes::vectorised;

/// The most values that a window may have.
const LANES: usize = 16;
/// How far from a cell each track is read, in its windows' sizes.
const OFFSETS: [f64; 3] = [0.5, 1.25, 3.0];
const RIVAL_CELLS: f64 = 25.0;

type Lanes = [f32; LANES];

/// Window sizes that halve from half of `length` down to a cell. Each size is read at a centre
/// and at three distances on both sides of it, by interpolation along its track, and is compared
/// with the track's extreme nearby.
pub struct Pyramid {
    levels: Vec<Level>,
    centers: Vec<f64>,
}

struct Level {
    size: f64,
    step: f64,
    offsets: [f64; 3],
    /// The middle of the first window, in steps.
    first: f64,
    /// Among the windows of all levels.
    windows: Range<usize>,
    /// With how many windows on either side each is compared.
    rivals: usize,
}

impl Pyramid {
    /// `None` unless there are finite centres, and `length` holds eight cells.
    pub fn around(centers: Vec<f64>, cell: f64, length: f64) -> Option<Self> {
        let lowest = centers.iter().copied().reduce(f64::min)?;
        let highest = centers.iter().copied().reduce(f64::max)?;
        let finite = centers.iter().chain([&length]).all(|each| each.is_finite());
        (finite && cell > 0.0 && length >= 8.0 * cell).then_some(())?;
        let (mut levels, mut size, mut count) = (Vec::new(), length / 2.0, 0);
        while size >= cell {
            let step = cell.max(size / 4.0);
            let furthest = (length - size) / 2.0 - step;
            let offsets = OFFSETS.map(|offset| furthest.min(offset * size));
            let reach = (RIVAL_CELLS * cell).max(offsets[2]).min(furthest);
            let first = ((lowest - reach) / step).floor() - 1.0;
            let end = count + (((highest + reach) / step).floor() + 3.0 - first) as usize;
            levels.push(Level {
                size,
                step,
                offsets,
                first,
                windows: count..end,
                rivals: (reach / step) as usize,
            });
            (size, count) = (size / 2.0, end);
        }
        Some(Self { levels, centers })
    }

    pub fn windows(&self) -> impl Iterator<Item = Range<f64>> {
        self.levels.iter().flat_map(|level| {
            (0..level.windows.len()).map(|index| {
                let middle = (level.first + index as f64) * level.step;
                middle - level.size / 2.0..middle + level.size / 2.0
            })
        })
    }

    /// A row for each centre, the same for a locus and its mirror image. `values` has a row for
    /// each of the [`Self::windows`], and `signs` is 1 for its columns that peak at a selected
    /// site, −1 for those that dip, and 0 for the others.
    pub fn encode(&self, values: &[f32], signs: &[f32]) -> Vec<f32> {
        assert!((1..=LANES).contains(&signs.len()), "too many statistics");
        encode(self, values, signs)
    }
}

fn encode(pyramid: &Pyramid, values: &[f32], signs: &[f32]) -> Vec<f32> {
    vectorised!({
        let (levels, columns) = (&pyramid.levels, signs.len());
        let peaking: Vec<_> = (0..columns)
            .filter(|&column| signs[column] != 0.0)
            .collect();
        let tracks: Vec<_> = values.chunks_exact(columns).map(padded).collect();
        let mut leads = Vec::with_capacity(tracks.len());
        for level in levels {
            add_leads(
                &tracks[level.windows.clone()],
                padded(signs),
                level.rivals,
                &mut leads,
            );
        }
        let width = levels.len() * (columns * (1 + 2 * OFFSETS.len()) + peaking.len());
        let mut rows = Vec::with_capacity(pyramid.centers.len() * width + LANES);
        let mut sides = Vec::new();
        for &center in &pyramid.centers {
            sides.clear();
            let mut leaning = [0.0; LANES];
            for level in levels {
                let middle = level.read(&tracks, center);
                push(&mut rows, &middle, columns);
                for offset in level.offsets {
                    let left = zip(level.read(&tracks, center - offset), middle, |a, b| a - b);
                    let right = zip(level.read(&tracks, center + offset), middle, |a, b| a - b);
                    let difference = zip(left, right, |a, b| a - b);
                    leaning = zip(leaning, difference, |sum, x| {
                        sum + if x.is_nan() { 0.0 } else { x }
                    });
                    // The mean passes over a masked side.
                    sides.push([
                        zip(left, right, |a, b| (a.min(b) + a.max(b)) * 0.5),
                        difference,
                    ]);
                }
            }
            // Differences get their sign from the side on which the statistics sum higher.
            let sign = if leaning.iter().sum::<f32>() < 0.0 {
                -1.0
            } else {
                1.0
            };
            for [mean, _] in &sides {
                push(&mut rows, mean, columns);
            }
            for [_, difference] in &sides {
                push(
                    &mut rows,
                    &zip(*difference, [sign; LANES], |a, b| a * b),
                    columns,
                );
            }
            for level in levels {
                let lead = level.read(&leads, center);
                rows.extend(peaking.iter().map(|&column| lead[column]));
            }
        }
        rows
    })
}

impl Level {
    #[inline(always)]
    fn read(&self, tracks: &[Lanes], position: f64) -> Lanes {
        let place = position / self.step - self.first;
        let (below, track) = (place.floor(), &tracks[self.windows.start..]);
        let (index, share) = (below as u32 as usize, (place - below) as f32);
        let (lower, upper) = (track[index], track[index + usize::from(place > below)]);
        zip(lower, upper, |lower, upper| lower + share * (upper - lower))
    }
}

/// How far each window is from the extreme of those within `rivals` of it.
#[inline(always)]
fn add_leads(track: &[Lanes], signs: Lanes, rivals: usize, leads: &mut Vec<Lanes>) {
    let signed = |values: &Lanes| zip(*values, signs, |value, sign| value * sign);
    // Padded at both ends. Each pass doubles the run of windows that an entry is the highest of.
    let mut highest = vec![[f32::NEG_INFINITY; LANES]; track.len() + 2 * rivals];
    let higher = |known: Lanes, new: Lanes| zip(known, new, |a, b| if b > a { b } else { a });
    for (entry, values) in highest[rivals..].iter_mut().zip(track) {
        *entry = higher(*entry, signed(values));
    }
    let mut run = 1;
    while run <= 2 * rivals {
        let shift = run.min(2 * rivals + 1 - run);
        for index in 0..highest.len() - shift {
            highest[index] = higher(highest[index], highest[index + shift]);
        }
        run += shift;
    }
    for (values, &top) in track.iter().zip(&highest) {
        leads.push(zip(signed(values), top, |value, top| value - top));
    }
}

#[inline(always)]
fn padded(values: &[f32]) -> Lanes {
    array::from_fn(|lane| values.get(lane).copied().unwrap_or_default())
}

#[inline(always)]
fn zip(mut first: Lanes, second: Lanes, combine: impl Fn(f32, f32) -> f32) -> Lanes {
    for (first, second) in first.iter_mut().zip(second) {
        *first = combine(*first, second);
    }
    first
}

/// Adds the first `count` lanes. Copying them all is one instruction.
#[inline(always)]
fn push(rows: &mut Vec<f32>, lanes: &Lanes, count: usize) {
    rows.extend_from_slice(lanes);
    rows.truncate(rows.len() - (LANES - count));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leads_pass_over_windows_without_a_value() {
        let track = [1.0, 5.0, f32::NAN, 2.0, 0.0, 3.0, 1.0].map(|value| [value; LANES]);
        let mut leads = Vec::new();
        add_leads(&track, [1.0; LANES], 2, &mut leads);
        let known = leads.iter().map(|lead| lead[0]).filter(|x| !x.is_nan());
        assert!(known.eq([-4.0, 0.0, -3.0, -3.0, 0.0, -2.0]));
    }
}
