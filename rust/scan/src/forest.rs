//! Scores rows with the trees of a `LightGBM` model.
//!
//! The sums are `LightGBM`'s own, bit for bit. It takes one row at a time down each tree, and
//! mispredicts a branch at every step; here a block of rows passes each split as vector code.

use std::str::FromStr;

use sweepcore_haplotypes::vectorised;

const BLOCK: usize = 64;
/// Bits of a split's `decision_type`.
const DEFAULT_LEFT: u8 = 2;
const NAN_IS_MISSING: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ForestError {
    #[error("the trees have no valid {0}")]
    Field(&'static str),
    #[error("trees with {0} are not supported")]
    Unsupported(&'static str),
}

pub struct Forest {
    inputs: usize,
    outputs: usize,
    /// They add to the outputs in turn.
    trees: Vec<Tree>,
}

/// The splits are numbered from the root, each before its children, and the leaves after them.
struct Tree {
    splits: Vec<Split>,
    /// By that number.
    values: Vec<f64>,
}

struct Split {
    input: usize,
    threshold: f32,
    nan_goes_left: bool,
    children: [u32; 2],
}

impl Forest {
    /// Reads `LightGBM`'s text format.
    pub fn parse(text: &str) -> Result<Self, ForestError> {
        let (body, _) = (text.split_once("\nend of trees")).ok_or(ForestError::Field("end"))?;
        let mut blocks = body.split("\nTree=");
        let header = blocks.next().unwrap_or_default();
        if header.lines().any(|line| line == "average_output") {
            return Err(ForestError::Unsupported("random-forest boosting"));
        }
        let inputs = list::<u32>(header, "max_feature_idx", 1)?[0] as usize + 1;
        let outputs = list(header, "num_tree_per_iteration", 1)?[0];
        let trees = blocks.map(|block| Tree::parse(block, inputs));
        let trees = trees.collect::<Result<Vec<_>, _>>()?;
        if trees.is_empty() || !trees.len().is_multiple_of(outputs) {
            return Err(ForestError::Field("num_tree_per_iteration"));
        }
        Ok(Self {
            inputs,
            outputs,
            trees,
        })
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// A row of raw scores for each row of inputs.
    pub fn score(&self, rows: &[f32]) -> Vec<f64> {
        score(self, rows)
    }
}

fn score(forest: &Forest, rows: &[f32]) -> Vec<f64> {
    vectorised!({
        let mut scores = Vec::with_capacity(rows.len() / forest.inputs * forest.outputs);
        let mut columns = vec![[0.0; BLOCK]; forest.inputs];
        let mut sums = vec![[0.0; BLOCK]; forest.outputs];
        for block in rows.chunks(BLOCK * forest.inputs) {
            for (place, row) in (0..BLOCK).zip(block.chunks_exact(forest.inputs)) {
                for (column, &value) in columns.iter_mut().zip(row) {
                    column[place] = value;
                }
            }
            sums.fill([0.0; BLOCK]);
            for round in forest.trees.chunks_exact(forest.outputs) {
                for (tree, sums) in round.iter().zip(&mut sums) {
                    for (sum, leaf) in sums.iter_mut().zip(tree.leaves(&columns)) {
                        *sum += tree.values[leaf as usize];
                    }
                }
            }
            for place in 0..block.len() / forest.inputs {
                scores.extend(sums.iter().map(|sums| sums[place]));
            }
        }
        scores
    })
}

impl Tree {
    fn parse(block: &str, inputs: usize) -> Result<Self, ForestError> {
        if list::<u8>(block, "is_linear", 1)? != [0] {
            return Err(ForestError::Unsupported("linear leaves"));
        }
        let leaves = list::<u32>(block, "num_leaves", 1)?[0] as usize;
        let leaf_values = list::<f64>(block, "leaf_value", leaves)?;
        if !leaf_values.iter().all(|value| value.is_finite()) {
            return Err(ForestError::Field("leaf_value"));
        }
        let count = leaves.checked_sub(1).ok_or(ForestError::Field("leaf"))?;
        let features = list::<usize>(block, "split_feature", count)?;
        let thresholds = list::<f64>(block, "threshold", count)?;
        let kinds = list::<u8>(block, "decision_type", count)?;
        let left = list::<i32>(block, "left_child", count)?;
        let right = list::<i32>(block, "right_child", count)?;
        let split = |index: usize| {
            let (threshold, kind) = (thresholds[index], kinds[index]);
            if kind & !(DEFAULT_LEFT | NAN_IS_MISSING) != 0 {
                return Err(ForestError::Unsupported("categories or zero as missing"));
            }
            let child = |number: i32| match usize::try_from(number) {
                Ok(split) if index < split && split < count => Ok(split as u32),
                Err(_) if (!number as usize) < leaves => Ok(count as u32 + !number as u32),
                _ => Err(ForestError::Field("child")),
            };
            let input = Some(features[index]).filter(|&input| input < inputs);
            Ok(Split {
                input: input.ok_or(ForestError::Field("split_feature"))?,
                threshold: rounded_down(threshold),
                // A split that has seen no NaN takes it for 0.
                nan_goes_left: match kind & NAN_IS_MISSING {
                    0 => threshold >= 0.0,
                    _ => kind & DEFAULT_LEFT != 0,
                },
                children: [child(left[index])?, child(right[index])?],
            })
        };
        Ok(Self {
            splits: (0..count).map(split).collect::<Result<_, _>>()?,
            values: [vec![0.0; count], leaf_values].concat(),
        })
    }

    #[inline(always)]
    fn leaves(&self, columns: &[[f32; BLOCK]]) -> [u32; BLOCK] {
        let mut nodes = [0; BLOCK];
        for (number, split) in (0..).zip(&self.splits) {
            let (column, [left, right]) = (&columns[split.input], split.children);
            let threshold = split.threshold;
            if split.nan_goes_left {
                step(&mut nodes, number, column, |x| x > threshold, [right, left]);
            } else {
                step(
                    &mut nodes,
                    number,
                    column,
                    |x| x <= threshold,
                    [left, right],
                );
            }
        }
        nodes
    }
}

/// Moves the rows that are at `number` on, to the first child if they pass the test.
#[inline(always)]
fn step(
    nodes: &mut [u32; BLOCK],
    number: u32,
    column: &[f32; BLOCK],
    test: impl Fn(f32) -> bool,
    [passed, failed]: [u32; 2],
) {
    for (node, &value) in nodes.iter_mut().zip(column) {
        let next = if test(value) { passed } else { failed };
        // Written as a choice, this compiles to masked stores, which are slower.
        *node = (*node).max(next & u32::from(*node == number).wrapping_neg());
    }
}

/// The threshold that parts the values of an `f32` just as `threshold` does.
fn rounded_down(threshold: f64) -> f32 {
    let nearest = threshold as f32;
    if f64::from(nearest) > threshold {
        nearest.next_down()
    } else {
        nearest
    }
}

/// The `count` numbers on the line that starts with `key=`.
fn list<T: FromStr>(block: &str, key: &'static str, count: usize) -> Result<Vec<T>, ForestError> {
    let mut lines = block.lines();
    let line = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
    let words = line.map(str::split_ascii_whitespace);
    let numbers: Option<Vec<T>> = words.and_then(|all| all.map(|word| word.parse().ok()).collect());
    let complete = numbers.filter(|numbers| numbers.len() == count);
    complete.ok_or(ForestError::Field(key))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "tree\nnum_tree_per_iteration=1\nmax_feature_idx=1\n\nTree=0\nnum_leaves=3\n\
        split_feature=0 1\nthreshold=0.1 -2\ndecision_type=10 2\nleft_child=-1 -2\n\
        right_child=1 -3\nleaf_value=1 2 4\nis_linear=0\n\nend of trees\n";

    #[test]
    fn rows_reach_their_leaves() {
        let rows = [f32::NAN, 0.0, 0.1, -2.0, 0.09, 0.0, 1.0, f32::NAN];
        let forest = Forest::parse(TEXT).unwrap();
        // As an f32, 0.1 is a little above the threshold.
        assert_eq!(forest.score(&rows), [1.0, 2.0, 1.0, 4.0]);
    }

    #[test]
    fn a_leaf_must_be_finite() {
        for value in ["nan", "inf", "1e999"] {
            assert!(Forest::parse(&TEXT.replace("=1 2 4", &format!("=1 {value} 4"))).is_err());
        }
    }

    #[test]
    fn a_damaged_text_is_refused_or_still_safe() {
        for place in 0..TEXT.len() {
            assert!(place + 1 >= TEXT.len() || Forest::parse(&TEXT[..place]).is_err());
            for new in ["", "0", "9", "-", " ", "\n"] {
                if let Ok(forest) = Forest::parse(&[&TEXT[..place], &TEXT[place + 1..]].join(new)) {
                    assert_eq!(forest.score(&vec![1.0; forest.inputs()]).len(), 1);
                }
            }
        }
    }
}
