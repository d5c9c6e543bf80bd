"""Writes the files that this format version still lacks: a small model, and what it recommends.

Run it after adding a model or a version: ``python tests/store/saved_models.py``.
"""

from pathlib import Path

import seqrec
from seqrec.core import registry
from seqrec.core.archive import VERSION

HERE = Path(__file__).parent
SMALL = {"dim": 4, "factors": 4, "max_n": 2, "target": "buy"}

if __name__ == "__main__":
    log, more = (seqrec.simulate(users=users, items=20, seed=1) for users in (60, 250))
    few = seqrec.load(HERE / "version-1" / "log.csv")
    for family, read in ("sequences", seqrec.sessionize), ("actions", seqrec.load):
        for name in registry.models(family):
            path = HERE / f"version-{VERSION}" / f"{family}-{name}.seqrec"
            if path.exists():
                continue
            large = name == "consensus"  # with enough users to grow its trees
            model = registry.create(family, name, **SMALL).fit(read(more if large else log))
            model.save(path)
            recs = model.recommend(read(few), k=3)
            seqrec.data.write_recommendations(recs, path.with_suffix(".csv"))
