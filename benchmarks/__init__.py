"""Measures seqrec beside the stock libraries: ``python -m benchmarks [PART ...]``."""
