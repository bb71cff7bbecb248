"""The trainer's parameters, checked once so that no value can mislead a kernel."""

from dataclasses import dataclass
from typing import Any, Self

from facetsense.errors import check_choice, check_number, check_whole
from facetsense.estimator import check_seed
from facetsense.threads import count_workers

_LIMITS = {"vector_size": 2048, "window": 1000, "negative": 1000, "epochs": 100_000}


@dataclass(frozen=True)
class Settings:
    vector_size: int
    window: int
    negative: int
    epochs: int
    sample: float
    sg: bool
    first_rate: float
    last_rate: float
    workers: int | None
    random_state: int | None

    @classmethod
    def from_params(cls, params: dict[str, Any]) -> Self:
        """Take the values from an estimator's parameters, which have gensim's names."""
        for name, limit in _LIMITS.items():
            check_whole(name, params[name], 1, limit)
        check_whole("min_count", params["min_count"], 0)
        check_choice("sg", params["sg"], (False, True))
        check_number("sample", params["sample"], 0, 1)
        check_seed(params["random_state"])
        count_workers(params["workers"])
        alpha = params["alpha"]
        if alpha is None:
            alpha = 0.025 if params["sg"] else 0.05
        check_number("alpha", alpha, 1e-9, 1_000_000)
        check_number("min_alpha", params["min_alpha"], 0, 1_000_000)
        return cls(
            **{name: int(params[name]) for name in _LIMITS},
            sample=float(params["sample"]),
            sg=bool(params["sg"]),
            first_rate=float(alpha),
            last_rate=float(min(params["min_alpha"], alpha)),
            workers=params["workers"],
            random_state=params["random_state"],
        )
