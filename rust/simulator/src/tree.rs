//! The genealogy at one position, with the moves of SMC′.

mod descendants;
mod sampling;

use crate::History;
use crate::clades::{CHUNK, Chunk, Clade, Clades, EMPTY, chunks_for};
use crate::random::Random;

pub type NodeId = u32;
const TOP: NodeId = 0;
/// Beyond this rank, searching for a node's new place beats stepping to it.
const FAR_RANK: usize = 256;

/// A node's time as the bits of a float, with the node's number in place of the last 20. Keys
/// are unique, sort by age, and keep nine digits of the time. A leaf's key is 0.
type Key = u64;
const ID_MASK: Key = (1 << 20) - 1;

/// Rounds up, so that a new node is older than `time`.
#[inline(always)]
fn key_of(time: f64, node: NodeId) -> Key {
    (time.to_bits() | ID_MASK) + 1 + Key::from(node)
}

#[inline(always)]
fn time_of(key: Key) -> f64 {
    f64::from_bits(key)
}

#[derive(Clone, Copy)]
struct Node {
    key: Key,
    parent: NodeId,
    children: [NodeId; 2],
    /// Of a leaf.
    clade: Clade,
    /// Whether its row of samples is out of date; then so are those of its ancestors.
    stale: bool,
}

const UNUSED: Node = Node {
    key: 0,
    parent: TOP,
    children: [TOP; 2],
    clade: EMPTY,
    stale: true,
};

/// A crossover on the branch above `node`, whose lineage joins the branch above `target`.
pub struct Move {
    pub node: NodeId,
    pub target: NodeId,
    /// The time of the crossover.
    pub cut: f64,
    /// The new key of the node's parent, and its old rank.
    key: Key,
    rank: usize,
}

impl Move {
    pub fn join(&self) -> f64 {
        time_of(self.key)
    }
}

#[derive(Clone)]
pub struct Tree {
    nodes: Vec<Node>,
    unused: Vec<NodeId>,
    /// The keys of `TOP` and of the internal nodes, oldest first: as many as there are leaves.
    by_age: Vec<Key>,
    /// The time of the leaves.
    floor: f64,
    /// Of the times of the internal nodes.
    sum: f64,
    /// The samples below each node.
    rows: Vec<Chunk>,
    /// In a row.
    chunks: usize,
    /// Scratch space, as long as `nodes`.
    pending: Vec<NodeId>,
}

impl Tree {
    pub fn new(samples: usize, floor: f64) -> Self {
        let key = f64::MAX.to_bits() & !ID_MASK;
        let chunks = chunks_for(samples);
        Self {
            nodes: vec![Node { key, ..UNUSED }],
            unused: Vec::new(),
            by_age: Vec::new(),
            floor,
            sum: 0.0,
            rows: vec![[0; CHUNK]; chunks],
            chunks,
            pending: vec![TOP],
        }
    }

    #[inline(always)]
    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    #[inline(always)]
    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    fn allocate(&mut self, clade: Clade) -> NodeId {
        let id = self.unused.pop().unwrap_or_else(|| {
            self.nodes.push(UNUSED);
            self.pending.push(TOP);
            self.rows.resize(self.nodes.len() * self.chunks, [0; CHUNK]);
            self.nodes.len() as NodeId - 1
        });
        assert!(Key::from(id) <= ID_MASK, "the tree has too many nodes");
        *self.node_mut(id) = Node { clade, ..UNUSED };
        id
    }

    /// The total length of the branches, in generations.
    #[inline(always)]
    pub fn length(&self) -> f64 {
        let leaves = f64::from(self.by_age.len() as u32);
        let root = self.by_age.get(1);
        root.map_or(0.0, |&root| self.sum + time_of(root) - leaves * self.floor)
    }

    #[inline(always)]
    fn replace_child(&mut self, parent: NodeId, old: NodeId, new: NodeId) {
        let children = &mut self.node_mut(parent).children;
        children[usize::from(children[1] == old)] = new;
        self.node_mut(new).parent = parent;
        self.mark_stale(parent);
    }

    #[inline(always)]
    fn mark_stale(&mut self, mut id: NodeId) {
        while !self.node(id).stale {
            self.node_mut(id).stale = true;
            id = self.node(id).parent;
        }
    }

    /// Takes a node's parent out of the tree, and returns the sibling that takes its place.
    #[inline(always)]
    fn detach(&mut self, id: NodeId) -> NodeId {
        let (joint, sibling) = (self.node(id).parent, self.sibling(id));
        self.replace_child(self.node(joint).parent, joint, sibling);
        self.sum -= time_of(self.node(joint).key);
        sibling
    }

    /// Makes the node that `key` names the parent of `id` and `target`, in `target`'s place.
    #[inline(always)]
    fn attach(&mut self, id: NodeId, target: NodeId, key: Key) {
        let joint = (key & ID_MASK) as NodeId;
        *self.node_mut(joint) = Node {
            key,
            children: [id, target],
            ..UNUSED
        };
        self.replace_child(self.node(target).parent, target, joint);
        self.node_mut(id).parent = joint;
        self.node_mut(target).parent = joint;
        self.sum += time_of(key);
    }

    /// A crossover at a uniform point, whose lineage joins the tree again, perhaps where it was.
    #[inline(always)]
    pub fn draw_move(&self, history: &History, random: &mut Random) -> Move {
        let (path, cut) = self.draw_on_path(random);
        // Started first, this search runs while the branch is looked up.
        let paths = self.rank(cut.to_bits());
        let node = self.branch(path, cut.to_bits());
        let joint = self.node(node).parent;
        let rank = self.rank(self.node(joint).key);
        let (key, target) = self.draw_join(cut, paths, joint, history, random);
        Move {
            node,
            target,
            cut,
            key,
            rank,
        }
    }

    #[inline(always)]
    pub fn apply(&mut self, change: &Move) {
        let Move { node, target, .. } = *change;
        if target != node {
            let (joint, sibling) = (self.node(node).parent, self.detach(node));
            self.attach(
                node,
                if target == joint { sibling } else { target },
                change.key,
            );
            self.reorder(change.rank, change.key);
        }
    }

    #[inline(always)]
    pub fn sibling(&self, id: NodeId) -> NodeId {
        let [first, second] = self.node(self.node(id).parent).children;
        first ^ second ^ id
    }

    /// The node under the branch on which a younger node's lineage crosses `time`.
    #[inline]
    pub fn oldest_ancestor_before(&self, mut id: NodeId, time: f64) -> NodeId {
        while time_of(self.node(self.node(id).parent).key) < time {
            id = self.node(id).parent;
        }
        id
    }

    /// Replaces the key at `rank`. Old nodes move only a few places, and young ones move far.
    #[inline(always)]
    fn reorder(&mut self, mut rank: usize, key: Key) {
        if rank > FAR_RANK {
            let new = self.rank(key);
            let (moved, to, place) = if new <= rank {
                (new..rank, new + 1, new)
            } else {
                (rank + 1..new, rank, new - 1)
            };
            self.by_age.copy_within(moved, to);
            self.by_age[place] = key;
            return;
        }
        let by_age = &mut self.by_age[..];
        while by_age[rank - 1] < key {
            by_age[rank] = by_age[rank - 1];
            rank -= 1;
        }
        while let Some(&next) = by_age.get(rank + 1).filter(|&&next| next > key) {
            by_age[rank] = next;
            rank += 1;
        }
        by_age[rank] = key;
    }

    /// Threads a new leaf onto the tree by the coalescent.
    pub fn add_leaf(&mut self, clade: Clade, history: &History, random: &mut Random) -> NodeId {
        let leaf = self.allocate(clade);
        if self.by_age.is_empty() {
            self.by_age.push(self.node(TOP).key);
            self.node_mut(TOP).children[0] = leaf;
        } else {
            let joint = self.allocate(EMPTY);
            let paths = self.by_age.len();
            let (key, target) = self.draw_join(self.floor, paths, joint, history, random);
            self.attach(leaf, target, key);
            self.by_age.insert(self.rank(key), key);
        }
        leaf
    }

    pub fn remove_leaf(&mut self, leaf: NodeId) {
        let joint = self.node(leaf).parent;
        self.detach(leaf);
        self.by_age.remove(self.rank(self.node(joint).key));
        self.unused.extend([leaf, joint]);
    }

    pub fn relabel(&mut self, leaf: NodeId, clade: Clade) {
        self.node_mut(leaf).clade = clade;
        self.mark_stale(leaf);
    }

    /// Grows the leaves down to a younger `floor`, through the coalescences that made their
    /// clades. Returns the new leaves.
    pub fn lower_floor(&mut self, floor: u32, clades: &Clades) -> Vec<(Clade, NodeId)> {
        let mut leaves = Vec::new();
        let mut pending = vec![self.node(TOP).children[0]];
        while let Some(id) = pending.pop() {
            let node = *self.node(id);
            if node.key != 0 {
                pending.extend(node.children);
            } else if let Some(union) = clades.union_before(node.clade, floor) {
                // The mergers of one generation are put just under each other.
                let under_parent = self.node(node.parent).key - 2 * (ID_MASK + 1);
                let time = f64::from(union.time).min(time_of(under_parent));
                let key = key_of(time, self.allocate(EMPTY));
                let leaf = self.allocate(union.parts[1]);
                self.relabel(id, union.parts[0]);
                self.attach(leaf, id, key);
                self.by_age.push(key);
                pending.extend([id, leaf]);
            } else {
                leaves.push((node.clade, id));
            }
        }
        self.by_age.sort_unstable_by(|a, b| b.cmp(a));
        let youngest = time_of(self.by_age[self.by_age.len() - 1]);
        self.floor = f64::from(floor).min(youngest.next_down());
        leaves
    }
}
