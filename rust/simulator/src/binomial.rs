//! Binomial draws whose parameters change every time.
//!
//! A trajectory makes two in each generation. `rand_distr` prepares for many draws from one
//! distribution, and takes three times as long over a single one.

use crate::random::Random;

/// From this mean on, transformed rejection is valid.
const LARGE_MEAN: f64 = 10.0;
/// So near the mode, a product of ratios is quicker than logarithms.
const NEAR_MODE: f64 = 16.0;

impl Random {
    #[inline(always)]
    pub fn binomial(&mut self, trials: u32, chance: f64) -> u32 {
        let (count, rarer) = (f64::from(trials), chance.min(1.0 - chance));
        let events = if count * rarer >= LARGE_MEAN {
            self.by_rejection(count, rarer)
        } else if count * rarer > 0.0 {
            self.by_inversion(count, rarer)
        } else {
            0
        };
        if chance > 0.5 {
            trials - events
        } else {
            events
        }
    }

    fn by_inversion(&mut self, trials: f64, chance: f64) -> u32 {
        let mut left = self.uniform();
        // The chance of none is at least this.
        if left < 1.0 - trials * chance {
            return 0;
        }
        let (odds, mut events) = (chance / (1.0 - chance), 0.0);
        let mut mass = (trials * (-chance).ln_1p()).exp();
        // Rounding may leave the masses just short of 1.
        while left >= mass && events < trials && mass > f64::EPSILON {
            left -= mass;
            mass *= odds * (trials - events) / (events + 1.0);
            events += 1.0;
        }
        events as u32
    }

    /// Hörmann's (1993) BTRS, with its names.
    #[expect(clippy::many_single_char_names, reason = "as in the paper")]
    fn by_rejection(&mut self, n: f64, p: f64) -> u32 {
        let deviation = (n * p * (1.0 - p)).sqrt();
        let b = 1.15 + 2.53 * deviation;
        let a = -0.0873 + 0.0248 * b + 0.01 * p;
        loop {
            let (u, v) = (self.uniform() - 0.5, self.uniform());
            let edge = 0.5 - u.abs();
            let point = (2.0 * a / edge + b) * u + n * p + 0.5;
            if edge >= 0.07 && v * b <= 0.92 * b - 4.2 {
                return point as u32;
            }
            let height = v * (2.83 + 5.1 / b) * deviation / (a / (edge * edge) + b);
            if (0.0..n + 1.0).contains(&point) && is_under(height, point as u32, n, p) {
                return point as u32;
            }
        }
    }
}

/// Whether `height` is at most the chance of so many `events` over that of the mode.
fn is_under(height: f64, events: u32, trials: f64, chance: f64) -> bool {
    let (mode, odds) = (((trials + 1.0) * chance) as u32, chance / (1.0 - chance));
    let (at, top) = (f64::from(events), f64::from(mode));
    if (at - top).abs() <= NEAR_MODE {
        let (mut upper, mut lower) = (1.0, 1.0);
        for step in (mode.min(events)..mode.max(events)).map(f64::from) {
            (upper, lower) = (upper * odds * (trials - step), lower * (step + 1.0));
        }
        return if events > mode {
            height * lower <= upper
        } else {
            height * upper <= lower
        };
    }
    let (rest, rest_at_top) = (trials - at + 1.0, trials - top + 1.0);
    let tails = stirling(top + 1.0) + stirling(rest_at_top) - stirling(at + 1.0) - stirling(rest);
    height.ln()
        <= (top + 0.5) * ((top + 1.0) / (odds * rest_at_top)).ln()
            + (trials + 1.0) * (rest_at_top / rest).ln()
            + (at + 0.5) * (odds * rest / (at + 1.0)).ln()
            + tails
}

/// What Stirling's formula leaves out of ln Γ(x).
#[inline(always)]
fn stirling(x: f64) -> f64 {
    let inverse = x.recip();
    let square = inverse * inverse;
    (1.0 / 12.0 - (1.0 / 360.0 - square / 1260.0) * square) * inverse
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn draws_have_the_binomial_distribution() {
        const DRAWS: u32 = 400_000;
        let random = &mut Random::new(1);
        let few = [(1, 0.3), (7, 0.9), (50, 0.001), (2_000_000_000, 4e-9)];
        let many = [(20, 0.5), (100, 0.89), (900, 0.4), (2_000_000_000, 1e-5)];
        for (trials, chance) in few.into_iter().chain(many) {
            let mut seen = HashMap::new();
            for _ in 0..DRAWS {
                *seen.entry(random.binomial(trials, chance)).or_insert(0.0) += 1.0;
            }
            let (mut log_mass, mut squares, mut cells) =
                (f64::from(trials) * f64::ln_1p(-chance), 0.0, 0.0_f64);
            for events in 0..=trials.min(25_000) {
                let expected = f64::from(DRAWS) * log_mass.exp();
                if expected > 5.0 {
                    squares += (seen.get(&events).unwrap_or(&0.0) - expected).powi(2) / expected;
                    cells += 1.0;
                }
                let ratio = f64::from(trials - events) / f64::from(events + 1);
                log_mass += (ratio * chance / (1.0 - chance)).ln();
            }
            assert!(squares < cells + 4.0 * (2.0 * cells).sqrt(), "{trials}");
        }
        let certain = [0.0, 1.0, 1.0 + 1e-15].map(|chance| random.binomial(9, chance));
        assert_eq!(certain, [0, 9, 9]);
    }
}
