"""Any text as LaTeX that compiles with no package, in pdfLaTeX, XeLaTeX and LuaLaTeX."""

import re
import unicodedata

from wilt_exp.base.console import printable

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_MATHS = {chr(code): f"\\{name}" for code, name in enumerate(_GREEK.split(), 0x3B1)} | {
    # As text, some of these need a font that pdfLaTeX may only have as a bitmap.
    "$": r"\$",
    "−": "-",
    "×": r"\times",
    "·": r"\cdot",
    "±": r"\pm",
    "≤": r"\leq",
    "≥": r"\geq",
    "≠": r"\neq",
    "≈": r"\approx",
    "Δ": r"\Delta",
}
# LaTeX knows these, but stops at them in its default font encoding.
_T1_SYMBOLS = {
    '"': "textquotedbl",
    "«": "guillemotleft",
    "»": "guillemotright",
    "\u2039": "guilsinglleft",
    "\u203a": "guilsinglright",
    "\u201a": "quotesinglbase",
    "„": "quotedblbase",
    **dict(zip("ÐðÞþĐđŊŋ", ["DH", "dh", "TH", "th", "DJ", "dj", "NG", "ng"], strict=True)),
}
_OGONEKS = dict(zip("ĄąĘęĮįǪǫŲų\u02db", [*"AaEeIiOoUu", ""], strict=True))
_COMMANDS = str.maketrans(
    {own: f"\\{own}" for own in "#%&_{}"}
    # At the start of a row, these two would be options of the `\\` before them.
    | {"[": "{[}", "*": "{*}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
    | {own: rf"\ensuremath{{{command}}}" for own, command in _MATHS.items()}
    | {own: rf"\UseTextSymbol{{T1}}{{\{name}}}" for own, name in _T1_SYMBOLS.items()}
    | {own: rf"\UseTextAccent{{T1}}{{\k}}{{{letter}}}" for own, letter in _OGONEKS.items()}
)
_LAST_LATIN, _CODE_WIDTH = "\u017f", 10
_LIGATURES = re.compile(r"([-',])(?=\1)")
_FALLBACK = (
    "% pdfLaTeX shows the code of a letter for which the document has no font.\n"
    r"\def\fallback#1#2{\ifcsname u8:\detokenize{#1}\endcsname\else"
    r"\expandafter\def\csname u8:\detokenize{#1}\endcsname{\mbox{[U+#2]}\allowbreak}\fi}%"
    "\n"
)


def escaped(text: str) -> str:
    """What holds it must go through `grouped`."""
    return _LIGATURES.sub(r"\1{}", one_line(text).translate(_COMMANDS))


def width(text: str) -> int:
    """In characters, if pdfLaTeX has to show the code of each letter that is not Latin."""
    if text.isascii():
        return len(text)
    return sum(1 if own <= _LAST_LATIN or own in _MATHS else _CODE_WIDTH for own in text)


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", printable(text)).split())


def grouped(body: str) -> str:
    """With a fallback for each letter at which pdfLaTeX might stop. None outlasts the group."""
    letters = sorted({own for own in body if own > "\xff"})
    fallbacks = "".join(f"\\fallback{{{own}}}{{{ord(own):04X}}}%\n" for own in letters)
    return f"\\begingroup\n{_FALLBACK * bool(letters)}{fallbacks}{body}\n\\endgroup\n"
