"""``python -m jcas_pipelines`` is the ``jcas`` command."""

from jcas_pipelines.cli import main

if __name__ == "__main__":
    main()
