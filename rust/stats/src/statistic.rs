use std::str::FromStr;

/// What can be computed for a window. Without phase, those that speak of haplotypes are taken
/// over individuals' multilocus genotypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    /// Accessible bases. Where there are none, every other statistic is NaN.
    Bases,
    Snps,
    /// Sites whose rarer allele was seen once.
    Singletons,
    Pi,
    ThetaW,
    ThetaH,
    TajimasD,
    FayWuH,
    Haplotypes,
    H1,
    H12,
    H123,
    H2H1,
    /// The frequency of the commonest haplotype.
    P1,
    P2,
    P3,
    /// The share of haplotypes that have at most this many copies in the sample.
    Rare(u32),
    /// Kelly's mean r² over pairs of SNPs.
    Zns,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no statistic named {0:?}")]
pub struct UnknownStatistic(String);

/// What a statistic is computed from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Basis {
    Accessibility,
    Frequencies,
    Classes,
    Pairs,
}

impl Statistic {
    pub(crate) fn basis(self) -> Basis {
        match self {
            Self::Bases => Basis::Accessibility,
            Self::Snps
            | Self::Singletons
            | Self::Pi
            | Self::ThetaW
            | Self::ThetaH
            | Self::TajimasD
            | Self::FayWuH => Basis::Frequencies,
            Self::Haplotypes
            | Self::H1
            | Self::H12
            | Self::H123
            | Self::H2H1
            | Self::P1
            | Self::P2
            | Self::P3
            | Self::Rare(_) => Basis::Classes,
            Self::Zns => Basis::Pairs,
        }
    }
}

impl FromStr for Statistic {
    type Err = UnknownStatistic;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(match name {
            "bases" => Self::Bases,
            "snps" => Self::Snps,
            "singletons" => Self::Singletons,
            "pi" => Self::Pi,
            "theta_w" => Self::ThetaW,
            "theta_h" => Self::ThetaH,
            "tajimas_d" => Self::TajimasD,
            "fay_wu_h" => Self::FayWuH,
            "haplotypes" => Self::Haplotypes,
            "h1" => Self::H1,
            "h12" => Self::H12,
            "h123" => Self::H123,
            "h2_h1" => Self::H2H1,
            "p1" => Self::P1,
            "p2" => Self::P2,
            "p3" => Self::P3,
            "zns" => Self::Zns,
            _ => {
                let copies = name
                    .strip_prefix("rare_")
                    .and_then(|copies| copies.parse().ok());
                Self::Rare(copies.ok_or_else(|| UnknownStatistic(name.to_owned()))?)
            }
        })
    }
}
