//! The genotype counts at the selected site, from the first adaptive copy on.

use crate::genotypes::{FIRST, Forces, Genotypes};
use crate::random::Random;
use crate::watch::Watch;
use crate::{Error, History, Model, Origin, Sweep, ageing};

/// The longest that one phase may last.
const MAX_GENERATIONS: usize = 1_000_000;
/// The most generations that all restarts together may take.
const MAX_EFFORT: usize = 4_000_000;
const PILOTS: usize = 5;
/// One in this many trajectories ends near enough to the generation that it was aimed at.
const ANCHOR_ODDS: usize = 12;

pub struct Trajectory {
    pub sweep: Sweep,
    /// Up to the sample, or only to `end` if the rest is left to [`ageing`].
    pub generations: Vec<Genotypes>,
    /// Selection acts on the generations from `onset` up to, but not including, `end`.
    pub onset: usize,
    pub end: usize,
    /// With the bottleneck in it.
    pub history: History,
}

impl Trajectory {
    pub fn draw(
        model: &Model,
        sweep: &Sweep,
        random: &mut Random,
        watch: &Watch,
    ) -> Result<Self, Error> {
        let mut run = Run {
            model,
            sweep,
            random,
            watch,
            generations: Vec::new(),
            onset: 0,
            aim: 0,
            effort: 0,
        };
        run.anchored()?;
        let end = run.last();
        if model.bottleneck.is_some_and(|b| (end as i64) < b.start) {
            return Err(Error::Early);
        }
        let history = model.history_given(end + sweep.age);
        if run.generations[end].frequency() < 1.0 || !ageing::suits(model, &history, sweep.age) {
            run.age()?;
        }
        Ok(Self {
            sweep: *sweep,
            generations: run.generations,
            onset: run.onset,
            end,
            history,
        })
    }

    pub fn forces_in(&self, generation: usize) -> Forces {
        if (self.onset..self.end).contains(&generation) {
            selection(&self.sweep)
        } else {
            Forces::NEUTRAL
        }
    }
}

fn selection(sweep: &Sweep) -> Forces {
    let s = sweep.selection_coefficient;
    Forces {
        fitness: [1.0, 1.0 + sweep.dominance * s, 1.0 + s],
        mutation_rate: match sweep.origin {
            Origin::Recurrent { rate } => rate,
            _ => 0.0,
        },
    }
}

struct Run<'a> {
    model: &'a Model,
    sweep: &'a Sweep,
    random: &'a mut Random,
    watch: &'a Watch<'a>,
    generations: Vec<Genotypes>,
    onset: usize,
    /// The generation that is taken to be the history's time 0.
    aim: usize,
    effort: usize,
}

impl Run<'_> {
    fn last(&self) -> usize {
        self.generations.len() - 1
    }

    /// The history counts back from the sample, whose generation is known only afterwards. So
    /// the first copy arises at a uniform time, over a range that pilots find, until a
    /// trajectory ends close to the present. Its counts are then scaled to the true sizes.
    fn anchored(&mut self) -> Result<(), Error> {
        let mut last = self.complete(0)?;
        let Some(change) = self.model.history.latest_change() else {
            return Ok(());
        };
        // Keeping the run that shows the change to be far off would favour short sweeps.
        if 2 * last < change && self.complete(0)? < change {
            return Ok(());
        }
        let (mut shortest, mut longest) = (usize::MAX, 0);
        for _ in 0..PILOTS {
            last = self.complete(last)?;
            (shortest, longest) = (shortest.min(last), longest.max(last));
        }
        let spread = longest - shortest + 1;
        let earliest = shortest.saturating_sub(spread);
        let range = longest + spread - earliest;
        for _ in 0..20 * ANCHOR_ODDS {
            let aim = earliest + self.random.below(range);
            last = self.complete(aim)?;
            if last.abs_diff(aim) <= range / (2 * ANCHOR_ODDS) {
                break;
            }
        }
        for (generation, genotypes) in self.generations.iter_mut().enumerate() {
            *genotypes = genotypes.resized(self.model.size_in(generation, last));
        }
        // Scaling the first copy up would give a sweep several founders.
        self.generations[0] = Genotypes::one_copy(self.model.size_in(0, last));
        Ok(())
    }

    /// Draws a trajectory up to the end of the sweep, and returns the generation of the sample.
    fn complete(&mut self, aim: usize) -> Result<usize, Error> {
        (self.aim, self.effort) = (aim, 0);
        self.generations.clear();
        let first = Genotypes::one_copy(self.model.size_in(0, aim));
        self.generations.push(first);
        if let Origin::Standing { frequency } = self.sweep.origin {
            self.drift_to(frequency.min(1.0))?;
        }
        self.onset = self.last();
        self.select()?;
        Ok(self.last() + self.sweep.age)
    }

    fn age(&mut self) -> Result<(), Error> {
        self.aim = self.last() + self.sweep.age;
        for _ in 0..self.sweep.age {
            self.watch.count(1)?;
            let (latest, size) = self.parents();
            let next = latest.offspring(size, &Forces::NEUTRAL, self.random);
            self.generations.push(next);
        }
        Ok(())
    }

    /// A neutral frequency is a martingale, so size-biased steps give each path that reaches
    /// `target` its due weight times the frequency that it ends on. Rejection removes that
    /// factor, and no time goes on the many paths that lose the allele.
    fn drift_to(&mut self, target: f64) -> Result<(), Error> {
        while self.generations[self.last()].frequency() < target {
            self.spend(0)?;
            let (latest, size) = self.parents();
            let next = latest.size_biased_offspring(size, self.random);
            self.generations.push(next);
            if next.frequency() >= target && self.random.uniform() * next.frequency() > target {
                self.generations.truncate(1);
            }
        }
        Ok(())
    }

    fn select(&mut self) -> Result<(), Error> {
        let forces = selection(self.sweep);
        while self.generations[self.last()].frequency() < self.sweep.final_frequency {
            self.spend(self.onset)?;
            let (latest, size) = self.parents();
            let next = latest.offspring(size, &forces, self.random);
            if next.copies(FIRST) == 0 {
                self.generations.truncate(self.onset + 1);
            } else {
                self.generations.push(next);
            }
        }
        Ok(())
    }

    /// The latest generation, and the size of the next.
    #[inline]
    fn parents(&self) -> (Genotypes, u32) {
        let size = self.model.size_in(self.generations.len(), self.aim);
        (self.generations[self.last()], size)
    }

    #[inline]
    fn spend(&mut self, phase_start: usize) -> Result<(), Error> {
        self.effort += 1;
        if self.last() - phase_start > MAX_GENERATIONS {
            Err(Error::Stalled)
        } else if self.effort > MAX_EFFORT {
            Err(Error::Lost)
        } else {
            Ok(self.watch.count(1)?)
        }
    }
}
