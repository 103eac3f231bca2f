"""The estimators by name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

from sweepcore.arguments import check_number
from sweepcore.errors import InputError, suggestion
from sweepcore.files import PathLike
from sweepcore.theta import model_based
from sweepcore.theta.moments import Classes, Floats
from sweepcore.theta.networks import HaplotypeNet, SpectrumNet
from sweepcore.theta.store import SHIPPED, SHIPPED_SAMPLE_SIZE, NetworkName

Estimator = Callable[[Floats], Floats]

_FORMULAS: dict[str, Callable[[Floats, Classes], Floats]] = {
    "pi": model_based.pi,
    "watterson": model_based.watterson,
    "modified_watterson": model_based.modified_watterson,
    "iterated_fu": partial(model_based.iterated, shrunk=False),
    "iterated_futschik_gach": partial(model_based.iterated, shrunk=True),
}
ORACLES = ("fu", "futschik_gach")
NETWORKS = ("linear", "adaptive", "haplotype")
METHODS = ("auto", *_FORMULAS, *ORACLES, *NETWORKS)


class ThetaOptions(TypedDict, total=False):
    """Keyword options of every function that estimates θ. None means the default."""

    sample_size: int | None
    """The number of haplotypes that spectra are for."""
    folded: bool | None
    """Whether spectra count minor alleles, and not derived ones."""
    theta: float | None
    """The θ that `fu` and `futschik_gach` take to be true."""
    rho: float | None
    """Use the network that was trained for this ρ alone."""
    networks: PathLike | None
    """The folder of trained networks."""


def method_name(name: str, known: Iterable[str] = METHODS) -> str:
    plain = str(name).strip().lower().replace("-", "_")
    if plain not in known:
        raise InputError(f"there is no method {name!r}; {suggestion(plain, known)}")
    return plain


@dataclass(frozen=True)
class Methods:
    """Checked names, and what their estimators need."""

    names: tuple[str, ...]
    options: ThetaOptions

    @classmethod
    def parse(cls, methods: str | Iterable[str], options: ThetaOptions) -> "Methods":
        listed = methods.replace(",", " ").split() if isinstance(methods, str) else methods
        names = tuple(dict.fromkeys(map(method_name, listed)))
        if not names:
            raise InputError(f"no method was named; choose from {', '.join(METHODS)}")
        if "auto" in names and len(names) > 1:
            raise InputError("auto chooses one method, and cannot be listed with others")
        for name in options.keys() - ThetaOptions.__optional_keys__:
            hint = suggestion(name, ThetaOptions.__annotations__)
            raise InputError(f"there is no option {name!r}; {hint}")
        check_number("sample_size", options.get("sample_size"), whole=True, least=2)
        for option, users in (("theta", ORACLES), ("rho", NETWORKS)):
            check_number(option, options.get(option))
            if options.get(option) is not None and not set(names) & set(users):
                raise InputError(f"{option} is only for the methods {', '.join(users)}")
        for name in names:
            if name in ORACLES and options.get("theta") is None:
                raise InputError(
                    f"{name} needs the true θ, given as theta; iterated_{name} does without"
                )
        return cls(names, options)

    @property
    def candidates(self) -> tuple[str, ...]:
        """What to estimate before all the data is seen, which may turn `auto` into `pi`."""
        return ("auto", "pi") if self.names == ("auto",) else self.names

    def of_spectra(self, name: str, classes: Classes) -> Estimator:
        """`auto` stands for its choice where the population's size may be constant."""
        if name == "auto":
            return Methods((), {"networks": SHIPPED}).of_spectra(usual_method(classes), classes)
        if name in _FORMULAS:
            return lambda spectra: _FORMULAS[name](spectra, classes)
        if name in ORACLES:
            theta = self.options.get("theta") or 0
            coefficients = model_based.fu_coefficients(classes, theta, shrunk=name != "fu")
            return lambda spectra: spectra @ coefficients
        network = NetworkName(name, classes, self.options.get("rho"))
        return SpectrumNet(classes, network.load(self.options.get("networks")))

    def of_haplotypes(self, n: int) -> HaplotypeNet:
        network = NetworkName("haplotype", Classes(n), self.options.get("rho"))
        return HaplotypeNet(Classes(n), network.load(self.options.get("networks")))


def usual_method(classes: Classes) -> str:
    return "adaptive" if classes.n == SHIPPED_SAMPLE_SIZE else "watterson"
