"""Both papers in plain code, to be read beside them: a short function an algorithm or equation.

- :mod:`~seqrec.papers.ozsoy`: Algorithms 1 and 2, Equations 1 to 4, Figure 5 and Tables 2 to 4.
- :mod:`~seqrec.papers.gurbanov_ricci`: the indicator, the confidence, the objective and ALS.

This is the specification. The chapters show and run it, the tests hold the fast models to it, and
the benchmarks time it. It stands on stock libraries, imports nothing else of ``seqrec``, and
checks no input: for a real log, use the models.
"""
