"""Speed beside the peers. Run ``python -m bench.speed --help`` in the repository's root.

Each topic is a module with ``rows(tiny)``, the jobs that have a target, and ``sweep(tiny)``, the
inputs that nothing was tuned to. Both yield `harness.Case`.
"""
