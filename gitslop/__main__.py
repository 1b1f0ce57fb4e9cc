import sys

from gitslop.entry import main

sys.exit(main())
