"""A report as a LaTeX document for pdflatex. The file is ASCII."""

from __future__ import annotations

from collections.abc import Iterator

from geomdsl.frontends.report.document import CAPTION, Chapter, Document, colour
from geomdsl.frontends.report.entries import Entry, Sentence
from geomdsl.frontends.report.graph import HEIGHT, Drawing
from geomdsl.printing import latex
from geomdsl.printing.boxes import Row

# The room for a drawing, in points.
_PAGE_WIDTH, _PAGE_HEIGHT = 465.0, 620.0

_PREAMBLE = r"""\documentclass[10pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,tikz}
\usepackage[a4paper,margin=2.2cm]{geometry}
\definecolor{proved}{HTML}{17692F}
\definecolor{refuted}{HTML}{8A5300}
\definecolor{shown}{HTML}{23569B}
\definecolor{failed}{HTML}{BD1C1C}
\definecolor{definition}{HTML}{5D6570}
\colorlet{assumption}{shown}
\raggedright
\raggedbottom
\setlength{\parskip}{2pt}
\setlength{\lineskip}{4pt}
\setlength{\lineskiplimit}{3pt}
% A formula is a run of pieces, and \brk between two of them may end the line.
\newcommand{\brk}{\penalty100\relax}
\newcommand{\faint}[1]{{\small\textcolor{definition}{#1}}}
\newcommand{\remark}[1]{\par\smallskip{\itshape #1\par}\nopagebreak}
\newcommand{\declaration}[2]{%
  \par{\leftskip6em\hangindent2em\noindent\llap{\makebox[6em][l]{\faint{#1}}}#2\par}}
\newcommand{\claim}[4]{%
  \par\medskip\noindent\faint{#1} #2\hspace*{1em}\hfill\textcolor{#3}{\textbf{#4}}\par\nopagebreak}
\newcommand{\formula}[1]{\par{\leftskip2em\hangindent2em\noindent #1\par}}
\newcommand{\detail}[1]{\formula{\small #1}}
\begin{document}"""


def _formula(row: Row) -> str:
    return "\\brk\n".join(f"$\\displaystyle {piece}$" for piece in latex.pieces(row))


def _sentence(parts: Sentence) -> str:
    return "".join(latex.paragraph(part) if isinstance(part, str) else _formula(part) for part in parts)


def _entry(item: Entry) -> Iterator[str]:
    yield from (f"\\remark{{{latex.paragraph(paragraph)}}}" for paragraph in item.remarks)
    label = f"\\textbf{{{latex.paragraph(item.label)}}} " * bool(item.label)
    aside = f" \\quad\\faint{{{latex.paragraph(item.aside)}}}" * bool(item.aside)
    if not item.status:
        for k, row in enumerate(item.formulas):
            lead = f"{label}\\ " if label and not k else ""
            yield f"\\declaration{{{item.kind * (not k)}}}{{{lead}{_formula(row)}{aside * (not k)}}}"
        return
    title = label + _sentence(item.given) + aside
    yield f"\\claim{{{item.kind}}}{{{title}}}{{{colour(item)}}}{{{item.status}}}"
    yield from (f"\\formula{{{_formula(row)}}}" for row in item.formulas)
    yield from (f"\\detail{{{_sentence(detail)}}}" for detail in item.details)


def _drawing(drawing: Drawing) -> Iterator[str]:
    scale = min(1.0, _PAGE_WIDTH / drawing.width, _PAGE_HEIGHT / drawing.height)
    yield f"\\par\\medskip\\noindent\\scalebox{{{scale:.3f}}}{{\\begin{{tikzpicture}}[x=1pt,y=-1pt,thin]"
    for (x, y), (u, v) in drawing.curves:
        controls = f"({(x + u) / 2:.1f},{y:.1f}) and ({(x + u) / 2:.1f},{v:.1f})"
        yield f"\\draw[gray] ({x:.1f},{y:.1f}) .. controls {controls} .. ({u:.1f},{v:.1f});"
    for box in drawing.boxes:
        frame = f"({box.x:.1f},{box.y - HEIGHT / 2:.1f}) rectangle +({box.width:.1f},{HEIGHT:g})"
        label = f"{{\\footnotesize\\ttfamily {latex.text(box.label)}}}"
        yield f"\\draw[{box.kind},fill={box.kind}!6,rounded corners=2pt] {frame};"
        yield f"\\node[anchor=base,inner sep=0] at ({box.x + box.width / 2:.1f},{box.y + 2.3:.1f}) {label};"
    yield "\\end{tikzpicture}}"


def _chapter(chapter: Chapter, level: str) -> Iterator[str]:
    parents = f", extends {latex.paragraph(', '.join(chapter.parents))}" * bool(chapter.parents)
    kind = f"\\normalfont\\faint{{{chapter.kind}{parents}}}"
    yield f"\n\\{level}*{{{latex.paragraph(chapter.name)}\\quad {kind}}}"
    yield from (f"\\remark{{{latex.paragraph(paragraph)}}}" for paragraph in chapter.remarks)
    for item in chapter.entries:
        yield from _entry(item)
    if chapter.drawings:
        yield f"\n\\subsection*{{What rests on what}}\n\\faint{{{CAPTION}}}\\par\\nopagebreak"
    for drawing in chapter.drawings:
        yield from _drawing(drawing)


def _lines(document: Document) -> Iterator[str]:
    yield _PREAMBLE
    yield f"{{\\LARGE\\bfseries {latex.paragraph(document.title)}\\par}}\\medskip"
    tone = "proved" if document.ok else "failed"
    yield f"\\textcolor{{{tone}}}{{\\textbf{{{document.summary}}}}}\\par\\medskip"
    yield from (f"{{}}{latex.paragraph(paragraph)}\\par" for paragraph in document.remarks)
    for chapter in document.chapters:
        yield from _chapter(chapter, "section")
    if document.imported:
        yield "\n\\section*{Imported definitions}"
    for chapter in document.imported:
        yield from _chapter(chapter, "subsection")
    yield "\\end{document}\n"


def render(document: Document) -> str:
    return "\n".join(_lines(document))
