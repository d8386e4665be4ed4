# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # A verdict on every claim
#
# A paper makes claims of two kinds. A theorem is settled by its proof. A finding, such as a
# table or a trend in a figure, is settled by running the experiment again. This page collects
# what the book concludes about each claim of both papers. It judges nothing itself: every entry
# links to the place where its evidence is worked out.
#
# If you are new here, read only the first section, and then go on to
# [the first chapter](three_errors.py). The rest is for looking things up, and uses
# [the book's notation](../book/notation.md).

# %% tags=["parameters", "remove-input"]
paper = "both"  # or "jin", or "bartlett"

# %% tags=["remove-input"]
from booklib.build.claims import PAPERS, collect, passages
from booklib.pages.display import markdown, say
from booklib.pages.verdicts import MEANINGS, as_list_item

claims = collect()
claims = claims if paper == "both" else claims[claims.paper == paper]
collected = passages(claims, lambda row: f"#{row.label}")


def list_claims(*papers):
    own = claims[claims.paper.isin(papers)].to_dict("records")
    markdown(
        "\n".join(map(as_list_item, own)) or "Left out by the parameter `paper`."
    )


# %% [markdown]
# ## The few that matter
#
# "Yes" means that our runs met a rule, which stands beside the evidence. "Partly" means that they
# met it, but that there is something more to know. "No" means that they missed it. Brackets after
# a number hold its 95% confidence interval.
#
# A rule is worth something only if it can tell. So each is also put to an **empty rival** that
# knows nothing, such as a constant or our runs shuffled, and to the paper's own numbers where it
# prints any. If the rival passes, or the paper's numbers fail, or an interval includes the rule's
# limit, the answer is "inconclusive". What we could not run is listed apart, and changes no
# verdict.
#
# The rules are ours, except where a paper states its criterion. Most were set with our runs in
# view, so they are weaker evidence than a prediction. The rules for
# [Figure 6](training.py#verdict-jin-figure-6) and for
# [Bartlett's thesis](weight_size.py#verdict-bartlett-abstract-size-not-number) were fixed before
# the runs that they judge, though the second left open how to measure the size.

# %% tags=["remove-input"]
markdown(collected["questions"])

# %% [markdown]
# ## What did not reproduce

# %% tags=["remove-input"]
markdown(collected["failed"])

# %% [markdown]
# ## Where we cannot tell
#
# These count neither for the papers nor against them.

# %% tags=["remove-input"]
markdown(collected["open"])

# %% [markdown]
# ## What was not run
#
# [Rerunning the book](rerunning.py) has the commands that add SVHN.

# %% tags=["remove-input"]
markdown(collected["not run"])

# %% [markdown]
# ## The words, and how often each occurs

# %% tags=["remove-input"]
markdown(
    "\n".join(f"- **{word}**: {meaning}." for word, meaning in MEANINGS.items())
)
markdown(collected["counts"])
counted = claims.paper.isin(PAPERS) & claims.verdict.isin(MEANINGS)
say(f"""
That makes {counted.sum()} results. They follow in the order of the book, among the
definitions and examples, which are marked "explained" and not counted. All are also
in `book/results/claims.csv`, and [the errata](../book/errata.md) list what was corrected.
""")

# %% [markdown]
# ## Jin, Lu, Tang and Karniadakis

# %% tags=["remove-input"]
list_claims("jin")

# %% [markdown]
# ## Bartlett

# %% tags=["remove-input"]
list_claims("bartlett")

# %% [markdown]
# ## Beyond the papers
#
# These are questions of our own, and results of later work. Neither paper claims them, so a
# "no" here counts against nobody.

# %% tags=["remove-input"]
list_claims("ours", "later")
