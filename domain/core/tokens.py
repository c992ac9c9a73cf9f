"""The well-known kinds of token and key, and the mask that stands in the place of a secret."""

import re

MASK = "«redacted»"
"""It needs no escaping in markdown, HTML or JSON, and no command line holds it by chance."""

_KINDS = {
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}",
    "a GitLab token": r"glpat-[\w-]{20,}",
    "an AWS access key": r"A[KS]IA[0-9A-Z]{16}\b",
    "a Google API key": r"AIza[\w-]{35}",
    "a Slack token": r"xox[abeprs]-\d[A-Za-z0-9-]{9,}",
    "a Stripe key": r"[rs]k_live_[A-Za-z0-9]{16,}",
    "an API key": r"sk-(?:ant|proj|svcacct)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}",
    "an npm token": r"npm_[A-Za-z0-9]{36}",
    "a PyPI token": r"pypi-AgE[\w-]{40,}",
    "a Hugging Face token": r"hf_[A-Za-z]{34}",
    "a JSON web token": r"eyJ[\w-]{8,400}+\.eyJ[\w-]{8,}\.[\w-]{16,}",
    "a private key": (  # with nothing after its first line that could be words or a command
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[ A-Z]{0,6}-----(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]{32,}+)*+"
        r"(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]*+(?:\s|\\[nr])*+-----END [A-Z0-9 ]{11,40}-----)?"
    ),
}
_SIGNS = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "AKIA", "ASIA", "AIza", "xox", "k_live_"),
    *("sk-", "npm_", "pypi-AgE", "hf_", ".eyJ", "PRIVATE KEY"),
)
"""Each kind holds one of these. Looking for them spares an ordinary write the compiling of the patterns."""
_TOKEN = r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:{})".format("|".join(f"({each})" for each in _KINDS.values()))


def kind_in(text: str) -> str:
    """What the first token in a text, or in a line of JSON, looks like. It is empty if there is none."""
    found = re.search(_TOKEN, text) if any(sign in text for sign in _SIGNS) else None
    return list(_KINDS)[found.lastindex - 1] if found and found.lastindex else ""


def without_tokens(text: str) -> str:
    return re.sub(_TOKEN, MASK, text) if kind_in(text) else text
