"""The data that comes with the package: the demo's notes, and the data sets' manifests."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = _PACKAGE / "data_manifest"

MANIFESTS = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.parent / "data_manifest"

CREDIT = (
    "The demo's notes are excerpts of VSCO-2 Community Edition (Versilian Studios, CC0) and of the "
    "Salamander Grand Piano (Alexander Holm, CC BY 3.0). The strings are sections. Each instrument "
    "comes from one recording session, so these figures say little about other recordings."
)


def demo_notes() -> Path:
    """The folder of the demo's notes, laid out as family/instrument.

    Examples
    --------
    >>> sorted(folder.name for folder in demo_notes().iterdir())
    ['brass', 'piano', 'string', 'woodwind']
    """
    return Path(__file__).resolve().with_name("demo_notes")
