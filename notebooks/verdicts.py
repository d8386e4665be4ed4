# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # A verdict on every claim
#
# This part of the book is its reproduction report, and this page is the report's ledger. A paper
# makes claims of two kinds. A theorem is settled by its proof. A finding, such as a table or a
# trend in a figure, is settled by running the experiment again. The ledger lists both kinds,
# chapter by chapter. It judges nothing itself: each entry links to its evidence.
#
# The file [`claims.csv`](../book/results/claims.csv) has the same entries, with their rules and
# our numbers. [The errata](../book/errata.md) list what had to be corrected. Three more pages hold
# what would have crowded the chapters: [Table K.3 cell by cell](table_k3.py),
# [the variants in Appendix E](appendix_e.py), and [the test of our own command](validation.py).

# %% tags=["parameters", "remove-input"]
paper = "both"  # or "jin", or "bartlett"

# %% tags=["remove-input"]
from booklib.build.claims import collect
from booklib.pages import ledger
from booklib.pages.verdicts import PAPERS

claims = collect()
claims = claims if paper == "both" else claims[claims.paper == paper]
of_the_papers = claims.paper.isin(PAPERS)
ledger.show_counts(claims)

# %% [markdown]
# ## How a claim is judged
#
# A statement is **proved** if its chapter proves it in full, and **corrected** if the proof needs a
# change to what is printed. Definitions, examples and remarks are explained, and not counted.
#
# A finding is **reproduced** if our runs meet a rule, which stands beside the evidence. It has a
# **caveat** if they meet the rule but a reader should know something more, and it is **not
# reproduced** if they miss a rule that could tell.
#
# A rule is worth something only if it can tell. So each is also put to an *empty rival* that knows
# nothing, such as a constant or our runs shuffled, and to the paper's own numbers where it prints
# any. If the rival passes, or the paper's numbers fail, or a 95% interval includes the rule's
# limit, or the paper leaves open a choice that decides the matter, the verdict is
# **inconclusive**. That counts neither for the paper nor against it.
#
# The rules are ours, except where a paper states its criterion. Most were set with our runs in
# view, so they are weaker evidence than a prediction. The rules for
# [Figure 6](training.py#verdict-jin-figure-6) and for
# [Bartlett's thesis](weight_size.py#verdict-bartlett-abstract-size-not-number) were fixed before
# the runs that they judge, though the second left open how to measure the size.
#
# ## The papers' claims
#
# The symbols are those of [the book's notation](../book/notation.md). Italics give the correction,
# the caveat, or why we cannot tell.

# %% tags=["remove-input", "ledger"]
ledger.show_by_chapter(claims[of_the_papers])

# %% [markdown]
# ## Beyond the papers
#
# These are questions of our own, and results of later work. Neither paper claims them, so a "no"
# here counts against nobody. "Partly" is a yes with a caveat.

# %% tags=["remove-input", "ledger"]
ledger.show_by_chapter(claims[~of_the_papers])

# %% [markdown]
# (not-run)=
# ## What was not run
#
# A part that was not run changes no verdict. We did not have the images of SVHN, and
# [rerunning the book](rerunning.py) has the commands that add them.

# %% tags=["remove-input"]
ledger.show_not_run(claims)
