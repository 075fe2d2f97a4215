"""What commands and environments mean, as tables."""

from dicast_testfiles.packages.latex.markdown import BOLD, BREAK, CODE, ITALIC, STRUCK


def pairs(text: str) -> dict[str, str]:
    words = text.split()
    return dict(zip(words[::2], words[1::2], strict=True))


def all_meaning(names: str, value: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), value)


LIGATURES = {"--": "–", "---": "—", "``": "“", "''": "”", "`": "‘", "'": "’", "<<": "«", ">>": "»"}
SYMBOLS = (
    pairs(
        r"""ldots … dots … textellipsis … cdots ⋯ textbackslash \ backslash \ textasciitilde ~ textasciicircum ^
        textunderscore _ textbar | textless < textgreater > textquotesingle ' textquotedbl " textquoteleft ‘
        textquoteright ’ textquotedblleft “ textquotedblright ” lq ‘ rq ’ guillemotleft « guillemotright » glqq „
        grqq “ textendash – textemdash — textbullet • textdegree ° degree ° textdollar $ texteuro € euro € pounds £
        copyright © textcopyright © textregistered ® texttrademark ™ S § P ¶ dag † textvisiblespace ␣ checkmark ✓
        texttimes × times × textperiodcentered · cdot · le ≤ leq ≤ ge ≥ geq ≥ to → rightarrow → textrightarrow →
        leftarrow ← textbraceleft { textbraceright } textasteriskcentered * slash / ss ß ae æ AE Æ oe œ OE Œ o ø O Ø
        aa å AA Å l ł L Ł i i j j dh ð DH Ð th þ TH Þ LaTeX LaTeX TeX TeX % % & & # # $ $ _ _ { { } }"""
    )
    | all_meaning("quad qquad enspace space hfill ; :", " ")
    | all_meaning(", thinspace nobreakspace", "\xa0")
    | all_meaning("newline linebreak", BREAK)
    | all_meaning("par medskip bigskip smallskip newpage clearpage pagebreak", "\n")
    | {" ": " ", "\n": " "}
)
ACCENTS = dict(
    zip(
        "`'^~=u.\"rHvckd",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328\u0323",
        strict=True,
    )
)
STYLES = (
    all_meaning("textbf", BOLD)
    | all_meaning("emph textit textsl underline uline", ITALIC)
    | all_meaning("sout st", STRUCK)
    | all_meaning("texttt t path lstinline", CODE)
)
SWITCHES = (
    all_meaning("bf bfseries", BOLD)
    | all_meaning("it itshape em sl slshape", ITALIC)
    | all_meaning("tt ttfamily", CODE)
)
HEADINGS = (
    all_meaning("section chapter", "##")
    | all_meaning("subsection", "###")
    | all_meaning("subsubsection paragraph", "####")
)
SECTIONS = pairs(
    """InputFile Input OutputFile Output Interaction Interaction Note Note Notes Notes Scoring Scoring
    Explanation Explanation Explanations Explanations Constraints Constraints Specification Specification"""
)
DROPPED = (  # with these arguments. Any that follow are shown as text.
    all_meaning(
        """noindent indent centering raggedright raggedleft tiny scriptsize footnotesize small normalsize large Large
        LARGE huge Huge rm sf sc normalfont rmfamily sffamily scshape upshape mdseries textrm textsf textsc textup
        textnormal text mbox hbox fbox centerline hline toprule midrule bottomrule endhead endfirsthead endfoot
        vfill hfil relax protect xspace nextsample remainingsamples sloppy nopagebreak nolinebreak allowbreak unskip
        ignorespaces displaystyle makeatletter makeatother maketitle num numprint leavevmode begingroup endgroup fi
        else null strut hrule hrulefill arraybackslash Example Examples - / @ !""",
        "",
    )
    | all_meaning(
        """vspace hspace color textcolor colorbox cline phantom hphantom vphantom pagestyle thispagestyle
        graphicspath usetikzlibrary lstset tikzset captionsetup enlargethispage raisebox scalebox rotatebox
        selectlanguage newcounter stepcounter newlength linespread setlist cellcolor rowcolor needspace""",
        "[{",
    )
    | all_meaning("usepackage documentclass parbox cmidrule", "[{")
    | all_meaning("makebox framebox subfloat subfigure", "[[")
    | all_meaning("setlength addtolength setcounter addtocounter resizebox rule fontsize exmp exmpfile", "[{{")
    | all_meaning("definecolor", "{{{")
    | all_meaning("multirow", "[{{")
)
LENGTHS = ("vskip", "hskip", "kern", "parindent", "parskip", "itemsep", "tabcolsep", "baselineskip")
PLAIN_ENVIRONMENTS = (
    all_meaning(
        "center flushleft flushright document small footnotesize large samepage sloppypar centering scriptsize", ""
    )
    | all_meaning("figure table", "[")
    | all_meaning("minipage subfigure multicols adjustbox", "[[[{")
    | all_meaning("wrapfigure wraptable", "[{[{")
    | all_meaning("problem", "{{{{{")
)
TABLES = all_meaning("tabular longtable", "[{") | all_meaning("tabularx tabulary tabular*", "{[{")
FORMULAS = all_meaning("equation displaymath math", "") | all_meaning(
    "align eqnarray gather multline flalign alignat", "aligned"
)
