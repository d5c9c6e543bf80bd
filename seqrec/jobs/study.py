"""``seqrec study``."""

from itertools import product
from pathlib import Path
from typing import Any

import seqrec
from seqrec import data
from seqrec.core.errors import check_choice
from seqrec.core.files import replacing
from seqrec.core.settings import pairs, typed
from seqrec.jobs.options import CUTTING, READING, check_output, defaults_of, listed, only


def study(log: str, output: Path | None = None, fit_on: str = "known", **options: Any) -> None:
    if output:
        check_output(output, [log])
        check_choice("suffix of -o", output.suffix, [".csv", ".parquet"])
    names = listed(options.get("models", ",".join(seqrec.sequences.MODELS)))
    scores = seqrec.run_study(
        models=_grid(names, pairs(options.get("parameters", ()))),
        sequences=data.sessionize(
            data.load(log, **only(READING, options)), **only(CUTTING, options)
        ),
        configurations=listed(options.get("configurations", "II")),
        matches=listed(options.get("match", "mean")),
        fit_on=fit_on,
        client=options.get("scheduler"),
        **only(["k", "strict", "cache"], options),
    )
    summary = seqrec.study.summarize_study(scores)
    summary = summary.sort_values(
        ["configuration", "match", "mean"], ascending=[True, False, False]
    )
    print(summary.to_string(index=False, float_format="{:.4f}".format))
    if output:
        with replacing(output) as scratch:
            (scores.to_csv if output.suffix == ".csv" else scores.to_parquet)(scratch, index=False)


def _grid(names: list[str], given: dict[str, str]) -> dict[str, Any]:
    """Each model with every combination of those of the given values that it has settings for."""
    for name in names:
        check_choice("model", name, seqrec.sequences.MODELS)
    kinds = {name: seqrec.sequences.MODELS[name] for name in names}
    typed(given, {setting: "" for kind in kinds.values() for setting in defaults_of(kind)})
    models = {}
    for name, kind in kinds.items():
        axes = only(defaults_of(kind), given)
        for values in product(*map(listed, axes.values())):
            point = dict(zip(axes, values, strict=True))
            label = " ".join([name, *map("=".join, point.items())])
            models[label] = kind(**typed(point, defaults_of(kind)))
    return models
