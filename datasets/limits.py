"""What a dataset and its files may hold. docs/importing.md gives the reasons."""

FILE_BYTES = 200 * 2**20
UNPACKED_BYTES = 500 * 2**20
ZIP_ENTRIES = 100_000
ROWS = 1_000_000
COLUMNS = 500
CELLS = 20_000_000
NAME_LENGTH = 200
TAGS = 50
TAG_LENGTH = 60
