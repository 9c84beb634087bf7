"""The attack time that research on timbre perception uses."""

import numpy as np

from ..audio.condition import ENVELOPE_HOP, RATE, Note, rms_envelope

_FROM, _TO = 0.1, 0.5  # of the envelope's peak
_LEAD_IN = 12 * ENVELOPE_HOP  # more than half of the envelope's window, so that it starts at 0


def attack_time(note: Note) -> np.ndarray:
    """The logarithm of the seconds in which the envelope first rises from 10% to half of its peak.

    `LAT` ends at the peak, which in a held note may come at any time.
    """
    rising = np.maximum.accumulate(rms_envelope(np.pad(note.samples, (_LEAD_IN, 0))))

    def crossing(share: float) -> float:
        level = share * rising[-1]
        after = int(np.searchsorted(rising, level))
        return after - (rising[after] - level) / (rising[after] - rising[after - 1])

    return np.log10([(crossing(_TO) - crossing(_FROM)) * ENVELOPE_HOP / RATE])
