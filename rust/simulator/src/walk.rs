//! Walks along the locus with one tree, which SMC′ changes and mutations fall on.

use rustc_hash::FxHashMap;
use sweepcore_haplotypes::Cancelled;

use crate::lineage::Material;
use crate::random::{Clock, Random};
use crate::tree::{NodeId, Tree};
use crate::watch::Watch;
use crate::zones::{Change, Kind, Zone, Zones};
use crate::{History, RateMap};

/// Walks the core from left to right, and each flank outwards from the tree at the core's edge.
pub fn join(
    zones: &Zones,
    history: &History,
    material: &mut Material,
    mut random: Random,
    watch: &Watch,
) -> Result<(), Cancelled> {
    let (model, core) = (material.model, &zones.core);
    let mut walk = Walk {
        tree: Tree::new(model.haplotypes, core.time.into()),
        leaves: vec![0; core.lineages],
        position: core.range.start,
        map: &model.recombination,
        clock: Clock::new(&mut random),
        random,
        history,
        material,
        watch,
    };
    let (first, later) = core.split_changes();
    walk.through(first, core.range.start)?;
    let left_edge = (!zones.left.is_empty()).then(|| walk.tree.clone());
    walk.through(later, core.range.end)?;
    walk.outwards(&zones.right)?;
    if let Some(tree) = left_edge {
        let map = &model.recombination.mirrored();
        Walk { tree, map, ..walk }.outwards(&zones.left)?;
    }
    Ok(())
}

struct Walk<'a, 'm> {
    tree: Tree,
    /// The leaf of each lineage of the current zone.
    leaves: Vec<NodeId>,
    position: f64,
    map: &'a RateMap,
    clock: Clock,
    random: Random,
    history: &'a History,
    material: &'a mut Material<'m>,
    watch: &'a Watch<'a>,
}

impl Walk<'_, '_> {
    fn outwards(&mut self, flanks: &[Zone]) -> Result<(), Cancelled> {
        for zone in flanks.iter().rev() {
            let leaves = self.tree.lower_floor(zone.time, &self.material.clades);
            let leaf_of_clade = FxHashMap::from_iter(leaves);
            let (first, later) = zone.split_changes();
            self.leaves.resize(zone.lineages, 0);
            for change in first {
                self.leaves[change.lineage as usize] = leaf_of_clade[&change.clade];
            }
            self.position = zone.range.start;
            self.through(later, zone.range.end)?;
        }
        Ok(())
    }

    fn through(&mut self, changes: &[Change], end: f64) -> Result<(), Cancelled> {
        for change in changes {
            self.advance_to(change.position)?;
            let leaf = &mut self.leaves[change.lineage as usize];
            match change.kind {
                Kind::Add => {
                    *leaf = (self.tree).add_leaf(change.clade, self.history, &mut self.random);
                }
                Kind::Relabel => self.tree.relabel(*leaf, change.clade),
                Kind::Remove => self.tree.remove_leaf(*leaf),
            }
        }
        self.advance_to(end)
    }

    fn advance_to(&mut self, target: f64) -> Result<(), Cancelled> {
        let mutation_rate = self.material.model.mutation_rate;
        while self.position < target {
            let (recombination_rate, rate_end) = self.map.rate_from(self.position);
            let (rate, end) = (recombination_rate + mutation_rate, rate_end.min(target));
            let (tree, random) = (&mut self.tree, &mut self.random);
            while (self.clock).advance(&mut self.position, end, rate * tree.length(), random) {
                self.watch.count(1)?;
                if random.uniform() * rate < recombination_rate {
                    tree.apply(&tree.draw_move(self.history, random));
                } else {
                    let (node, _) = tree.draw_point(random);
                    tree.mutate(node, self.position.abs(), self.material);
                }
            }
            self.position = end;
        }
        self.watch.count(1)
    }
}
