//! Which slots of a record's rows are which haplotypes of which population, on one contig.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use sweepcore_haplotypes::{MAX_PLOIDY, Samples, bits};

use super::members::Members;
use crate::error::Result;

pub struct Layout {
    pub stride: usize,
    /// The slots that the samples' calls are expected to fill.
    pub written: Vec<u64>,
    /// The first slots of samples that count once.
    pub single: Vec<u64>,
    /// Whether every sample fills its slots, and all of them count.
    pub is_plain: bool,
    pub populations: Vec<Members>,
}

/// A [`Layout`] for each stride that turns up.
pub struct Layouts {
    pub samples: Vec<Samples>,
    pub least_stride: usize,
    written: Vec<u8>,
    counted: Vec<u8>,
    populations: Arc<[Vec<usize>]>,
    by_stride: [OnceLock<Layout>; MAX_PLOIDY.ilog2() as usize + 1],
}

impl Layouts {
    #[inline]
    pub fn with_stride(&self, stride: usize) -> &Layout {
        self.by_stride[stride.ilog2() as usize].get_or_init(|| self.build(stride))
    }

    fn build(&self, stride: usize) -> Layout {
        let everyone = || 0..self.written.len();
        let slots_of =
            |ploidy: &[u8], sample| sample * stride..sample * stride + usize::from(ploidy[sample]);
        let row = |slots: &mut dyn Iterator<Item = usize>| {
            let mut row = vec![0; bits::words_for(self.written.len() * stride)];
            slots.for_each(|slot| bits::set(&mut row, slot));
            row
        };
        let members = |samples: &Vec<usize>| {
            let slots = (samples.iter()).flat_map(|&sample| slots_of(&self.counted, sample));
            Members::new(&slots.collect::<Vec<_>>(), self.written.len() * stride)
        };
        let single = everyone().filter(|&sample| self.counted[sample] == 1);
        Layout {
            stride,
            written: row(&mut everyone().flat_map(|sample| slots_of(&self.written, sample))),
            single: row(&mut single.map(|sample| sample * stride)),
            is_plain: (self.counted.iter()).all(|&copies| usize::from(copies) == stride),
            populations: self.populations.iter().map(members).collect(),
        }
    }
}

/// The latest layouts, since most contigs have the same.
pub struct LayoutCache {
    pub samples: usize,
    pub populations: Arc<[Vec<usize>]>,
    phased: bool,
    latest: Mutex<Vec<Arc<Layouts>>>,
}

impl LayoutCache {
    const SIZE: usize = 4;

    pub fn new(samples: usize, populations: &[Vec<usize>], phased: bool) -> Self {
        Self {
            samples,
            populations: populations.into(),
            phased,
            latest: Mutex::default(),
        }
    }

    /// Takes each sample's ploidy as it is written, and as it is to count.
    pub fn get(&self, written: &[u8], counted: &[u8]) -> Result<Arc<Layouts>> {
        let latest = || self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |known: &&Arc<Layouts>| known.written == written && known.counted == counted;
        if let Some(known) = latest().iter().find(fits) {
            return Ok(known.clone());
        }
        let samples = self.populations.iter().map(|members| {
            let ploidy: Vec<_> = members.iter().map(|&sample| counted[sample]).collect();
            Samples::new(&ploidy, self.phased)
        });
        let most = written.iter().copied().max().unwrap_or(0);
        let layouts = Arc::new(Layouts {
            samples: samples.collect::<Result<_, _>>()?,
            least_stride: usize::from(most).max(2).next_power_of_two(),
            written: written.into(),
            counted: counted.into(),
            populations: self.populations.clone(),
            by_stride: Default::default(),
        });
        let mut latest = latest();
        latest.insert(0, layouts.clone());
        latest.truncate(Self::SIZE);
        Ok(layouts)
    }
}
