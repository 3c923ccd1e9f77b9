# These hooks use the ruff that `make test` installs, so the two can never disagree.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: no-outputs
        name: notebooks are kept as MyST Markdown, without outputs
        entry: convert it with jupytext --to md:myst
        language: fail
        files: \.ipynb$
        exclude: ^tests/
