"""Parses SQL. Reads [dialect, sql, views] triples as JSON, and prints each one's fault, or null.

`views` maps the name of each table that the SQL may read to its columns. If it is null, names are not checked.
Queries go to sqlglot. It lets most other statements pass unread, so those go to SQLFluff first.
"""

import contextlib
import json
import sys

import sqlfluff
import sqlglot
from sqlfluff.api import APIParsingError
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify

# Functions with no brackets, which sqlglot takes for columns.
BARE_FUNCTIONS = {"current_schema", "user"}


def find_fault(dialect: str, sql: str, views: dict[str, list[str]] | None) -> str | None:
    if not sql.startswith("SELECT"):
        with contextlib.suppress(APIParsingError):
            sqlfluff.parse(f"{sql};", dialect=dialect)
            return None
    try:
        statements = sqlglot.parse(sql, read=dialect)
        if all(isinstance(statement, (exp.Set, exp.Attach, exp.Use)) for statement in statements):
            return None
        if isinstance(statements[0], exp.Describe):
            statements[0] = statements[0].this
        if len(statements) != 1 or not isinstance(statements[0], exp.Query):
            return "It is not one query, nor a known statement."
        if views is None:
            return None
        query = statements[0]
        for identifier in query.find_all(exp.Identifier):
            identifier.set("this", identifier.name.lower())
        for column in list(query.find_all(exp.Column)):
            if column.name in BARE_FUNCTIONS and not column.table:
                column.replace(exp.null())
        schema = {}
        for table in query.find_all(exp.Table):
            if not isinstance(table.this, exp.Identifier):  # a function that gives rows
                continue
            path = ".".join(part.name for part in table.parts)
            name = next((name for name in views if f".{path}".endswith(f".{name}")), None)
            if name is None:
                return f"No such table: {path}"
            table.set("catalog", None)
            table.set("db", None)
            schema[table.name] = dict.fromkeys(views[name], "text")
        qualify(query, schema=schema, infer_schema=False)
    except SqlglotError as error:
        return str(error)
    return None


json.dump([find_fault(*case) for case in json.load(sys.stdin)], sys.stdout)
