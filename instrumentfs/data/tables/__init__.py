"""Table files: CSV, TSV, ARFF and Parquet."""

from .delimited import ROW_NUMBERS
from .files import (
    check_table_name,
    check_table_output,
    parse_cells,
    parse_table,
    read_table,
    save_table,
    table_content,
    write_table,
)

__all__ = [
    "ROW_NUMBERS",
    "check_table_name",
    "check_table_output",
    "parse_cells",
    "parse_table",
    "read_table",
    "save_table",
    "table_content",
    "write_table",
]
