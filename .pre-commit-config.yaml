# The tools are those of .venv, which `scripts/setup dev` makes.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        # A change to one file can break the types of another, so all of src/ is checked.
        files: ^(src/.*\.py|pyproject\.toml)$
        pass_filenames: false
