"""All that depends on a programming language, with one folder for each. `docs/workers.md` says how to add one."""
