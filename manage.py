#!/usr/bin/env python
"""Django's own commands, against the same data folder and database as `evalsite serve`."""

from django.core.management import execute_from_command_line

from evalsite.command import configure

if __name__ == "__main__":
    configure()
    execute_from_command_line()
