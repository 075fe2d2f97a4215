"""SQL, which is judged by tests that build tables."""

from dicast_catalog.tasks.program import ProgramKind
from dicast_rules.tasks.query import QUERY


class QueryKind(ProgramKind):
    shared = QUERY
