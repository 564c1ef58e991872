import sys

from stirwatch.cli.main import main

sys.exit(main())
