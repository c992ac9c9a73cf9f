import re

import pytest

from gsd_journal.projections.documents.codebase import MapLine, Survey, generated, render
from gsd_journal.projections.documents.codebase_reader import CodebaseNotes, read

SHAPES = {
    "deep": [f"pkg{a}/src/part{b}/file{c}.ts" for a in range(40) for b in range(50) for c in range(10)],
    "wide": [f"folder{number}/file.py" for number in range(5000)],
    "flat": [f"file{number}.c" for number in range(5000)],
}


@pytest.mark.parametrize("files", SHAPES.values(), ids=SHAPES)
def test_a_large_repository_fits_a_prompt_and_every_file_is_listed_or_counted(files):
    facts = [MapLine(f"pkg{a}/package.json", [f"library-{b}" for b in range(200)]) for a in range(40)]
    survey, notes = Survey(files, facts, facts, facts, facts), CodebaseNotes({files[-1]: "the last one"}, {})
    text = render(survey, notes)
    assert len(text) < 26_000
    assert text.count("\n- `") + sum(map(int, re.findall(r"\n- \*\((\d+)", text))) == len(files)
    assert read(text, generated(survey), set(files)) == notes
