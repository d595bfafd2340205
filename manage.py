#!/usr/bin/env python
from qhorus_site.cli import main

if __name__ == "__main__":
    main()
