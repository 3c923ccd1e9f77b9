"""Read a table as people save it: CSV, TSV or xlsx, in any common locale.

:doc:`/book/manual/tables` lists the forms that are understood, and the size limits.
"""

from marginbook.tables._dialect import Dialect
from marginbook.tables._table import Table, read_table

__all__ = ["Dialect", "Table", "read_table"]
