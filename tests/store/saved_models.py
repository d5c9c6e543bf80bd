"""Writes this format version's files: every model, small, and what each recommends.

Run it once for each new version: ``python tests/store/saved_models.py``.
"""

from dataclasses import fields
from pathlib import Path

import seqrec
from seqrec.core.archive import VERSION

SMALL = {"dim": 4, "factors": 4, "max_n": 2, "target": "buy"}

if __name__ == "__main__":
    folder = Path(__file__).with_name(f"version-{VERSION}")
    log, more = (seqrec.simulate(users=users, items=20, seed=1) for users in (60, 250))
    folder.mkdir(exist_ok=True)
    log[log["user_id"].isin(log["user_id"].unique()[:3])].to_csv(folder / "log.csv", index=False)
    few = seqrec.load(folder / "log.csv")
    for family, read in ("sequences", seqrec.sessionize), ("actions", seqrec.load):
        for name, kind in getattr(seqrec, family).MODELS.items():
            settings = {f.name: SMALL[f.name] for f in fields(kind) if f.name in SMALL}
            large = name == "consensus"  # with enough users to grow its trees
            model = kind(**settings).fit(read(more if large else log))
            model.save(folder / f"{family}-{name}.seqrec")
            recs = model.recommend(read(few), k=3)
            seqrec.data.write_recommendations(recs, folder / f"{family}-{name}.csv")
