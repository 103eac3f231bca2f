//! The generations since a sweep ended, by SMC′.
//!
//! In a large population, tracing them one by one goes almost wholly on distant segments that meet
//! in a genome and part again. Here a tree walks along the locus instead. Each of its branches that
//! crosses the sweep's end is a lineage, for as long as no crossover takes its place.

use sweepcore_haplotypes::Cancelled;

use crate::clades::Clade;
use crate::lineage::{Lineage, Material};
use crate::random::{Clock, Random};
use crate::tree::{Move, NodeId, Tree};
use crate::watch::Watch;
use crate::{History, Model};

/// From this 4NrL on, SMC′ is close to the exact coalescent.
const LARGE_RHO: f64 = 4000.0;
/// The meetings of distant segments, for each crossover, that are worth avoiding.
const WASTED_MEETINGS: f64 = 3.0;

/// Whether SMC′ is both accurate and much the quicker for these generations.
pub fn suits(model: &Model, history: &History, age: usize) -> bool {
    let (size, age) = (f64::from(history.smallest_within(age)), age as f64);
    let morgans = model.recombination.morgans_at(model.recombination.length());
    let pieces = model.haplotypes as f64 * morgans * age;
    4.0 * size * morgans >= LARGE_RHO && pieces * age / (12.0 * size) > WASTED_MEETINGS
}

/// The sample's ancestors `age` generations ago. The mutations since then have been drawn.
pub fn ancestors(
    age: usize,
    history: &History,
    material: &mut Material,
    random: &mut Random,
    watch: &Watch,
) -> Result<Vec<Lineage>, Cancelled> {
    // What is older is thrown away, so a tiny population keeps it short.
    let history = &history.resized(&(age as u64..u64::MAX), |_| age as u32 / 1000 + 1);
    let model = material.model;
    material.time = age as u32;
    let mut walk = Walk {
        tree: Tree::new(model.haplotypes, 0.0),
        age: age as f64,
        position: 0.0,
        open: Vec::new(),
        ended: Vec::new(),
        material,
    };
    let leaves: Vec<_> = (0..model.haplotypes as Clade)
        .map(|sample| walk.tree.add_leaf(sample, history, random))
        .collect();
    walk.open.resize_with(2 * model.haplotypes, || None);
    for leaf in leaves {
        if walk.open[walk.top(leaf)].is_none() {
            walk.open(leaf, Lineage::default());
        }
    }
    let mut clock = Clock::new(random);
    while walk.position < model.recombination.length() {
        let (recombination_rate, end) = model.recombination.rate_from(walk.position);
        let rate = recombination_rate + model.mutation_rate;
        while clock.advance(&mut walk.position, end, rate * walk.tree.length(), random) {
            watch.count(1)?;
            if random.uniform() * rate < recombination_rate {
                walk.recombine(&walk.tree.draw_move(history, random));
            } else if let (node, time) = walk.tree.draw_point(random)
                && time < walk.age
            {
                walk.tree.mutate(node, walk.position, walk.material);
            }
        }
        walk.position = end;
    }
    for top in 0..walk.open.len() {
        let lineage = walk.close(top);
        walk.ended.push(lineage);
    }
    walk.ended.retain(|lineage| !lineage.is_empty());
    Ok(walk.ended)
}

struct Walk<'a, 'm> {
    tree: Tree,
    age: f64,
    position: f64,
    /// By the node under each branch that crosses `age`.
    open: Vec<Option<Open>>,
    ended: Vec<Lineage>,
    material: &'a mut Material<'m>,
}

/// A lineage whose last segment has not yet ended.
struct Open {
    lineage: Lineage,
    left: f64,
    clade: Clade,
}

impl Walk<'_, '_> {
    fn top(&self, node: NodeId) -> usize {
        self.tree.oldest_ancestor_before(node, self.age) as usize
    }

    /// Makes a lineage the ancestor of `node` from here on.
    fn open(&mut self, node: NodeId, lineage: Lineage) {
        let (top, clades) = (self.top(node), &mut self.material.clades);
        let samples = self.tree.samples_below(top as NodeId, clades);
        self.open[top] = Some(Open {
            lineage,
            left: self.position,
            clade: clades.add(samples),
        });
    }

    fn close(&mut self, top: usize) -> Lineage {
        self.open[top]
            .take()
            .map_or_else(Lineage::default, |mut open| {
                (self.material).extend(&mut open.lineage, open.left..self.position, open.clade);
                open.lineage
            })
    }

    fn recombine(&mut self, change: &Move) {
        if change.cut >= self.age {
            return self.tree.apply(change);
        }
        let source = self.top(change.node);
        let host = (change.join() < self.age).then(|| self.top(change.target));
        let left_behind = (source != change.node as usize).then(|| self.tree.sibling(change.node));
        if host == Some(source) {
            let unchanged = self.open[source].take();
            self.tree.apply(change);
            let top = self.top(change.node);
            self.open[top] = unchanged;
            return;
        }
        let old = self.close(source);
        let new = host.map_or_else(Lineage::default, |host| self.close(host));
        self.tree.apply(change);
        match left_behind {
            Some(node) => self.open(node, old),
            None => self.ended.push(old),
        }
        self.open(change.node, new);
    }
}

#[cfg(test)]
mod tests {
    use sweepcore_haplotypes::{Cancel, bits};

    use super::*;
    use crate::RateMap;

    #[test]
    fn each_sample_has_one_ancestor_everywhere() {
        let model = Model {
            haplotypes: 300,
            mutation_rate: 1e-7,
            recombination: RateMap::new(vec![0.0, 4e4, 1e5], vec![1e-7, 3e-7]).unwrap(),
            history: History::new(vec![0, 300], vec![5000, 800]).unwrap(),
            bottleneck: None,
            sweep: None,
        };
        let (random, cancel) = (&mut Random::new(1), Cancel::default());
        let watch = &Watch::new(&cancel).unwrap();
        let material = &mut Material::new(&model, random.fork());
        let lineages = ancestors(500, &model.history, material, random, watch).unwrap();
        for position in (0..100).map(|step| f64::from(step) * 1e3) {
            let segments = lineages.iter().flat_map(|lineage| &lineage.segments);
            let (mut samples, mut count) = ([0; 5], 0);
            for segment in segments.filter(|each| (each.left..each.right).contains(&position)) {
                material.clades.write(segment.clade, &mut samples);
                count += material.clades.size(segment.clade);
            }
            assert_eq!((bits::count(&samples), count), (300, 300));
        }
    }
}
