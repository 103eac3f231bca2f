//! The command that simulators repeat on the first line of their output.

use crate::bytes::text::parse_whole;

/// Empty if the line is no such command.
#[derive(Default)]
pub struct Command {
    pub haplotypes: Option<usize>,
    pub replicates: Option<u64>,
    pub length: Option<u64>,
}

impl Command {
    pub fn parse(line: &[u8]) -> Self {
        let line = String::from_utf8_lossy(line);
        let words: Vec<_> = line.split_whitespace().collect();
        let number = |index: usize| parse_whole(words.get(index)?.as_bytes());
        let (None, Some(haplotypes), Some(replicates)) = (number(0), number(1), number(2)) else {
            return Self::default();
        };
        // discoal takes the number of bases third, and the others after `-r rho`.
        let after_rho = (words.iter().position(|&word| word == "-r")).and_then(|at| number(at + 2));
        Self {
            haplotypes: Some(haplotypes as usize),
            replicates: Some(replicates),
            length: number(3).or(after_rho).filter(|&bases| bases > 2),
        }
    }
}
