"""Parts of speech. Both analysers follow the Sejong tag set, and each adds a few of its own."""

from w2vcli.errors import UsageError

USER_TAGS = ("NNP", "NNG", "NP", "NR", "VV", "VA", "MM", "MAG", "MAJ", "IC", "XR")
"""What a user word may be. The first is the default."""

CONTENT = ("NNG", "NNP", "VV", "VA", "XR", "MAG", "SL", "SH", "UN")
"""Nouns, verbs, adjectives, roots, adverbs, foreign words and unknown ones."""

GRAMMAR = ("J", "E", "XS", "VCP", "VX", "Z", "SF", "SP", "SS", "SC", "SE", "SO")
"""Particles, endings, suffixes, the copula, auxiliaries and punctuation."""

_SHARED = (
    "NNG NNP NNB NR NP VV VA VX VCP VCN MM MAG MAJ IC JKS JKC JKG JKO JKB JKV JKQ JX JC "
    "EP EF EC ETN ETM XPN XSN XSV XSA XR SF SP SE SSO SSC SL SH SN "
)
_TAGS = {
    "mecab": _SHARED + "NNBC SC SY UNA NA UNKNOWN",
    "kiwi": _SHARED + "VV-I VV-R VA-I VA-R XSM SS SO SW SB UN Z_CODA Z_SIOT "
    "W_URL W_EMAIL W_HASHTAG W_MENTION W_SERIAL W_EMOJI",
}


def all_tags() -> set[str]:
    return set(" ".join(_TAGS.values()).split())


def is_tag(text: str) -> bool:
    """MeCab tags a contraction with the tags of its parts, as in 만났/VV+EP."""
    return set(text.split("+")) <= all_tags()


def are_tagged(words: list[str]) -> bool:
    """Whether most are written as 학교/NNG."""
    return 2 * sum("/" in word and is_tag(word.rpartition("/")[2]) for word in words) > len(words)


def parse_prefixes(listed: str, analyser: str) -> tuple[str, ...]:
    """The value of `--keep-pos`. A prefix that no tag has would silently keep nothing."""
    tags = _TAGS[analyser].split()
    prefixes: list[str] = []
    for name in listed.upper().replace(",", " ").split() or [""]:
        if name != "CONTENT" and not (name and any(tag.startswith(name) for tag in tags)):
            raise UsageError(
                f"--keep-pos: no tag of {analyser} starts with {name!r}; "
                f"give `content`, or the beginnings of these: {' '.join(tags)}"
            )
        prefixes += CONTENT if name == "CONTENT" else [name]
    return tuple(sorted(set(prefixes)))
