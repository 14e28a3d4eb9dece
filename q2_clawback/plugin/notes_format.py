"""What the hidden steps of assign-taxonomy hand to one another: a dictionary, stored as JSON."""

import json

from qiime2.plugin import SemanticType, TextFileFormat, ValidationError, model

from .registration import plugin

ClawbackNotes = SemanticType("ClawbackNotes")


class ClawbackNotesFormat(TextFileFormat):
    """A JSON object. Its content is private to one release."""

    def _validate_(self, level: str) -> None:
        with self.open() as file:
            if file.read(1) != "{":
                raise ValidationError("This is not a JSON object. Run assign-taxonomy again.")


ClawbackNotesDirectoryFormat = model.SingleFileDirectoryFormat(
    "ClawbackNotesDirectoryFormat", "notes.json", ClawbackNotesFormat
)
plugin.register_formats(ClawbackNotesFormat, ClawbackNotesDirectoryFormat)
plugin.register_semantic_types(ClawbackNotes)
plugin.register_semantic_type_to_format(ClawbackNotes, ClawbackNotesDirectoryFormat)


@plugin.register_transformer
def _write_notes(notes: dict) -> ClawbackNotesFormat:
    file = ClawbackNotesFormat()
    file.path.write_text(json.dumps(notes))
    return file


@plugin.register_transformer
def _read_notes(file: ClawbackNotesFormat) -> dict:
    return json.loads(file.path.read_text())
