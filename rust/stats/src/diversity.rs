//! Statistics of allele frequencies, from running totals kept at window edges.
//!
//! The totals are integers, in fixed point where they must be, so a window's value is the same
//! to the last bit whatever other windows it is computed with.

use sweepcore_haplotypes::vectorised;

use crate::counts::{Counts, count_alleles, segregates};
use crate::plan::{Stretch, WINDOWS_PER_STRETCH};

/// The fixed-point 1: more than an `f64` of precision for every weight, and room for 2³⁰ sites.
const ONE: f64 = (1_u128 << 96) as f64;
const EDGES: u64 = 2 * WINDOWS_PER_STRETCH as u64;

/// What depends only on a site's number of calls.
#[derive(Clone, Copy, Default)]
struct SampleSize {
    per_pair: u128,
    per_branch_length: u128,
    /// Tajima's (1989) e₁ and e₂.
    variance: [f64; 2],
}

#[derive(Clone, Copy, Default)]
struct Totals {
    snps: u64,
    singletons: u64,
    polarised_snps: u64,
    calls: u64,
    pi: u128,
    theta_w: u128,
    polarised_pi: u128,
    theta_h: u128,
}

pub struct Diversity {
    fewest_calls: u32,
    /// From `fewest_calls` upwards.
    sample_sizes: Vec<SampleSize>,
    /// At the start and the end of each window.
    totals: Vec<Totals>,
}

/// One window. The estimates of θ are for the whole window.
#[derive(Default)]
pub struct WindowDiversity {
    pub snps: f64,
    pub singletons: f64,
    pub pi: f64,
    pub theta_w: f64,
    pub theta_h: f64,
    pub fay_wu_h: f64,
    pub tajimas_d: f64,
}

impl Diversity {
    pub fn new(stretch: &Stretch) -> Self {
        // Each edge is its site, above its place in `totals`.
        let mut edges = Vec::with_capacity(2 * stretch.windows.len());
        for (window, place) in stretch.windows.iter().zip((0..).step_by(2)) {
            edges.push(window.sites.start as u64 * EDGES + place);
            edges.push(window.sites.end as u64 * EDGES + place + 1);
        }
        edges.sort_unstable();
        let counts = count_alleles(stretch.haplotypes, stretch.sites.clone());
        let polarised = &stretch.haplotypes.polarised()[stretch.sites.clone()];
        vectorised!(Self::at_edges(&edges, &counts, polarised))
    }

    #[inline(always)]
    fn at_edges(edges: &[u64], Counts { ones, called }: &Counts, polarised: &[bool]) -> Self {
        // Short enough that sums of squared counts fit in 64 bits.
        const LONGEST_RUN: usize = 1 << 20;
        let (mut fewest, mut most) = (u32::MAX, 0);
        for &called in called {
            (fewest, most) = (fewest.min(called), most.max(called));
        }
        let by_calls = sample_sizes(fewest, most);
        let mut totals = vec![Totals::default(); edges.len()];
        let (mut running, mut site) = (Totals::default(), 0);
        for &edge in edges {
            let end = (edge / EDGES) as usize;
            while site < end {
                if fewest == most {
                    let run = site..end.min(site + LONGEST_RUN);
                    site = run.end;
                    running.add(&ones[run.clone()], &polarised[run], most, &by_calls[0]);
                } else {
                    let weights = &by_calls[(called[site] - fewest) as usize];
                    running.add(&[ones[site]], &[polarised[site]], called[site], weights);
                    site += 1;
                }
            }
            totals[(edge % EDGES) as usize] = running;
        }
        Self {
            fewest_calls: fewest,
            sample_sizes: by_calls,
            totals,
        }
    }

    /// Of the stretch's window with this index.
    pub fn of(&self, window: usize) -> WindowDiversity {
        let (start, end) = (&self.totals[2 * window], &self.totals[2 * window + 1]);
        let fixed = |total: fn(&Totals) -> u128| (total(end) - total(start)) as f64 / ONE;
        let snps = (end.snps - start.snps) as f64;
        if snps == 0.0 {
            return WindowDiversity {
                tajimas_d: f64::NAN,
                ..WindowDiversity::default()
            };
        }
        let (pi, theta_w) = (fixed(|sum| sum.pi), fixed(|sum| sum.theta_w));
        // Sites with a known ancestral allele stand for the others too.
        let share_polarised = (end.polarised_snps - start.polarised_snps) as f64 / snps;
        let theta_h = fixed(|sum| sum.theta_h) / share_polarised;
        let mean_calls = ((end.calls - start.calls) as f64 / snps + 0.5) as u32;
        let [e1, e2] = self.sample_sizes[(mean_calls - self.fewest_calls) as usize].variance;
        WindowDiversity {
            snps,
            singletons: (end.singletons - start.singletons) as f64,
            pi,
            theta_w,
            theta_h,
            fay_wu_h: if share_polarised < 0.5 {
                f64::NAN
            } else {
                fixed(|sum| sum.polarised_pi) / share_polarised - theta_h
            },
            tajimas_d: (pi - theta_w) / (e1 * snps + e2 * snps * (snps - 1.0)).sqrt(),
        }
    }
}

fn sample_sizes(fewest: u32, most: u32) -> Vec<SampleSize> {
    let mut by_calls = vec![SampleSize::default(); 2_usize.saturating_sub(fewest as usize)];
    let (mut a1, mut a2) = (0.0, 0.0);
    for n in (2..=most).map(f64::from) {
        a1 += 1.0 / (n - 1.0);
        a2 += 1.0 / ((n - 1.0) * (n - 1.0));
        if n < f64::from(fewest) {
            continue;
        }
        let c1 = (n + 1.0) / (3.0 * (n - 1.0)) - 1.0 / a1;
        let c2 =
            2.0 * (n * n + n + 3.0) / (9.0 * n * (n - 1.0)) - (n + 2.0) / (a1 * n) + a2 / (a1 * a1);
        by_calls.push(SampleSize {
            per_pair: (ONE * 2.0 / (n * (n - 1.0))) as u128,
            per_branch_length: (ONE / a1) as u128,
            // Below four calls π equals Watterson's θ, and D is undefined.
            variance: if n < 4.0 {
                [f64::NAN; 2]
            } else {
                [c1 / a1, c2 / (a1 * a1 + a2)]
            },
        });
    }
    by_calls
}

impl Totals {
    /// Adds a run of sites that have the same number of calls.
    #[inline(always)]
    fn add(&mut self, ones: &[u32], polarised: &[bool], called: u32, size: &SampleSize) {
        let (mut snps, mut singletons, mut polarised_snps) = (0_u32, 0_u32, 0_u32);
        let (mut differences, mut polarised_differences, mut squares) = (0_u64, 0_u64, 0_u64);
        for (&ones, &polarised) in ones.iter().zip(polarised) {
            let (zeros, snp) = (called - ones, segregates(ones, called));
            let derived = u64::from(if snp & polarised { ones } else { 0 });
            snps += u32::from(snp);
            singletons += u32::from(ones.min(zeros) == 1);
            polarised_snps += u32::from(snp & polarised);
            differences += u64::from(ones) * u64::from(zeros);
            polarised_differences += derived * u64::from(zeros);
            squares += derived * derived;
        }
        self.snps += u64::from(snps);
        self.singletons += u64::from(singletons);
        self.polarised_snps += u64::from(polarised_snps);
        self.calls += u64::from(snps) * u64::from(called);
        self.pi += u128::from(differences) * size.per_pair;
        self.theta_w += u128::from(snps) * size.per_branch_length;
        self.polarised_pi += u128::from(polarised_differences) * size.per_pair;
        self.theta_h += u128::from(squares) * size.per_pair;
    }
}
