"""What every REST endpoint shares: keys, parsing, errors and paging."""
