//! How the groups of identical units fall apart with distance from a position.
//!
//! Each split is a mutation or a crossover on one branch of the genealogy at that position, and
//! the size of the part that leaves is the number of units below the branch.

use std::ops::Range;

use crate::outward::Steps;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    pub distance: f64,
    /// The units in the two parts, the smaller first.
    pub parts: [u32; 2],
}

/// The groups on one side of a centre.
pub struct Groups {
    center: f64,
    /// The units, group by group, and in their own order within each.
    members: Vec<u32>,
    /// The groups of two or more, as ranges of `members`.
    shared: Vec<Range<usize>>,
    carriers: Vec<u32>,
    /// Nearest first.
    pub splits: Vec<Split>,
}

impl Groups {
    pub fn new(center: f64, units: usize) -> Self {
        Self {
            center,
            members: (0..units as u32).collect(),
            shared: (units > 1).then_some(0..units).into_iter().collect(),
            carriers: vec![0; units],
            splits: Vec::with_capacity(units),
        }
    }

    pub fn is_complete(&self) -> bool {
        self.shared.is_empty()
    }

    pub fn advance(&mut self, steps: &Steps) {
        let (mut found, mut index) = (Vec::new(), 0);
        while let Some(group) = self.shared.get(index).cloned() {
            let members = &mut self.members[group.clone()];
            let first = steps.calls[members[0] as usize];
            let differences = (members[1..].iter())
                .fold(0, |any, &unit| any | steps.calls[unit as usize] ^ first);
            if differences == 0 {
                index += 1;
                continue;
            }
            let step = differences.trailing_zeros() as usize;
            let (mut staying, mut leaving) = (0, 0);
            for member in 0..members.len() {
                let unit = members[member];
                let carries = (steps.calls[unit as usize] >> step & 1) as usize;
                (members[staying], self.carriers[leaving]) = (unit, unit);
                (staying, leaving) = (staying + 1 - carries, leaving + carries);
            }
            members[staying..].copy_from_slice(&self.carriers[..leaving]);
            let parts = [staying.min(leaving) as u32, staying.max(leaving) as u32];
            found.push((step, self.carriers[0], parts));
            self.shared.swap_remove(index);
            let parts = [
                group.start..group.start + staying,
                group.start + staying..group.end,
            ];
            self.shared
                .extend(parts.into_iter().filter(|part| part.len() > 1));
        }
        found.sort_unstable_by_key(|&(step, carrier, _)| (step as u64) << 32 | u64::from(carrier));
        self.splits
            .extend(found.into_iter().map(|(step, _, parts)| Split {
                distance: (steps.positions[step] - self.center).abs(),
                parts,
            }));
    }
}
