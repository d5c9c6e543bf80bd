format: jb-book
root: book/index
parts:
  - caption: The sequence paper
    chapters:
      - file: notebooks/analogy
      - file: notebooks/training
      - file: notebooks/recommendation
      - file: notebooks/rouge
      - file: notebooks/cold_start
      - file: notebooks/parameters
      - file: notebooks/what_holds
  - caption: The multi-action paper
    chapters:
      - file: notebooks/multi_action
      - file: notebooks/action_effects
      - file: notebooks/hybrid
      - file: notebooks/asking
  - caption: Beyond the papers
    chapters:
      - file: notebooks/consensus
      - file: notebooks/trips
      - file: notebooks/learned
      - file: notebooks/transformer
      - file: notebooks/contest
  - caption: Your data
    chapters:
      - file: notebooks/your_data
  - caption: The manual
    chapters:
      - file: book/map
      - file: book/rerun
      - file: book/logs
      - file: book/commands
      - file: book/queries
      - file: book/studies
      - file: book/own_model
      - file: book/saved_models
      - file: book/peers
      - file: book/speed
      - file: book/limits
      - file: book/api
      - file: book/bibliography
