"""Reading and writing Parquet, with the `parquet` extra."""

import datetime
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from types import ModuleType
from typing import IO, Any

from sasi.errors import SasiError, import_extra
from sasi.files.cells import cell_text, plain
from sasi.files.chunks import CHUNK_ROWS, Chunk, Record, keys_of, sliced
from sasi.files.tables import unique_headings


def arrow() -> ModuleType:
    import_extra("pyarrow.parquet", "parquet", "Parquet")
    return import_extra("pyarrow", "parquet", "Parquet")


def parquet_chunks(name: str, source: IO[bytes]) -> Iterator[Chunk]:
    pa = arrow()
    first = 1
    try:
        source = source if source.seekable() else io.BytesIO(source.read())
        file = pa.parquet.ParquetFile(source, page_checksum_verification=True)
        headings = unique_headings(file.schema_arrow.names)
        for batch in file.iter_batches(CHUNK_ROWS // 4):
            columns = list(map(_for_python, batch.columns))
            records = pa.record_batch(columns, list(headings)).to_pylist()
            yield from sliced(name, range(first, first + len(records)), records)
            first += len(records)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).split())[:200]
        raise SasiError(f"{name} cannot be read as Parquet ({cause}); export it again") from None


def _for_python(column: Any) -> Any:
    """Python's times end at microseconds. Finer ones are kept as text."""
    pa, kind = arrow(), column.type
    if getattr(kind, "unit", None) != "ns":
        return column
    stamp = pa.types.is_timestamp(kind)
    coarser = pa.timestamp("us", kind.tz) if stamp else str(kind).replace("ns", "us")
    try:
        return column.cast(coarser)
    except pa.ArrowInvalid:
        return column.cast("string")


def encode_parquet(records: Sequence[Record]) -> tuple[Any, bytes]:
    """A batch's schema, and its rows in Arrow's own format."""
    pa = arrow()
    columns = {key: _array([plain(x.get(key)) for x in records]) for key in keys_of(records)}
    batch = pa.record_batch(columns)
    return batch.schema, batch.serialize().to_pybytes()


def _array(values: list[Any]) -> Any:
    """Mappings, and columns of mixed types, become JSON text."""
    pa = arrow()
    if {datetime.date, datetime.datetime} <= set(map(type, values)):
        # A workbook holds midnight as a date, and Arrow would cut later times to fit the first.
        values = [
            datetime.datetime(x.year, x.month, x.day) if type(x) is datetime.date else x
            for x in values
        ]
    try:
        array = pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeEncodeError):
        return _texts(values)
    return _texts(values) if "struct<" in str(array.type) else array


def _texts(values: list[Any]) -> Any:
    texts = [x if x is None else cell_text(x).encode(errors="backslashreplace") for x in values]
    return arrow().array(texts, "string")


def _common_type(types: Collection[Any]) -> Any:
    pa = arrow()
    if any(map(pa.types.is_timestamp, types)):
        types = [kind for kind in types if kind != pa.date32()]
    try:
        schemas = [pa.schema([("cell", kind)]) for kind in types]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()


def write_parquet(output: IO[bytes], schemas: Sequence[Any], payloads: Iterable[bytes]) -> None:
    """Write the batches under one schema that holds them all."""
    pa = arrow()
    types: dict[str, dict[Any, None]] = {}
    for schema in schemas:
        for field in schema:
            types.setdefault(field.name, {})[field.type] = None
    common = pa.schema([(key, _common_type(seen)) for key, seen in types.items()])
    with pa.parquet.ParquetWriter(output, common) as writer:
        for schema, payload in zip(schemas, payloads, strict=True):
            batch = pa.ipc.read_record_batch(pa.py_buffer(payload), schema)
            writer.write_batch(pa.record_batch([_fit(batch, field) for field in common], common))


def _fit(batch: Any, field: Any) -> Any:
    pa = arrow()
    if field.name not in batch.schema.names:
        return pa.nulls(len(batch), field.type)
    column = batch.column(field.name)
    if field.type == pa.string() and column.type != field.type:
        return _texts(column.to_pylist())
    try:
        return column.cast(field.type)
    except pa.ArrowException as error:
        raise SasiError(
            f"the column {field.name!r} has no one type in Parquet ({error}); write .jsonl instead"
        ) from None
