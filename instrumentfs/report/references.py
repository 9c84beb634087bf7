"""Which entry of `references.bib` each method cites. Only confirmed details belong in that file."""

import re
from collections.abc import Iterable
from importlib.resources import files

_CITED_BY = {
    "battiti1994": "mifs",
    "breiman2001": "forest permutation",
    "brown2009": "beta-gamma",
    "brown2012": "mim if icap",
    "ding2005": "mrmr-fcd mrmr-fcq",
    "fleuret2004": "cmim",
    "guyon2002": "svm",
    "hall1999": "cfs",
    "he2005": "laplacian",
    "kira1992": "relief",
    "kirkpatrick1983": "anneal",
    "kohavi1997": "best-first",
    "kononenko1994": "relieff",
    "kursa2010": "boruta",
    "lin2006": "cife",
    "marill1963": "sbs",
    "meyer2006": "disr",
    "peng2005": "mrmr mrmr-q maxdep",
    "pudil1994": "floating",
    "quinlan1986": "ig gr",
    "siedlecki1989": "genetic",
    "tsamardinos2003": "iamb",
    "whitney1971": "sfs",
    "yang1999": "jmi",
    "yu2003": "fcbf",
}
FOR_METHODS = {name: key for key, names in _CITED_BY.items() for name in names.split()}
FOR_CLASSIFIERS = {
    "knn": "cover1967",
    "svm": "cortes1995",
    "mlp": "kingma2014",
    "forest": "breiman2001",
    "boost": "friedman2001",
}
FOR_PROJECTIONS = {"isomap": "tenenbaum2000", "ica": "hyvarinen2000", "lpp": "he2003"}
FOR_FEATURE_SETS = {
    "timbre44": "deng2008 slaney1998 decheveigne2002",
    "auditory44": "deng2008 slaney1998 decheveigne2002 vanimmerseel1992",
    "librosa": "mcfee2015",
}


def bibliography(keys: Iterable[str], version: str) -> str:
    """The BibTeX entries with these keys, in the order of the keys' names. `version` is ours."""
    text = files("instrumentfs.report").joinpath("references.bib").read_text("utf-8")
    text = text.replace("VERSION", re.sub(r"[^\w.+-]", "", version))
    entries = {each[1]: each[0] for each in re.finditer(r"@\w+\{(\w+),\n.*?\n\}\n", text, re.S)}
    return "\n".join(entries[key] for key in sorted(set(keys)))
