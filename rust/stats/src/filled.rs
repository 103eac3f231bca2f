//! Haplotypes whose missing calls are filled once, for work that measures them many times.

use sweepcore_haplotypes::{Builder, Cancel, Cancelled, Haplotypes};

use crate::genotypes::Genotypes;
use crate::plan::spread;
use crate::planes::from_planes;

const SITES_AT_ONCE: usize = 1 << 12;

/// A copy with the calls that the haplotype statistics use. Without phase, an individual's
/// copies of allele 1 come first. Sites that do not segregate may lose their coding.
pub fn filled(haplotypes: &Haplotypes, cancel: &Cancel) -> Result<Haplotypes, Cancelled> {
    if haplotypes.missing().is_none() {
        return Ok(haplotypes.clone());
    }
    let samples = haplotypes.samples();
    let words = samples.words_per_site();
    let mut alleles = vec![0; haplotypes.alleles().len()];
    let parts = alleles
        .chunks_mut(SITES_AT_ONCE * words)
        .zip((0..).step_by(SITES_AT_ONCE));
    spread(parts.collect(), cancel, |(part, start): (_, usize)| {
        let Genotypes { shape, rows } =
            Genotypes::new(haplotypes, start..start + part.len() / words, cancel)?;
        if shape.planes == 1 {
            part.copy_from_slice(&rows);
        } else {
            part.copy_from_slice(&from_planes(samples, &rows));
        }
        Ok(())
    })?;
    let sites = Builder {
        samples: samples.clone(),
        positions: haplotypes.positions().to_vec(),
        alleles,
        missing: Vec::new(),
        polarised: haplotypes.polarised().to_vec(),
    };
    let finished = sites.finish(haplotypes.span(), Some(haplotypes.accessible()));
    Ok(finished.expect("only the calls have changed"))
}
