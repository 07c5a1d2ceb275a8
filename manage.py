#!/usr/bin/env python
"""The `empathy-site` command, for use inside a checkout."""

from empathy_site.cli import main

if __name__ == "__main__":
    main()
