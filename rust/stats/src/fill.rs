//! Fills each missing call from the units that match its owner best around it.
//!
//! The donors start as every unit called at the site. Walking outwards, nearest SNP first, those
//! that differ from the owner drop out, unless none that is called there would remain. The walk
//! ends when the donors agree. If they never do, one is picked by lot: a majority vote would
//! erase rare alleles and inflate H12 in sweeps. Only observed calls are read, and they also seed
//! the lot, so the result depends on the order of neither the samples nor the work.

use std::ops::Range;

use fearless_simd::{prelude::*, u64x4};
use sweepcore_haplotypes::{Cancel, Cancelled, MAX_PLOIDY, bits, vectorised};

use crate::neighbours::{FILL_CONTEXT, Neighbours};
use crate::panel::{Observed, Panel, Sets};
use crate::quad::Quad;

/// Donors that agree go on agreeing, so they need not be asked at every step.
const STEPS_AT_ONCE: usize = 4;

/// Writes the row of each of the `wanted` SNPs, with its missing calls filled, at its site.
/// `filled` starts at site `first_site`, and is zero.
pub fn fill(
    observed: &Observed,
    wanted: Range<usize>,
    first_site: usize,
    filled: &mut [u64],
    cancel: &Cancel,
) -> Result<(), Cancelled> {
    let words = observed.shape.words_per_site();
    let (mut panel, mut neighbours) = (Panel::new(observed), Neighbours::new(&observed.positions));
    vectorised!(simd => {
        let none = u64x4::splat(simd, 0);
        let mut many = vec![none; 2 * panel.quads];
        for snp in wanted {
            if snp % 16 == 0 {
                cancel.check()?;
            }
            let row = &mut filled[(observed.sites[snp] - first_site) * words..][..words];
            row.copy_from_slice(observed.row(snp));
            if observed.gaps(snp).iter().all(|&word| word == 0) {
                continue;
            }
            panel.reach(simd, snp.saturating_sub(FILL_CONTEXT)..snp + FILL_CONTEXT + 1);
            neighbours.center_on(snp);
            let mut site = Site {
                simd,
                observed,
                sets: panel.sets(),
                neighbours: &mut neighbours,
                snp,
            };
            // Constant sizes let the donors stay in registers.
            match (panel.quads, panel.levels) {
                (1, 2) => site.fill([[none; 1]; 2], 2, row),
                (1, 3) => site.fill([[none; 1]; 2], 3, row),
                (2, levels) => site.fill([[none; 2]; 2], levels, row),
                (quads, levels) => site.fill(many.split_at_mut(quads).into(), levels, row),
            }
        }
        Ok(())
    })
}

struct Site<'a, 'b, S> {
    simd: S,
    observed: &'a Observed<'a>,
    sets: Sets<'a>,
    neighbours: &'a mut Neighbours<'b>,
    snp: usize,
}

impl<S: Simd> Site<'_, '_, S> {
    #[inline(always)]
    fn fill<D: AsMut<[u64x4<S>]>>(
        &mut self,
        [mut donors, mut spare]: [D; 2],
        levels: usize,
        row: &mut [u64],
    ) {
        let shape = self.observed.shape;
        (self.sets.quads, self.sets.levels) = (donors.as_mut().len(), levels);
        for (word, &gaps) in self.observed.gaps(self.snp).iter().enumerate() {
            for bit in bits::ones_in_word(gaps) {
                let level = self.level_of(word * 64 + bit, &mut donors, &mut spare);
                for plane in 0..levels - 1 {
                    let calls = &mut row[plane * shape.words_per_plane + word];
                    *calls = *calls & !(1 << bit) | u64::from(plane < level) << bit;
                }
            }
        }
    }

    /// How many planes to set for the owner.
    #[inline(always)]
    fn level_of<D: AsMut<[u64x4<S>]>>(
        &mut self,
        owner: usize,
        donors: &mut D,
        narrowed: &mut D,
    ) -> usize {
        let (simd, sets, own) = (self.simd, self.sets, Panel::slot(self.snp));
        for (donors, uncalled) in donors.as_mut().iter_mut().zip(sets.uncalled(own)) {
            *donors = !uncalled.load(simd);
        }
        let mut walked = 0;
        while let Some(steps) = self.neighbours.next_from::<STEPS_AT_ONCE>(walked) {
            walked += STEPS_AT_ONCE;
            for slot in steps {
                let mut any_alike = u64x4::splat(simd, 0);
                let pairs = donors.as_mut().iter().zip(narrowed.as_mut());
                let calls = sets.like(slot, owner).iter().zip(sets.uncalled(slot));
                for ((&donors, narrowed), (alike, uncalled)) in pairs.zip(calls) {
                    any_alike |= donors & alike.load(simd);
                    *narrowed = donors & (alike.load(simd) | uncalled.load(simd));
                }
                if any_alike.simd_eq(0).any_false() {
                    std::mem::swap(donors, narrowed);
                }
            }
            let mut present = 0_u32;
            for level in 0..sets.levels {
                present |=
                    u32::from(meet(simd, donors.as_mut(), sets.at_level(own, level))) << level;
            }
            if present.count_ones() <= 1 {
                return (present | 1).ilog2() as usize;
            }
        }
        let mut counts = [0; MAX_PLOIDY as usize + 1];
        for (level, count) in counts[..sets.levels].iter_mut().enumerate() {
            for (&donors, units) in donors.as_mut().iter().zip(sets.at_level(own, level)) {
                *count += (donors & units.load(simd)).count_ones().reduce_sum();
            }
        }
        let called = self
            .neighbours
            .all()
            .iter()
            .map(|&slot| sets.is_called(slot, owner));
        by_lot(
            self.observed.positions[self.snp],
            called,
            &counts[..sets.levels],
        )
    }
}

/// The level of a donor picked by a hash of the SNP's position and of where else the owner is
/// called, given the number of donors at each level.
#[inline(always)]
fn by_lot(position: f64, called: impl Iterator<Item = bool>, donors: &[u64]) -> usize {
    let mix = |state: u64| (state ^ state >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let state = called.fold(mix(position.to_bits()), |state, called| {
        mix(state ^ u64::from(called))
    });
    let lot = (mix(state) >> 11) as f64 / (1_u64 << 53) as f64;
    let from = |level: usize| donors[level..].iter().sum::<u64>() as f64;
    (1..donors.len())
        .filter(|&level| lot * from(0) < from(level))
        .count()
}

#[inline(always)]
fn meet<S: Simd>(simd: S, donors: &[u64x4<S>], units: &[Quad]) -> bool {
    let mut common = u64x4::splat(simd, 0);
    for (&donors, units) in donors.iter().zip(units) {
        common |= donors & units.load(simd);
    }
    common.simd_eq(0).any_false()
}
