//! Random points on the tree.
//!
//! Each internal node owns one path down to the leaves: its first child, then second children.
//! A node above the root owns one more, and together these paths cover each branch once. So the
//! branches that cross a time are the paths of the nodes that are older, and with the nodes
//! sorted by age a uniform branch is a uniform index.

use std::hint::select_unpredictable;

use super::{ID_MASK, Key, NodeId, Tree, key_of, time_of};
use crate::History;
use crate::random::Random;

impl Tree {
    /// The number of keys that are older than `key`.
    #[inline(always)]
    pub(super) fn rank(&self, key: Key) -> usize {
        self.by_age.partition_point(|&other| other > key)
    }

    /// The node under the branch on which the path of the node at `rank` crosses `key`.
    #[inline(always)]
    pub(super) fn branch(&self, rank: usize, key: Key) -> NodeId {
        let mut id = self.node((self.by_age[rank] & ID_MASK) as NodeId).children[0];
        // The number of steps is geometric with mean 1, which no branch predictor can learn.
        for _ in 0..3 {
            let node = self.node(id);
            id = select_unpredictable(node.key > key, node.children[1], id);
        }
        while self.node(id).key > key {
            id = self.node(id).children[1];
        }
        id
    }

    /// A uniform point on the branches, as the node under it and its time.
    #[inline(always)]
    pub fn draw_point(&self, random: &mut Random) -> (NodeId, f64) {
        let (rank, time) = self.draw_on_path(random);
        (self.branch(rank, time.to_bits()), time)
    }

    /// A uniform point on the branches, as the rank of its path and its time. The paths are drawn
    /// side by side in blocks that double in width, each as tall as its oldest node, and points
    /// are thrown at the blocks until one hits a path.
    #[inline(always)]
    pub(super) fn draw_on_path(&self, random: &mut Random) -> (usize, f64) {
        let leaves = self.by_age.len();
        let blocks = (leaves - 1).ilog2() as usize + 1;
        let height = |block: usize| time_of(self.by_age[1 << block]) - self.floor;
        let mut before = [0.0; 21];
        before[1] = 2.0 * height(0);
        for block in 1..blocks {
            let width = (leaves - (1 << block)).min(1 << block);
            before[block + 1] = before[block] + f64::from(width as u32) * height(block);
        }
        loop {
            let point = random.uniform() * before[blocks];
            let block = before[1..blocks].iter().filter(|&&x| x <= point).count();
            let first = 1 << block & !1;
            let rank = first + random.below((2 << block).min(leaves) - first);
            let time = self.floor + random.uniform() * height(block);
            if time.to_bits() <= self.by_age[rank.max(1)] {
                return (rank, time);
            }
        }
    }

    /// Where a lineage that floats up from `time` joins the tree, as the key for `joint` and the
    /// node under it. Joins are proposed on `paths` paths, no fewer than cross that time, and
    /// a proposal fails if its path has ended.
    #[inline(always)]
    pub(super) fn draw_join(
        &self,
        mut time: f64,
        mut paths: usize,
        joint: NodeId,
        history: &History,
        random: &mut Random,
    ) -> (Key, NodeId) {
        loop {
            time = history.after(time, random.exponential() / f64::from(paths as u32));
            let (key, rank) = (key_of(time, joint), random.below(paths));
            if self.by_age[rank] > key {
                return (key, self.branch(rank, key));
            }
            paths = rank;
        }
    }
}
