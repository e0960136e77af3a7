"""``python -m jcas_pipelines`` is the ``jcas`` command."""

import sys
from pathlib import Path

from jcas_pipelines.cli import main

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent.parent))  # ahead of the working folder's own assets/ and resources/
    main()
