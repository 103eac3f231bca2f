"""What a read kept and left out, and why."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sweepcore.inputs.options import ReadOptions
from sweepcore.progress import log

if TYPE_CHECKING:
    from sweepcore.inputs.source import SampleSet

_LEFT_OUT = {
    "invariant": "not segregating",
    "filtered": "failing FILTER",
    "masked": "masked",
    "no_genotypes": "without GT",
    "too_many_missing": "with over {max_missing:.4g}% of calls missing",
    "not_snp": "not SNPs",
    "multiallelic": "with three or more alleles",
    "conflicting": "with conflicting records",
    "pseudoautosomal": "diploid in haploid samples (pseudoautosomal)",
}
_CALLS = {"phased": "phased", "unphased": "unphased", "inbred": "inbred lines, counted once each"}


class ReadSummary:
    """Counts of records, positions and bases. `str()` words them."""

    def __init__(self, *, kind: str, options: ReadOptions, max_missing: float) -> None:
        self._kind, self._options, self._max_missing = kind, options, max_missing
        self._calls, self._length = "", 0.0
        self._samples: Mapping[str | None, SampleSet] = {}
        self._input_warnings: list[str] = []
        self.totals: Counter[str] = Counter()
        """`records`, `contigs`, `all_sites_contigs`, and `rejected_calls` (by DP or GQ)."""
        self.populations: dict[str | None, Counter[str]] = {}
        """For each population, positions by what became of them, and counts of calls and bases."""
        self.seemingly_haploid: dict[str, list[str]] = {}
        """For a sex chromosome, the diploid samples with few heterozygous calls at its start."""
        self.unmasked: list[str] = []
        """Contigs that have records, but of which the mask lists no base."""

    def describe(
        self, calls: str, samples: Mapping[str | None, "SampleSet"], length: float | None
    ) -> None:
        """Record what the first records decided."""
        self._calls, self._samples, self._length = calls, samples, length or 0
        self.populations = {name: Counter() for name in samples}

    def add(self, name: str, counts: dict[str, Any], samples: list[str]) -> None:
        """Add the counts of an input that has ended."""
        self.totals["contigs"] += len(counts["contigs"])
        for key in ("records", "all_sites_contigs", "rejected_calls"):
            self.totals[key] += counts[key]
        for total, tally in zip(self.populations.values(), counts["populations"], strict=False):
            total.update(tally)
        self._input_warnings += [f"{name}: {warning}." for warning in counts["warnings"]]
        if counts["seemingly_haploid"]:
            contig, indices = counts["seemingly_haploid"]
            self.seemingly_haploid[contig] = [samples[index] for index in indices]

    def to_dict(self) -> dict[str, Any]:
        """Everything, in types that JSON takes."""
        populations = [
            {"population": name, "samples": len(samples.names), "haplotypes": samples.haplotypes}
            | dict(self.populations[name])
            for name, samples in self._samples.items()
        ]
        given = {name: value for name, value in self._options.items() if value is not None}
        return {
            "kind": self._kind,
            "options": json.loads(json.dumps(given, default=str)),
            "calls": self._calls,
            **self.totals,
            "populations": populations,
            "seemingly_haploid": self.seemingly_haploid,
            "warnings": self.warnings,
        }

    @property
    def warnings(self) -> list[str]:
        """What is likely to make the result other than the user expects."""
        warnings = list(self._input_warnings)
        for contig, names in self.seemingly_haploid.items():
            warnings.append(
                f"{_count(len(names), 'sample')} coded as diploid had few heterozygous calls "
                f"at the start of {contig}, as males would: {_some(names)}. They count twice, "
                "as written; name them with --haploid to count them once."
            )
        if self.unmasked:
            warnings.append(
                f"{self._options['mask']} lists no base of {_count(len(self.unmasked), 'contig')} "
                f"with records, so nothing is accessible there: {_some(self.unmasked)}."
            )
        if not self._samples:
            warnings.append("The input has no samples, so it gives no sites.")
        for name, counts in self.populations.items():
            where = "" if name is None else f" in {name}"
            if not counts["spanned_bases"] and not counts["kept"]:
                part = "The input" if self._options.get("region") is None else "The region"
                warnings.append(f"{part} has no records{where}.")
            elif counts["too_many_missing"] > counts["kept"] + counts["invariant"]:
                warnings.append(
                    f"Most sites{where} have too many missing calls; see --max-missing."
                )
            elif not counts["accessible_bases"] and not counts["kept"]:
                warnings.append(f"No base is accessible{where}.")
        return warnings

    def log(self) -> None:
        """Send the summary to the `sweepcore` logger."""
        log.info("%s", "\n".join(self._lines()))
        for warning in self.warnings:
            log.warning(warning)

    def __str__(self) -> str:
        return "\n".join(self._lines() + [f"Warning: {warning}" for warning in self.warnings])

    def _lines(self) -> list[str]:
        records, contigs = self.totals["records"], self.totals["contigs"]
        if self._kind == "ms":
            read = f"{_count(records, 'site')} in {_count(contigs, 'replicate')}"
            read += f" of {self._length:,.0f} bases"
        else:
            read = f"{_count(records, 'record')} on {_count(contigs, 'contig')}"
        lines = [f"Read {read}. Calls are {_CALLS[self._calls]}."]
        if rejected := self.totals["rejected_calls"]:
            lines.append(f"{_count(rejected, 'call')} became missing by DP or GQ.")
        for name, counts in self.populations.items():
            samples = self._samples[name]
            label = "" if name is None else f"{name}: "
            lines.append(
                f"{label}{_count(len(samples.names), 'sample')}, "
                f"{_count(samples.haplotypes, 'haplotype')}: kept {_count(counts['kept'], 'site')}."
            )
            lines += [f"  {line}" for line in self._details(counts)]
        return lines

    def _details(self, counts: Counter[str]) -> list[str]:
        lines = []
        if reasons := [f"{counts[key]:,} {why}" for key, why in _LEFT_OUT.items() if counts[key]]:
            listed = ", ".join(reasons).format(max_missing=100 * self._max_missing)
            lines.append(f"Positions left out: {listed}.")
        if counts["missing_calls"]:
            lines.append(f"Missing calls: {counts['missing_calls'] / counts['calls']:.2%}.")
        if heterozygous := counts["heterozygous_haploid_calls"]:
            lines.append(f"Heterozygous calls in single haplotypes, now missing: {heterozygous:,}.")
        if unphased := counts["unphased_calls"]:
            lines.append(f"Heterozygous calls without phase, taken as written: {unphased:,}.")
        if counts["kept"]:
            share = counts["polarised"] / counts["kept"]
            lines.append(
                f"Ancestral allele: {f'known at {share:.1%} of sites' if share else 'unknown'}."
            )
        if spanned := counts["spanned_bases"]:
            accessible = counts["accessible_bases"]
            lines.append(
                f"Accessible: {accessible:,} of {spanned:,} bases ({accessible / spanned:.1%}), "
                f"{self._accessibility(counts)}."
            )
        return lines

    def _accessibility(self, counts: Counter[str]) -> str:
        rules = []
        if self._options.get("mask"):
            rules.append(f"those listed in {self._options['mask']}")
        if self.totals["all_sites_contigs"]:
            rules.append("those with a record, as the input lists invariant sites")
        if not rules:
            rules.append("the whole length" if self._length else "from first record to last")
        if self._options.get("exclude_bed"):
            rules.append(f"less those listed in {self._options['exclude_bed']}")
        if counts["gaps"]:
            gaps = _count(counts["gaps"], "gap")
            rules.append(f"less {gaps} without records ({counts['gap_bases']:,} bases)")
        if counts["too_many_missing"]:
            rules.append("less those of sites with too many missing calls")
        return ", ".join(rules)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _some(names: list[str]) -> str:
    return ", ".join(names[:40]) + ", …" * (len(names) > 40)
