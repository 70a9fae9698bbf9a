"""A record's verdict, and what it rests on, in words."""

from cmpi_widget.checks import name_list
from cmpi_widget.core.record import Record
from cmpi_widget.geometry.preparation import preparation_sentence
from cmpi_widget.verdict.remarks import FEATURE_NOUNS


def answer(record: Record) -> str:
    done = preparation_sentence(record.options)
    limits = "" if record.betti else record.verdict.limits  # a rare loop may have been added
    sentences = _count(record), *_rare(record), record.verdict.remarks, limits, done
    return " ".join(filter(None, sentences))


def _count(record: Record) -> str:
    betti, verdict, noun = record.betti, record.verdict, FEATURE_NOUNS[record.degree]
    count = f"{betti or 'no'} {noun}{'' if betti == 1 else 's'}"
    if verdict.conclusive and not betti and (verdict.gaps or verdict.excursions):
        return f"The data has no {'closed ' * bool(verdict.gaps)}{noun}."
    if verdict.conclusive and not betti:
        return f"No {noun} stands out from the noise."
    if verdict.conclusive:
        return f"The data has {count}."
    return f"The data probably has {count}, but that is not certain. {verdict.advice}".strip()


def _rare(record: Record) -> list[str]:
    return [
        f"Loop {k} is a rare one, of about {100 * share:.1f}% of the rows."
        for k, share in record.rare.items()
    ]


def description(record: Record) -> list[str]:
    """Sentences on what was analysed, and on what the reader left out."""
    count = record.options["n_samples"] if record.rare else len(record.samples)
    sampled = f"{count} samples of {record.sample_size} from {record.n_rows:,} rows."
    named = record.columns if record.options["metric"] != "precomputed" else None
    return [sampled, *([f"Coordinates: {name_list(named)}."] if named else []), *record.notes]
