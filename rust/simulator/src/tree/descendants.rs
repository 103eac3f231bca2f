//! The samples below each node, brought up to date only when a mutation needs them.

use super::{NodeId, TOP, Tree};
use crate::clades::{Clades, either};
use crate::lineage::Material;

impl Tree {
    /// Puts a mutation on the branch above a node.
    #[inline]
    pub fn mutate(&mut self, id: NodeId, position: f64, material: &mut Material) {
        let samples = self.samples_below(id, &material.clades);
        let row = material.mutations.add(position);
        row.copy_from_slice(&samples[..row.len()]);
    }

    /// The samples below a node, as a row of bits with some words of zeros after it.
    pub fn samples_below(&mut self, id: NodeId, clades: &Clades) -> &[u64] {
        let (chunks, stale) = (self.chunks, self.list_stale(id));
        let start = |id: NodeId| id as usize * chunks;
        for &next in self.pending[..stale].iter().rev() {
            let node = &mut self.nodes[next as usize];
            node.stale = false;
            if node.key == 0 {
                let row = self.rows[start(next)..][..chunks].as_flattened_mut();
                row.fill(0);
                clades.write(node.clade, row);
                continue;
            }
            for chunk in 0..chunks {
                let first = self.rows[start(node.children[0]) + chunk];
                let second = self.rows[start(node.children[1]) + chunk];
                self.rows[start(next) + chunk] = either(first, second);
            }
        }
        self.rows[start(id)..][..chunks].as_flattened()
    }

    /// Puts the stale nodes from `id` down into `pending`, parents first, and counts them.
    #[inline]
    fn list_stale(&mut self, id: NodeId) -> usize {
        self.pending[0] = id;
        let (mut visited, mut found) = (0, usize::from(self.node(id).stale));
        while visited < found {
            // A leaf's children are `TOP`.
            for child in self.node(self.pending[visited]).children {
                self.pending[found] = child;
                found += usize::from((child != TOP) & self.node(child).stale);
            }
            visited += 1;
        }
        found
    }
}
