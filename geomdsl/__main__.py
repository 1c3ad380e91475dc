import sys

from geomdsl.frontends.cli import main

sys.exit(main())
