"""The statistics that users can ask for, and what they are called with and without phase."""

from collections.abc import Iterable

from sweepcore.errors import InputError, suggestion

SEVEN = ("snps", "pi", "tajimas_d", "haplotypes", "h1", "h12", "h2_h1")
OFFERED = (*SEVEN, "h123", "theta_w", "fay_wu_h", "zns", "singletons", "bases")
COUNTS = frozenset({"snps", "singletons", "haplotypes"})

_WITHOUT_PHASE = {
    "haplotypes": "genotypes",
    "h1": "g1",
    "h12": "g12",
    "h123": "g123",
    "h2_h1": "g2_g1",
}
OF_HAPLOTYPES = frozenset(_WITHOUT_PHASE)


def column_name(statistic: str, *, phased: bool) -> str:
    return statistic if phased else _WITHOUT_PHASE.get(statistic, statistic)


def listed(names: str | Iterable[str] | None) -> list[str] | None:
    """The distinct names in a list, or in text with commas or spaces between them."""
    if names is None:
        return None
    each = names.replace(",", " ").split() if isinstance(names, str) else names
    return list(dict.fromkeys(str(name).lower() for name in each))


def resolve(names: str | Iterable[str] | None, *, phased: bool, polarised: bool) -> list[str]:
    """The core's names for the statistics that a user asked for, checked against the data."""
    if (wanted := listed(names)) is None:
        return list(SEVEN)
    offered = {column_name(statistic, phased=phased): statistic for statistic in OFFERED}
    if not wanted:
        raise InputError(f"no statistic was named; choose from {', '.join(offered)}")
    for name in wanted:
        if name not in offered:
            raise InputError(_why_not(name, offered))
    if "fay_wu_h" in wanted and not polarised:
        raise InputError(
            "fay_wu_h needs ancestral alleles, and most SNPs have none: "
            "declare INFO/AA in the header, give --ancestral, or use polarised=True for a matrix"
        )
    return [offered[name] for name in wanted]


def _why_not(name: str, offered: Iterable[str]) -> str:
    if name in _WITHOUT_PHASE:
        return f"the calls are unphased, so there is no {name}; ask for {_WITHOUT_PHASE[name]}"
    if name in _WITHOUT_PHASE.values():
        return f"{name} is for unphased calls, and these are phased; --calls unphased ignores phase"
    return f"there is no statistic named {name!r}; {suggestion(name, offered)}"
