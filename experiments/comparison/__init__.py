"""The one comparison of two columns, which verdicts, the compare page and the API all show.

`sides` reads cells into arrays, `pairing` and `summary` judge them with no database, and `stored` keeps the result.
"""
