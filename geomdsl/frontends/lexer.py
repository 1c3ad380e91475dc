"""The Pygments lexer, which is found by the name `geo` and by the file extension."""

from __future__ import annotations

from pygments.lexer import RegexLexer, bygroups, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text, Whitespace

from geomdsl.elaborate.calls import FUNCTION_NAMES
from geomdsl.syntax.layout import KEYWORDS, LABELLED

_CLAUSES = "for at in over extends otherwise symmetric antisymmetric".split()
_START = r"(?:^|(?<=\{))([ \t]*)"


class GeoLexer(RegexLexer):
    """A statement's keyword is one only where a statement starts: a label may be spelt like it."""

    name = "geomdsl"
    aliases = ["geo", "geomdsl"]
    filenames = ["*.geo"]
    mimetypes = ["text/x-geomdsl"]

    tokens = {
        "root": [
            (r"#.*", Comment.Single),
            (r'"[^"\n]*"', String),
            (
                rf"{_START}(manifold|model)([ \t]+)([\w']+)",
                bygroups(Whitespace, Keyword, Whitespace, Name.Class),
            ),
            (
                rf"{_START}({'|'.join(LABELLED)})([ \t]+)([\w'-]+)",
                bygroups(Whitespace, Keyword, Whitespace, Name.Label),
            ),
            (rf"{_START}({'|'.join(KEYWORDS)})\b", bygroups(Whitespace, Keyword)),
            (r"(?<=for )(?:constant|scalar|vector|tensor|metric|connection|let|point)\b", Keyword),
            (words(_CLAUSES, suffix=r"\b"), Keyword),
            (words(FUNCTION_NAMES, suffix=r"(?=\()"), Name.Builtin),
            (r"E(?=\[)", Name.Builtin),
            (r"[⁰¹²³⁴-⁹]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?", Number),
            (r"\\?[^\W\d_](?:'|[^\W_²³¹⁰⁴-⁹]|_(?=\w))*", Name),
            (r":=|[-+*/^_=<>~!∝≤≥≔∈∂∇√∞·×−]", Operator),
            (r"[][(){},:.…]", Punctuation),
            (r"\n|[^\S\n]+", Whitespace),
            (r".", Text),
        ]
    }
