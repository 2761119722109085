"""What a part of a model writes to the model file."""

from dataclasses import fields
from typing import Any, ClassVar


class Stored:
    """A dataclass that a model file may hold: `class TfIdf(Stored, name="tf-idf", saves="idf")`.

    `name` and `saves` are the file's words, and never change. They list only what predicting
    and explaining need; a subclass adds to its parent's. After a field is renamed, write
    `saves="idf:rarity"`. A subclass with no name of its own is saved, and opens, as its parent.

    Values may be JSON, arrays, sparse matrices and other stored objects. A file can name these
    classes and no others, which is why opening one runs no code.
    """

    registry: ClassVar[dict[str, type["Stored"]]] = {}
    stored_as: ClassVar[str]
    saved_fields: ClassVar[dict[str, str]] = {}  # by their names in the file

    def __init_subclass__(cls, name: str | None = None, saves: str = "", **options: Any) -> None:
        super().__init_subclass__(**options)
        if name:
            cls.stored_as = name
            Stored.registry[name] = cls
        if saves:
            own = {entry.split(":")[0]: entry.split(":")[-1] for entry in saves.split()}
            cls.saved_fields = cls.saved_fields | own

    def move_encoder(self, encoder: str) -> bool:
        """Take note of where its encoder now is. False if it has none of its own."""
        if has_one := "encoder" in self.saved_fields and "checksum" in self.saved_fields:
            self.encoder = encoder
        return has_one

    def __getstate__(self) -> dict[str, Any]:
        """For a worker, the fields alone: tables that were built for speed are built again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
