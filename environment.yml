# For conda and for Binder: conda env create -f environment.yml, in the checkout.
name: seqrec
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12  # Binder reads no range
  - jupyterlab
  - pip
  - pip:
      - implicit>=0.7.3,<0.8
      - -e .  # pyproject.toml lists the rest
