# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Random labels
#
# In [the first chapter](three_errors.py), one network learned true labels and merely memorized
# shuffled ones, and the number of its weights could not tell the two cases apart. Cover complexity
# looks at the data, so it has a chance. Does it notice when the labels mean nothing? After this
# chapter you can say what random labels do to each part of CC, and recognize a CC that is only
# noise.
#
# This is the paper's Figure 4. Recall from [Definition 2.5](cover.py#jin-definition-2-5) that
# $CC = (1 - \rho)/CD$, with the total cover $\rho$ and the cover difference CD; see also the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to relabel MNIST on this machine
seed = 0  # decides the split and the labels of the small digits

# %% tags=["imports"]
import numpy as np
import pandas as pd
from scipy.stats import halfnorm

from booklib.data.changes import with_wrong_labels
from booklib.data.toy import load_table
from booklib.experiments import published
from booklib.experiments.random_labels import random_label_covers
from booklib.experiments.registry import results
from booklib.methods.uncertainty import Estimate, mean_of
from booklib.pages.display import (
    note_if_changed,
    panels,
    run_of,
    show,
    show_code,
    table,
    use_style,
)
from booklib.pages.verdicts import verdict
from paperlib import cover_complexity
from paperlib.datasets.split import Split

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## From true labels to noise
#
# The total cover ignores labels, so whatever happens must happen in CD. Let us spoil the labels by
# degrees. On scikit-learn's small digits, we move a growing share of the labels to another class,
# chosen at random, in both the training and the test set. When nine in ten are wrong, each of the
# ten labels is equally likely whatever the image, and no information is left.

# %%
digits = load_table("digits", seed)
x, y, x_test, y_test = digits
covers = {}
for share in (0.0, 0.1, 0.3, 0.6, 0.9):
    noisy = with_wrong_labels(y, share, seed)
    noisy_test = with_wrong_labels(y_test, share, seed + 1)
    covers[share] = c = cover_complexity(x, noisy, x_test, noisy_test)
    print(f"{share:.0%} wrong: ρ {c.total_cover:.4f}, CD {c.cover_difference:z.4f}")

clean, spoiled = covers[0.0], covers[0.1]
assert changed or spoiled.self_cover < clean.self_cover
assert changed or spoiled.mutual_cover > clean.mutual_cover
assert changed or spoiled.cover_complexity > 1.5 * clean.cover_complexity

# %% tags=["hide-input"]
lines = []
for share, c in covers.items():
    complexity = (
        f"{c.cover_complexity:.1f}" if c.resolved else "CD is lost in noise"
    )
    lines.append([share, c.self_cover, c.mutual_cover, complexity])
table(
    pd.DataFrame(
        lines, columns=["Wrong labels", "Self cover", "Mutual cover", "CC"]
    ),
    formats=[".0%", ".3f", ".3f", ""],
)

# %% [markdown]
# > The two means whose difference is CD, and the CC that results.
#
# The two covers close in on each other. The self cover falls, because a mislabelled test image is
# far from most of its supposed class. The mutual cover rises, because every class now has stray
# members among the images of every other. One wrong label in ten already raises CC by more than
# half.
#
# ## What to expect of pure noise
#
# If labels are drawn without regard to the images, then knowing an input's label tells us nothing
# about where it lies. Every class has the same distribution, $\mu_j = \mu$. The training points of
# class $i$ then cover every class equally well, the mean self cover equals the mean mutual cover,
# and **CD is exactly 0**. The definition gives such a problem no CC, or if you like an infinite
# one.
#
# But we estimate CD from a finite test set, so we will not get exactly 0. We should get a small
# number of either sign, and CC will be $1 - \rho$ divided by that. The function below draws many
# labellings, and measures each. The distances between the images do not depend on the labels, so
# `nearest_by_labelling` searches once, and gives each labelling its [table of distances to the
# classes](table1.py). From that table `cover_values` computes the three numbers.

# %% tags=["remove-input"]
show_code(random_label_covers)

# %% [markdown]
# Let us draw fifty labellings of the small digits.

# %%
small = pd.DataFrame(random_label_covers(digits, labellings=50, seed=seed))
complexities = small.cover_complexity.to_numpy()
print("the first five values of CC:", complexities[:5].round().astype(int))
print(f"{(complexities < 0).sum()} of 50 are negative")
print(f"the smallest in absolute value is {np.abs(complexities).min():.0f}")
assert changed or complexities.min() < -100 < 100 < complexities.max()

# %% [markdown]
# The values are huge and erratic, and they come with both signs. A negative one must not be read as
# "smaller than any real data set". That is why the paper looks at the absolute value $|CC|$.
#
# (jin-figure-4)=
# ## Figure 4: fifty random labellings of MNIST
#
# The paper gives each image of MNIST a random label, computes CC, and repeats this fifty times. It
# finds that the smallest $|CC|$ is about 300, while all its real data sets stay below 20. The
# experiment `random_labels` calls our function on the 55,000 training and 10,000 test images of
# [Table 1](table1.py). We take "each image" to include the test images.

# %%
labellings = results("random_labels", scale)
size = labellings.cover_complexity.abs()
hardest_real = published.table1().cover_complexity.max()
print(f"|CC| runs from {size.min():,.0f} to {size.max():,.0f}")
print(f"the largest CC in the paper's Table 1 is {hardest_real}")
assert changed or size.min() > 10 * hardest_real

# %% tags=["hide-input"]
left, right = panels(2, (3.35, 2.8))
left.hist(size, np.geomspace(0.99 * size.min(), 1.01 * size.max(), 14))
left.axvline(hardest_real, color="k", ls="--")
left.text(1.15 * hardest_real, 1, "hardest set of Table 1", rotation=90, size=9)
left.set(xscale="log", xlabel="|CC|", ylabel="labellings", title="Figure 4")
right.hist(labellings.cover_difference * 1e4, 14)
right.axvline(0, color="k", ls=":")
right.set(xlabel="CD × 10,000", ylabel="labellings", title="Its denominators")
show(
    "Histograms of a very large cover complexity, and of a cover difference around zero",
    run_of("random_labels", scale),
)

# %% [markdown]
# > Fifty random labellings of MNIST. The first panel's horizontal axis is logarithmic.
#
# Even the smallest $|CC|$ lies far to the right of the hardest real set. Our random labels are not
# the paper's, so we allow a factor of two around its 300. Our empty rival is a measure that does
# not notice the labels, and so stays at MNIST's own CC.
#
# How much would the smallest of fifty vary from one try to the next? It belongs to the largest
# $|CD|$. Each CD is a mean over many test images, and so is about normal, which makes $|CD|$
# *half-normal*. The largest of fifty stays below a value with probability $q$ if each one does with
# probability $q^{1/50}$. That gives the range of 95% of all tries, and the share of tries that come
# as low as 300.

# %%
difference = labellings.cover_difference
spread = np.sqrt((difference**2).mean())
numerator = 1 - labellings.total_cover.mean()
chances = np.array([0.975, 0.025]) ** (1 / len(labellings))
smallest = Estimate(size.min(), *numerator / halfnorm.ppf(chances, scale=spread))
as_low = 1 - halfnorm.cdf(numerator / 300, scale=spread) ** len(labellings)
print(f"95% of tries give {smallest.low:.0f} to {smallest.high:.0f}")
print(f"{as_low:.0%} of tries give 300 or less")
assert changed or 300 < smallest.low < 350

# %% [markdown]
# So 300 itself lies just *below* our range, and would be a rare draw. But the paper gives only
# "~ 300", and the lower end of our range rounds to that. We confirm the order of size, which is the
# paper's point, and not the exact number.
#
# (verdict-jin-figure-4)=
# :::{admonition} Figure 4
# :class: claim
#
# **Claim.** Over 50 random labellings of MNIST, the smallest absolute CC is about 300, far above
# that of the real sets, which stay below 20.
#
# **Rule.** The smallest absolute CC lies within a factor of 2 of 300.
# :::


# %% tags=["hide-input"]
def about_300(complexity):
    return 150 <= complexity <= 600


mnist = published.table1().set_index("dataset").loc["mnist"]
blind = mnist.cover_complexity
at_a_limit = smallest.includes(150) or smallest.includes(600)
verdict(
    "jin",
    "Figure 4",
    ours=f"""The smallest absolute CC of {len(labellings)} labellings is {smallest.value:.0f}. By a
    normal model, 95% of such tries give {smallest.low:.0f} to {smallest.high:.0f}, and {as_low:.0%}
    give 300 or less""",
    agrees=about_300(smallest.value),
    rivals={
        f"A measure that ignores the change stays at {blind}": about_300(blind)
    },
    doubts={"The interval includes a limit of the rule": at_a_limit},
)

# %% [markdown]
# We predicted that the denominators are noise around 0, and the figure's second panel looks that
# way. To test it we use the **standard error** of their mean: the standard deviation of the single
# values, divided by the root of their number. It says how far a mean is likely to stray by chance.
# Our rival adds a hundredth of MNIST's true CD to every value. Here and from now on, brackets after
# a number hold its 95% interval.


# %%
def is_noise(values):
    both_signs = values.min() < 0 < values.max()
    return both_signs and abs(values.mean()) <= 3 * values.sem()


mean = mean_of(difference)
errors_from_zero = abs(difference.mean()) / difference.sem()
negative = (difference < 0).sum()
with_a_trace = difference + mnist.cover_difference / 100
print(f"mean CD, with its 95% interval:\n{mean:.6f}")
print(f"{errors_from_zero:.1f} standard errors from 0")
print(f"{negative} of {len(difference)} values are negative")

# %% [markdown]
# This question is ours and not the paper's, so in place of a verdict it gets an *answer*: yes,
# partly, no or inconclusive.
#
# (verdict-ours-cd-under-random-labels)=
# :::{admonition} CD under random labels
# :class: claim
#
# **Question.** Under random labels, is the cover difference just sampling noise around 0?
#
# **Rule.** The mean lies within 3 standard errors of 0, and both signs occur.
# :::

# %% tags=["hide-input"]
verdict(
    "ours",
    "CD under random labels",
    ours=f"""Its mean is {mean:.6f}, or {errors_from_zero:.1f} standard errors from 0, and
    {negative} of the {len(difference)} values are negative""",
    agrees=is_noise(difference),
    rivals={
        "A CD that keeps a hundredth of its true value": is_noise(with_a_trace)
    },
)

# %% [markdown]
# If the denominator is noise, then the *size* of $|CC|$ says how precisely we measured a zero. It
# does not say that one random labelling is harder than another. For that reason the library's
# `cover_complexity` reports whether CD is `resolved`, meaning at least three standard errors above
# 0. Where it is not, the table at the top of this page shows no CC.
#
# ## What we learned
#
# Random labels leave the total cover alone and take the cover difference to 0, so CC tells them
# from true labels without any training. A count of weights could not do that. But noise is an
# extreme case, and to see whether CC ranks real problems rightly, we need [the errors that networks
# make on them](dense_networks.py).
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Suppose that MNIST had nine times as many test images. What would become of the paper's "about
# 300"? Try it on the small digits, with 50 and with 450 test images. Use two classes, so that
# even the smaller test set has some of each.
# :::
#
# :::{dropdown} Solution
# The estimate of CD is a mean over test images, of terms whose own mean is 0. Its spread falls with
# the root of their number, so nine times the images give a third of the spread. The numerator stays
# the same, and $|CC|$ triples, to about 900. The figure of 300 belongs to the size of the test set
# as much as to the labels.
# :::

# %% tags=["solution"]
for n in (50, 450):
    fewer = Split(x, y % 2, x_test[:n], y_test[:n] % 2)
    draws = pd.DataFrame(random_label_covers(fewer, labellings=200, seed=seed))
    spread = draws.cover_difference.std()
    print(f"{n} test images: CD has a spread of {spread:.4f}")

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Rename the classes, so that every 3 is called 7, and so on, in the same way in both sets. Nearly
# every label is now "wrong". What happens to CC? And what if only the training set is renamed?
# :::
#
# :::{dropdown} Solution
# Renaming both sets changes nothing. CC depends only on which images share a label, and so does the
# difficulty of learning.
#
# If only the training set is renamed, so that no class keeps its name, each test image's "own"
# class is really another digit, and its true digit counts among the others. The self cover is then
# that of some wrong class, and the high cover is one of the nine mutual ones. So the lead changes
# sides, and is shared among nine. On average over such renamings, CD is $-1/9$ of what it was. The
# cell below tries the nine ways of shifting all names by the same amount.
# :::


# %% tags=["solution"]
def renamed(shift, test_shift):
    labels, test_labels = (y + shift) % 10, (y_test + test_shift) % 10
    return cover_complexity(x, labels, x_test, test_labels).cover_difference


print(f"CD = {renamed(0, 0):.4f}, and with both sets renamed {renamed(4, 4):.4f}")
print(f"training set only: {np.mean([renamed(s, 0) for s in range(1, 10)]):.4f}")
