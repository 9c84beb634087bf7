"""Build the networks that find a key, and measure their recipe on sources that are left out."""

from typing import Any

from category_model import material
from instrumentfs.recognition.keys.estimation import WEIGHTS_FILE
from model_sources.job import Job
from model_sources.manifest import sources
from model_sources.parallel import in_parallel

from .examples import make_examples
from .fitting import figures, fit
from .playing import Band, synthesiser

_PATCHES, _THOUSANDS = 900, 28  # made-up synthesisers, and sounds
_STEPS = 20_000  # batches for the notes; the keys get half


def build(job: Job) -> dict[str, Any]:
    patches = in_parallel("Patching", synthesiser, range(job.scaled(_PATCHES)))
    band = Band(material.players(job.notes) + patches)
    originals = list(material.originals(job.places, job.notes))
    examples = make_examples(band, originals, job.scaled(_THOUSANDS), job.seed)
    left_out = set(sources()["categories"]["left_out"]["first"])
    parts = [examples, [each for each in examples if each.sources.isdisjoint(left_out)]]
    shipped, tested = in_parallel("Fitting", lambda x: fit(x, job.scaled(_STEPS), job.seed), parts)
    found = figures([x for x in examples if x.sources and x.sources <= left_out], tested)
    job.save(WEIGHTS_FILE, shipped, found)
    return found
