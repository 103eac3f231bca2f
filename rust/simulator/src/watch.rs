//! Looks for a request to stop, but not at every step, since a look may cost as much as a step.

use std::cell::Cell;

use sweepcore_haplotypes::{Cancel, Cancelled};

const STEPS_BETWEEN_LOOKS: usize = 1024;

pub struct Watch<'a> {
    cancel: &'a Cancel,
    steps: Cell<usize>,
}

impl<'a> Watch<'a> {
    /// Takes a first look.
    pub fn new(cancel: &'a Cancel) -> Result<Self, Cancelled> {
        cancel.check()?;
        let steps = Cell::new(0);
        Ok(Self { cancel, steps })
    }

    #[inline(always)]
    pub fn count(&self, steps: usize) -> Result<(), Cancelled> {
        self.steps.set(self.steps.get() + steps);
        if self.steps.get() < STEPS_BETWEEN_LOOKS {
            return Ok(());
        }
        self.steps.set(0);
        self.cancel.check()
    }
}
