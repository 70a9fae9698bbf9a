"""`Result`, a thin face over the record; its file; and the calls that return one."""
