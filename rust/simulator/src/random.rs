//! The random stream, and the draws that the simulator makes from it.

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Distribution, Exp1};
use rand_xoshiro::Xoshiro256PlusPlus;

pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A stream of its own for another part of the simulator.
    pub fn fork(&mut self) -> Self {
        Self::new(self.0.next_u64())
    }

    /// Uniform on [0, 1).
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    /// Uniform on `0..count`, with a bias under `count` in 2⁶⁴.
    #[inline(always)]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    #[inline(always)]
    pub fn exponential(&mut self) -> f64 {
        Exp1.sample(&mut self.0)
    }
}

/// A Poisson process of rate 1, laid over stretches that are handed to it one after another.
/// A stretch with no event in it costs no random number.
pub struct Clock {
    until_next: f64,
}

impl Clock {
    pub fn new(random: &mut Random) -> Self {
        Self {
            until_next: random.exponential(),
        }
    }

    /// Moves `at` to the next event and returns true, unless that lies beyond `end`.
    /// `rate` is the number of events expected in one unit of `at`.
    #[inline(always)]
    pub fn advance(&mut self, at: &mut f64, end: f64, rate: f64, random: &mut Random) -> bool {
        let ahead = (end - *at) * rate;
        if self.until_next >= ahead {
            self.until_next -= ahead;
            return false;
        }
        *at += self.until_next / rate;
        self.until_next = random.exponential();
        true
    }

    /// The first index from `start` to `end` at which a trial succeeds, if each fails with
    /// probability exp(−`hazard`).
    #[inline(always)]
    pub fn next_success(
        &mut self,
        start: usize,
        end: usize,
        hazard: f64,
        random: &mut Random,
    ) -> Option<usize> {
        let mut at = start as f64;
        (start < end && self.advance(&mut at, end as f64, hazard, random))
            .then(|| (at as usize).min(end - 1))
    }
}
