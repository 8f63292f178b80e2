"""Export one query with a Python peer: peers.py PEER URL QUERY OUTPUT KEY

KEY is an integer column of the result, by which a peer may split its reading. Prints JSON with the wall and CPU
seconds of the export alone, without imports, and the peak memory.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

GROUP_ROWS = 100_000
modules = sys.modules


class Job(NamedTuple):
    url: str
    query: str
    output: str
    key: str

    @property
    def scheme(self) -> str:
        return urlsplit(self.url).scheme

    @property
    def is_csv(self) -> bool:
        return self.output.endswith(".csv")


def write_batches(batches: Iterable[Any], job: Job) -> None:
    """Stream Arrow batches to a file; for Parquet, in groups as large as rowtap's."""
    pa = modules["pyarrow"]
    writer, waiting = None, []
    for batch in batches:
        writer = writer or (pa.csv.CSVWriter if job.is_csv else pa.parquet.ParquetWriter)(job.output, batch.schema)
        waiting.append(batch)
        if job.is_csv or sum(map(len, waiting)) >= GROUP_ROWS:
            writer.write_table(pa.Table.from_batches(waiting))
            waiting = []
    assert writer
    if waiting:
        writer.write_table(pa.Table.from_batches(waiting))
    writer.close()


def write_with_polars(batches: Iterable[Any], job: Job) -> None:
    """Hold the whole result, and write it on all cores."""
    frame = modules["polars"].from_arrow(modules["pyarrow"].Table.from_batches(batches), rechunk=False)
    if job.is_csv:
        frame.write_csv(job.output)
    else:
        frame.write_parquet(job.output, compression="snappy", row_group_size=GROUP_ROWS)


Write = Callable[[Iterable[Any], Job], None]


def without_extensions(batch: Any) -> Any:
    """The driver marks a decimal's text with an extension type, which the CSV writer refuses."""
    columns = [getattr(column, "storage", column) for column in batch.columns]
    return modules["pyarrow"].record_batch(columns, batch.schema.names)


def adbc(module: Any, job: Job, write: Write) -> None:
    with module.connect(job.url.replace("sqlite://", "")) as connection, connection.cursor() as cursor:
        if job.scheme == "sqlite":
            cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": str(GROUP_ROWS)})
        cursor.execute(job.query)
        write(map(without_extensions, cursor.fetch_record_batch()), job)


def connectorx(module: Any, job: Job, write: Write) -> None:
    parts = {"partition_on": job.key, "partition_num": os.process_cpu_count()} if job.key else {}
    write(module.read_sql(job.url.replace("mariadb://", "mysql://"), job.query, return_type="arrow", **parts).to_batches(), job)


def clickhouse_connect(module: Any, job: Job, write: Write) -> None:
    with module.get_client(dsn=job.url, compress=False).query_arrow_stream(job.query, use_strings=True) as batches:
        write(batches, job)


def open_duckdb(module: Any, job: Job) -> Any:
    """A session with the job's scanner loaded, which is not timed, as imports are not."""
    scanner = {"mariadb": "mysql", "postgresql": "postgres"}.get(job.scheme, job.scheme)
    session = module.connect(config={"autoinstall_known_extensions": False, "preserve_insertion_order": False})
    folder = Path(import_module(f"duckdb_extension_{scanner}_scanner").__path__[0])
    session.load_extension(str(next(folder.rglob("*.duckdb_extension"))))
    return session, scanner


def duckdb(opened: Any, job: Job, _: Write) -> None:
    session, scanner = opened
    source = job.url.replace("sqlite://", "").replace("mariadb://", "mysql://")
    session.execute(f"ATTACH '{source}' AS db (TYPE {scanner}, READ_ONLY); USE db; COPY ({job.query}) TO '{job.output}'")


PEERS: dict[str, Callable[[Any, Job, Write], None]] = {
    "adbc_driver_postgresql.dbapi": adbc,
    "adbc_driver_sqlite.dbapi": adbc,
    "connectorx": connectorx,
    "clickhouse_connect": clickhouse_connect,
    "duckdb": duckdb,
}
WRITERS: dict[str, tuple[Write, list[str]]] = {
    "": (write_batches, []),
    "pyarrow": (write_batches, ["pyarrow.csv", "pyarrow.parquet"]),
    "polars": (write_with_polars, ["pyarrow", "polars"]),
}


def main(name: str, job: Job) -> None:
    peer, _, writer = name.partition("+")
    write, imports = WRITERS[writer]
    module = [import_module(each) for each in [*imports, peer]][-1]
    opened = open_duckdb(module, job) if peer == "duckdb" else module
    wall, cpu = time.perf_counter(), time.process_time()
    PEERS[peer](opened, job, write)
    figures = {
        "seconds": time.perf_counter() - wall,
        "cpu": time.process_time() - cpu,
        "peak": int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024,
        "version": ", ".join(version(each.split(".")[0]) for each in [peer, writer] if each),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1], Job(*sys.argv[2:]))
