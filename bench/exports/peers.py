"""Export one query with a Python peer: peers.py PEER[+WRITER] URL QUERY OUTPUT KEY WAY

WAY may hold `far`, for a server behind a slow link, and `parts`, to split the reading by the integer column KEY. Prints
JSON with the wall and CPU seconds of the export alone, without imports, and the peak memory.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from pyarrow import RecordBatch

GROUP_ROWS = 100_000
SCANNERS = {"mariadb": "mysql", "mysql": "mysql", "postgres": "postgres", "sqlite": "sqlite"}
modules = sys.modules


class Job(NamedTuple):
    url: str
    query: str
    output: str
    key: str
    way: str

    @property
    def is_csv(self) -> bool:
        return self.output.endswith(".csv")


def write_batches(batches: Iterable["RecordBatch"], job: Job) -> None:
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


def write_with_polars(batches: Iterable["RecordBatch"], job: Job) -> None:
    """Hold the whole result, and write it on all cores."""
    frame = modules["polars"].from_arrow(modules["pyarrow"].Table.from_batches(batches), rechunk=False)
    if job.is_csv:
        frame.write_csv(job.output)
    else:
        frame.write_parquet(job.output, compression="snappy", row_group_size=GROUP_ROWS)


Write = Callable[[Iterable["RecordBatch"], Job], None]


def without_extensions(batch: "RecordBatch") -> "RecordBatch":
    """The driver marks a decimal's text with an extension type, which the CSV writer refuses."""
    columns = [getattr(column, "storage", column) for column in batch.columns]
    return modules["pyarrow"].record_batch(columns, batch.schema.names)


def adbc(module: ModuleType, job: Job, write: Write) -> None:
    with module.connect(job.url.replace("sqlite://", "")) as connection, connection.cursor() as cursor:
        if job.url.startswith("sqlite:"):
            cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": str(GROUP_ROWS)})
        cursor.execute(job.query)
        write(map(without_extensions, cursor.fetch_record_batch()), job)


def connectorx(module: ModuleType, job: Job, write: Write) -> None:
    parts = {"partition_on": job.key, "partition_num": os.cpu_count()} if "parts" in job.way else {}
    url = job.url.replace("mariadb://", "mysql://")
    if "far" in job.way and url.startswith("mysql:"):
        url += "?prefer_socket=false"  # or it leaves the link for the server's socket file
    write(module.read_sql(url, job.query, return_type="arrow", **parts).to_batches(), job)


def clickhouse_connect(module: ModuleType, job: Job, write: Write) -> None:
    client = module.get_client(dsn=job.url, compress="zstd" if "far" in job.way else False)
    with client.query_arrow_stream(job.query, use_strings=True) as batches:
        write(batches, job)


def load_scanners(module: ModuleType, job: Job) -> None:
    """This is not timed, as imports are not."""
    module.execute("SET autoinstall_known_extensions = false; SET preserve_insertion_order = false")
    for url in job.url.split():
        folder = Path(import_module(f"duckdb_extension_{SCANNERS[urlsplit(url).scheme]}_scanner").__path__[0])
        module.load_extension(str(next(folder.rglob("*.duckdb_extension"))))


def duckdb(module: ModuleType, job: Job, _: Write) -> None:
    """The job's URLs become the databases db0, db1 and so on. With none, it starts an instance, as rowtap does."""
    if not job.url:
        with module.connect() as session:
            session.execute(f"COPY ({job.query}) TO '{job.output}'")
        return
    for index, url in enumerate(job.url.split()):
        source = url.replace("sqlite://", "").replace("mariadb://", "mysql://")
        module.execute(f"ATTACH '{source}' AS db{index} (TYPE {SCANNERS[urlsplit(url).scheme]}, READ_ONLY); USE db0")
    module.execute(f"COPY ({job.query}) TO '{job.output}'")


PEERS: dict[str, Callable[[ModuleType, Job, Write], None]] = {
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
    if peer == "duckdb":
        load_scanners(module, job)
    wall, cpu = time.perf_counter(), time.process_time()
    PEERS[peer](module, job, write)
    figures = {
        "seconds": time.perf_counter() - wall,
        "cpu": time.process_time() - cpu,
        "peak": int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024,
        "version": ", ".join(version(each.split(".")[0]) for each in [peer, writer] if each),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1], Job(*sys.argv[2:]))
