"""Find where a text names a quantity, a species, a variant or a class, by its key or in a physicist's words."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from hydrotui.agent.claims.numbers import plain

Keys = frozenset[str]

_PT = r"(?:pT|transverse[ -]moment(?:um|a))"
_ORDINAL = r"(?: harmonic|(?= (?:only |by |just )?[-+]?\d))"
_QUANTITIES = {  # a longer name comes before any that it holds
    "delta_pt": rf"delta ?pT(?: ?/ ?<? ?pT ?>?)?|(?:mean[ -])?{_PT} fluctuations?",
    "rho_v2_pt": r"rho ?\(v2[^)]*\)|rho_?2|v2[-~]\[?pT\]? correlat\w+",
    "rho_v3_pt": r"rho ?\(v3[^)]*\)|rho_?3|v3[-~]\[?pT\]? correlat\w+",
    "pbar_over_p": r"(?:ratio (?:of )?)?(?:pbar|anti-?protons?)(?: ?/ ?|[ -](?:to|over)[ -])"
    r"(?:protons?|p)(?: ratios?)?",
    "ecc2_2": r"eps_?2\{2\}",
    "ecc3_2": r"eps_?3\{2\}",
    "c2_4": r"c_?2\{4\}",
    "v2_4": r"v2\{4\}",
    "v2_6": r"v2\{6\}",
    "v2": rf"v2(?:\{{2[^}}]*\}})?|elliptic(?:al)?(?: flow)?|second{_ORDINAL}",
    "v3": rf"v3(?:\{{2[^}}]*\}})?|triangular(?: flow)?|third{_ORDINAL}",
    "v4": rf"v4(?:\{{2[^}}]*\}})?|quadrangular(?: flow)?|fourth{_ORDINAL}",
    "mean_pt": rf"(?:mean|average)[ -]{_PT}|< ?pT ?>|soft(?:er|en\w*)?|hard(?:er|en\w*)(?! \()|too hard",
    "dndy": r"dN(?:_\{?[^\s/]{1,6})? ?/ ?dy|yields?(?! an? )|(?:(?<=pion )|(?<=kaon )|(?<=proton ))multiplicit\w+"
    r"|per unit (?:of )?rapidity|too (?:many|few)|as many|production|abundances?",
    "dnch_deta": r"dN_?(?:ch)? ?/ ?d ?eta|multiplicit(?:y|ies)|per unit (?:of )?pseudorapidity",
    "det_deta": r"dE_?T ?/ ?d ?eta|transverse energy",
    "spectrum": r"spectr(?:um|a)",
    "ecc2": r"eps_?2|ellipticity|eccentricity",
    "ecc3": r"eps_?3|triangularity",
    "npart": r"N_?part|participants",
    "b": r"impact parameter",
}
_SPECIES = {
    "net_p.": r"net[ -](?:protons?|p)",
    "pbar.": r"anti-?protons?|pbar",
    "pi-.": r"pi-(?!\w)|negative pions?",
    "K-.": r"(?-i:K)-(?!\w)|negative kaons?",
    "pi+.": r"(?:charged )?pions?(?! wind)|pi[+±]?",
    "K+.": r"(?:charged )?kaons?|(?-i:K)[+±]?",
    "p.": r"protons?|(?-i:p)(?! ?[-+=] ?(?:Pb|Au|A|p|value|0)\b)",
    "Lambdabar.": r"Lambdabar|anti-?Lambdas?",
    "Lambda.": r"Lambdas?",
    "Xi-.": r"Xi-?",
    "Omega-.": r"Omega-?",
    "phi.": r"phi(?: mesons?)?",
    "": r"charged(?:[ -](?:hadrons?|particles?))?",
}
ANY_SPECIES = frozenset(_SPECIES)
OF_SPECIES = frozenset({"mean_pt", "v2", "v3", "v4", "dndy", "spectrum"})
_EFFECTS = (  # a variant that is named after one of these is also known by the other words for it
    r"cascade|afterburner|rescatter\w*|hadronic (?:phase|stage)|pion wind|annihilation",
    r"(?:free[ -])?stream\w*|pre-?equilibrium",
    r"diffusion",
    r"bulk",
)
_USUAL = r"baseline|base|reference|default"
_LACKING = re.compile(r"(?<![a-z])(?:no|without|off)(?![a-z])|^no", re.IGNORECASE)
_ABSENT_BEFORE = re.compile(
    r"\b(?:without|no|less|weaker|remov\w+(?: of)?|(?:turn|switch)\w+ off|dropping|omitting|neglecting|disabling) "
    r"(?:the |any )?(?:hadronic |baryon )?$",
    re.IGNORECASE,
)
_ABSENT_AFTER = re.compile(
    r"(?: viscosity)?(?: is| was)?(?: switched| turned)?[ -]"
    r"(?:off|removed|disabled|left out|omitted|skipped|absent|neglected|not included)\b"
)
_LISTED = re.compile(r"\s*(?:,|,? ?and|,? ?or|/|&|(?P<arrow>→|to))\s*(?:the |in |for )?")
_ENGLISH = r"(?<!too )(?<!as )(?<!weak ){}(?![ -](?:pT|moment|statistic|enough))"  # a name may be a plain word
_IN_CLASS = re.compile(r"(.*)/([\d.]+-[\d.]+)")


@dataclass(frozen=True)
class Mention:
    """This is a name in a text, or a list of names. Each item holds the keys that it may stand for."""

    start: int
    end: int
    items: tuple[Keys, ...]
    joiner: str = ""  # of a list whose items may pair with numbers: "and" or "→"

    @property
    def keys(self) -> Keys:
        return frozenset().union(*self.items)


def family_and_class(variant: str) -> tuple[str, str]:
    """Part a name such as low/30-40. The class is empty if it has none."""
    found = _IN_CLASS.fullmatch(variant)
    return (found[1], found[2]) if found else (variant, "")


def observable(species: str, quantity: str) -> str:
    """Return the key of a species' quantity. The empty species is that of charged hadrons."""
    if quantity == "dndy" and not species:
        return "dnch_deta"
    return species + quantity if quantity in OF_SPECIES else quantity


class Names:
    """These are the observables, variants and classes of a session. Runs compare their variants with `references`."""

    def __init__(self, observables: Collection[str], variants: Sequence[str], references: Collection[str]) -> None:
        self.references = frozenset(family_and_class(name)[0] for name in references)
        self._keys = {plain(name).lower(): name for name in observables if len(name) > 1}
        words = (_either(self._keys.keys() - _QUANTITIES.keys()), *map(_with_key, _QUANTITIES.items()))
        self._quantity, self._species = _any_of(words), _any_of(tuple(_SPECIES.values()))
        parted = [family_and_class(name) for name in variants]
        families = list(dict.fromkeys(family for family, _ in parted))
        self.all_variants = frozenset(families if families[1:] else ())
        self._variants = dict(_variant_words(families, self.references)) if families[1:] else {}
        self._classes = dict(_class_words({span for _, span in parted if span}))
        self._variant, self._class = _any_of(tuple(self._variants)), _any_of(tuple(self._classes))

    def quantities_and_species(self, text: str) -> tuple[list[Mention], list[Mention]]:
        quantities, species = [], []
        for found, place in _finds(self._quantity, text):
            key = list(_QUANTITIES)[place - 1] if place else self._keys.get(found[0].lower(), found[0])
            owner, dot, quantity = key.rpartition(".")
            if dot and quantity in OF_SPECIES:
                species.append(Mention(*found.span(), (frozenset([owner + dot]),)))
                key = quantity
            keys = [key, "mean_pt"] if key == "spectrum" else [key]  # "the spectrum hardens by 5%"
            quantities.append(Mention(*found.span(), (frozenset(keys),)))
        whole = [*species, *(each for each in quantities if not each.keys & OF_SPECIES)]
        for found, place in _finds(self._species, text):
            if not any(each.start <= found.start() < each.end for each in whole):
                species.append(Mention(*found.span(), (frozenset([list(_SPECIES)[place]]),)))
        return quantities, sorted(species, key=lambda each: each.start)

    def observables(self, text: str) -> Keys:
        """Return every observable that a line may be about."""
        quantities, species = self.quantities_and_species(text)
        found = set() if quantities else {observable(key, "dndy") for each in species for key in each.keys}
        for quantity in quantities:
            own = [key for each in species if each.start <= quantity.start <= each.end + 1 for key in each.keys]
            owners = own or ["", *(key for each in species for key in each.keys)]
            found |= {observable(owner, key) for owner in owners for key in quantity.keys}
        return frozenset(found)

    def variants(self, text: str) -> list[Mention]:
        """Find the variants. "Without the cascade" stands for all but the variant of that name."""
        mentions = []
        for found, place in _finds(self._variant, text):
            (start, end), keys = found.span(), list(self._variants.values())[place]
            before, after = _ABSENT_BEFORE.search(text, max(start - 40, 0), start), _ABSENT_AFTER.match(text, end)
            if before or after:
                start, end = before.start() if before else start, after.end() if after else end
                keys = self.all_variants - keys or keys
            mentions.append(Mention(start, end, (keys,)))
        return mentions

    def classes(self, text: str) -> list[Mention]:
        items = list(self._classes.values())
        finds = _finds(self._class, text)
        return [Mention(*found.span(), items[place], "and" if items[place][1:] else "") for found, place in finds]


def _variant_words(families: Sequence[str], references: Keys) -> Iterator[tuple[str, Keys]]:
    everything = frozenset(families)
    for name in sorted(families, key=len, reverse=True):
        spelt = "[-_ ]".join(map(re.escape, re.split("[-_ ]", plain(name))))
        spelt = rf"(?<![\d%] )(?<!sigma ){spelt}" if name in ("low", "high") else spelt  # "5% low" names no variant
        yield _ENGLISH.format(spelt) + r"(?!\.\d)", frozenset([name])
    for words in _EFFECTS:
        named = {name for name in families if re.search(words, name, re.IGNORECASE)}
        lacking = {name for name in named if _LACKING.search(name)}
        if named and (having := frozenset(named - lacking) or everything - lacking):
            yield words, having
    yield rf"(?:{_USUAL})(?= (?:run|variant|case))|baseline", references or everything
    yield r"(?:both|all|all \w+|either|each|every|the two) (?:variant|run|case|setting)s?|either way", everything


def _class_words(spans: Collection[str]) -> Iterator[tuple[str, tuple[Keys, ...]]]:
    ordered = sorted(spans, key=lambda span: [float(edge) for edge in span.split("-")])
    each = tuple(frozenset([span]) for span in ordered)
    for span, item in zip(ordered, each, strict=True):
        low, high = map(re.escape, span.split("-"))
        yield rf"(?<!by ){low} ?%? ?(?:--?|~|to) ?{high}(?: ?%|(?!\.\d))", (item,)
    if each[1:]:
        yield r"(?:mid|semi)-?(?:central|peripheral)", (frozenset(ordered[1:]),)
        yield r"(?:more |most )?central", (each[0],)
        yield r"(?:more |most )?peripheral", (each[-1],)
        yield r"(?:both|all|each|every|either|the \w+) (?:centrality )?(?:classes|centralities)|each class", each
        yield r"(?:on|with|across) centrality", (frozenset(ordered),)


def _with_key(entry: tuple[str, str]) -> str:
    key, words = entry
    return f"{words}|{key}" if key[1:] else words


def _either(names: Collection[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"


def _any_of(patterns: Sequence[str]) -> re.Pattern[str]:
    groups = "|".join(f"({each})" for each in patterns) or "(?!)"
    return re.compile(rf"(?:(?<![\w.])|(?<=[>N]_))(?:{groups})(?:(?!\w)|(?<=>))", re.IGNORECASE)


def _finds(pattern: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each match of `_any_of`, with the place of the pattern that it matches."""
    return ((found, (found.lastindex or 1) - 1) for found in pattern.finditer(text))


def lists(text: str, mentions: Sequence[Mention], *, apart: bool) -> list[Mention]:
    """Join the names of "v2, v3 and v4" into one mention, but not those of "3% for v2, v3 by 5%".

    With `apart`, the two of a quotient such as "high / low" are not joined.
    """
    joined: list[Mention] = []
    for each in mentions:
        last = joined[-1] if joined else None
        gap = last and _LISTED.fullmatch(text, last.end, each.start)
        closes = last and re.search(r"[\d%] (?:\w+ )?(?:for|in) (?:the )?$", text[max(last.start - 30, 0) : last.start])
        if last and gap and gap["arrow"] == "to" and not re.search(r"\b[Ff]rom (?:the )?$", text[: last.start]):
            gap = None
        if last and gap and not (closes and re.match(",| and (?:in|for) ", gap[0])) and not (apart and "/" in gap[0]):
            joiner = "" if "/" in gap[0] else "→" if gap["arrow"] else "and"
            joined[-1] = Mention(last.start, each.end, last.items + each.items, joiner)
        else:
            joined.append(each)
    return joined
