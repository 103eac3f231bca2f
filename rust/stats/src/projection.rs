//! The expected spectrum of fewer calls than a site has.

/// Chances below this share of the likeliest are lost in any sum.
const NEGLIGIBLE: f64 = 1e-20;

/// Scratch space for sites that are projected to one sample size.
#[derive(Default)]
pub struct Projection {
    /// Each site's calls, above its copies of allele 1.
    sites: Vec<u64>,
    chances: Vec<f64>,
}

impl Projection {
    pub fn push(&mut self, called: u32, ones: u32) {
        self.sites.push(u64::from(called) << 32 | u64::from(ones));
    }

    /// Moves the sites into a histogram of copies from 0 to the sample size, as if that many
    /// calls were drawn from each without replacement.
    pub fn drain_into(&mut self, histogram: &mut [f64]) {
        let size = histogram.len() - 1;
        self.chances.resize(size + 1, 0.0);
        self.sites.sort_unstable();
        for alike in self.sites.chunk_by(PartialEq::eq) {
            let (called, ones) = ((alike[0] >> 32) as usize, alike[0] as u32 as usize);
            let (zeros, chances) = (called - ones, &mut self.chances[..]);
            // The hypergeometric chances of `drawn + 1` and of `drawn` copies are in this ratio.
            let ratio = |drawn: usize| {
                let product = |a: usize, b: usize| (a * b) as i64 as f64;
                (
                    product(ones - drawn, size - drawn),
                    product(drawn + 1, zeros + drawn + 1 - size),
                )
            };
            let mode = (size + 1) * (ones + 1) / (called + 2);
            let (mut low, mut high, mut sum, mut chance) = (mode, mode, 1.0, 1.0);
            chances[mode] = 1.0;
            while high < size.min(ones) && chance > NEGLIGIBLE {
                let (up, down) = ratio(high);
                (chance, high) = (chance * (up / down), high + 1);
                (chances[high], sum) = (chance, sum + chance);
            }
            chance = 1.0;
            while low > size.saturating_sub(zeros) && chance > NEGLIGIBLE {
                let (up, down) = ratio(low - 1);
                (chance, low) = (chance * (down / up), low - 1);
                (chances[low], sum) = (chance, sum + chance);
            }
            let weight = alike.len() as f64 / sum;
            for (total, chance) in histogram[low..=high].iter_mut().zip(&chances[low..]) {
                *total += weight * chance;
            }
        }
        self.sites.clear();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn projection_is_hypergeometric() {
        let (mut projection, mut histogram) = (super::Projection::default(), [0.0; 3]);
        projection.push(4, 2);
        projection.drain_into(&mut histogram);
        for (value, expected) in histogram.iter().zip([1.0 / 6.0, 4.0 / 6.0, 1.0 / 6.0]) {
            assert!((value - expected).abs() < 1e-15);
        }
    }
}
