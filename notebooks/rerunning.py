# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Rerunning the book
#
# Every number of ours in this book came out of code that you can run again. This page shows how,
# from one chapter with another seed to all of the paper's experiments on a cluster.
#
# ## One chapter, with other parameters
#
# Each chapter has a cell of parameters near its top.
#
# ```sh
# paperlib notebook cover -p seed 3
# paperlib notebook cover -p seed 3 --out cover.html
# ```
#
# The first command writes `cover-rerun.ipynb` into the current folder, and the second one
# self-contained page. Both leave the book's copy alone, and refuse an unknown parameter. A comment
# beside each parameter gives its range. The text of a chapter describes its default run, so with
# other values, trust the outputs over the prose; a line near the top reminds you.
#
# To work by hand, run `make lab` in a checkout. It opens the chapters' sources in JupyterLab, where
# a double click shows one as a notebook. You can also take a chapter from the download button at
# the top of its page. Its first cell says what to install. Without jupyterlab-myst, which the
# `lab` extra brings, the boxes of the theorems show as raw text.
#
# ## The two scales
#
# By default a chapter needs no internet connection and takes under a minute. It computes on toy
# problems and scikit-learn's embedded data, and shows large experiments from `book/results/`. A
# line under each figure and table says which it is: computed on the page, a stored run, or the
# paper's printed value.
#
# ```sh
# paperlib data mnist
# paperlib notebook random_labels -p scale paper
# ```
#
# With `scale` set to `paper`, the same cells recompute the stored runs on your machine. Rows
# whose data you lack are left out, and the stored files do not change.
#
# ## Data
#
# `paperlib data` lists the image sets, and `paperlib data NAME` or `all` downloads them. Nothing
# else downloads a data set. An address that is silent for 30 seconds, or fails, is tried twice
# more, and then the next one if there is one. A set that cannot be had does not stop the others.
#
# The sets live in the data folder: `$PAPERLIB_DATA`, by default `~/.cache/paperlib`. A file there
# with a set's name, such as `mnist.npz`, takes the place of the official files. It holds `x_train`,
# `y_train`, `x_test` and `y_test`, as bytes with the channels last. CIFAR-100 also needs
# `y_train_coarse` and `y_test_coarse`.
#
# ## The experiments
#
# ```sh
# paperlib run kappa --dry-run     # what is missing, and its cost
# paperlib run kappa --where width=50,100   # only some tasks
# make paper          # all data, every task, then the book
# ```
#
# `make paper` repeats everything, which takes a day or more on one core. To add only what the book
# lacks, such as the rows of SVHN:
#
# ```sh
# paperlib data all
# paperlib run all --full --only-new
# paperlib book
# ```
#
# The last command matters. Each verdict is computed in its chapter, so building the book is what
# judges the new results, and rewrites the ledger, the front page, the README and `claims.csv`.
#
# **Interruptions.** A sweep is split into seeded tasks, and each result is saved under a key of its
# protocol, settings and data. So a run can be killed at any moment and started again: finished
# tasks are kept, and a long training resumes from a checkpoint that is at most a minute old. Only a
# task of `certificates` or `picking`, which can take 20 minutes or more, starts from its beginning.
# A task that fails is recorded with its traceback, and tried again next time. To compute a finished
# task afresh, delete its experiment's folder under `runs/` in the data folder.
#
# **Where results go.** They replace the rows with the same settings in `book/results/NAME.csv`, and
# all other rows stay. `NAME.provenance.json` holds each task's protocol, data fingerprint,
# versions, device and duration. An installed copy writes to `results/` in the data folder instead,
# and `$PAPERLIB_RESULTS` overrides both. Several runs may share one results folder.
#
# **Other data.** A run is refused if its images differ from those behind the stored rows. Only the
# order of the images within a class may differ, as it does between copies of CIFAR-100.
#
# **Precision.** Table K.3, the CNN and the law's tasks train in float32. `--precision bfloat16`
# takes their products in bfloat16, which is faster on some hardware. Such rows are stored beside
# the others, and the chapters leave them out, so that each table follows one protocol. A row that
# does not record its precision stays stored too, and the chapters show it until you rerun its task.
#
# **What a seed fixes.** It fixes the starting weights and the batches, but not the rounding, which
# depends on the processor and on the order of a sum. Thousands of training steps amplify such
# differences. So expect a rerun of a cell or of the CNN to land near the stored value, not on it.
#
# ### What each experiment costs

# %% tags=["parameters"]
experiment = "all"  # or the name of one

# %% tags=["hide-input", "nbval-ignore-output"]
import pandas as pd

from booklib.experiments.registry import EXPERIMENTS
from booklib.pages.display import table
from booklib.sweeps import store

rows = []
for name in EXPERIMENTS if experiment == "all" else [experiment]:
    stored = store.read(name)
    tasks = list(EXPERIMENTS[name].tasks())
    rest = [task for task in tasks if not stored.holds(task)]
    held = f"{len(tasks) - len(rest)} of {len(tasks)}"
    spent = sum(o.get("cpu_seconds", o["seconds"]) for o in stored.origins.values())
    hours = f"{sum(task.seconds for task in rest) / 3600:.1f}" if rest else ""
    rows.append([f"`{name}`", held, spent / 60, hours])
table(
    pd.DataFrame(
        rows, columns=["Experiment", "Tasks stored", "Minutes", "Hours to go"]
    ),
    "From the stored provenance.",
    formats=".1f",
)

# %% [markdown]
# > What the stored tasks cost on one core, and an estimate for the others.
#
# Take both columns as rough guides. The hours come from the size of each task, not from a trial on
# your machine. The minutes are processor time or, where the provenance has none, the clock of a
# busy machine. Many of the tasks of Table 1 and Table K.3 ran on an AMD processor with torch's
# matrix library, MKL, made to use its AVX-512 kernels. Most of COIL's cells also skipped
# the products with units that were switched off, which changed no bit of the weights where we
# compared. A plain run there takes longer. The stored CNNs used Winograd's convolution, which
# rounds differently from torch's.
#
# (adding-a-row)=
# ## Adding a row to Table 1
#
# Table 1 and Table K.3 take any name that `paperlib cover` knows, such as `fashion-mnist` or
# `wine`, or that of your own `.npz` in the data folder. With `mine.npz` there:
#
# ```sh
# paperlib run table1 --where dataset=mine,wine
# paperlib run table_k3 --where dataset=mine
# paperlib notebook table1
# paperlib notebook dense_networks -p row mine
# paperlib notebook law
# ```
#
# The chapters show an added row beside the paper's, and leave it out of every verdict and fit.
# Figure 3 marks it once it has both an error and a positive CD.
#
# - **The file** holds `x` and `y`, or `x_train`, `y_train`, `x_test` and `y_test`. Points may have
#   any shape and units, and are brought into the unit cube by one common factor. Labels may be
#   numbers or text. Without a test set, a quarter of each class becomes one, drawn with seed 0.
# - **Variants.** Add `variant=grey` for colour images, or `variant=conv` if they are 32 by 32.
# - **A changed file** is refused, so that no row mixes old and new data. Save it under another
#   name, or delete its lines from `table1.csv` and `table_k3.csv` in the results folder.
#
# ## On a GPU
#
# Heavy functions take `device=`, and commands take `--device`. The default is CUDA if torch can
# compute on the card, and otherwise the CPU; `paperlib run` says which, and why. Training stays in
# float32 there, without TF32, and uses only those of cuDNN's methods that repeat exactly.
#
# No stored result comes from a GPU. On an H100 the CUDA tests pass. If you have
# [a suitable card](../book/command.md), `make gpu` runs those tests on it and
# [times it beside plain torch](../book/performance.md). Without one, the tests run each function on
# a simulated GPU, which catches tensors on the wrong device but not the faults of CUDA's kernels.
#
# ## On a cluster
#
# Install the `cluster` extra on every machine, with the same data in each one's data folder. Run
# the first command on one machine, the second on each, and the third wherever the results should
# be stored. `SCHEDULER` is the first machine's address.
#
# ```sh
# dask scheduler --host SCHEDULER --port 8786 --dashboard-address 127.0.0.1:0
# dask worker tcp://SCHEDULER:8786 --nworkers 2 --nthreads 1 --memory-limit 8GB
# paperlib run all --scheduler tcp://SCHEDULER:8786
# ```
#
# Raise `--nworkers` to the number of cores, as far as the memory gives each worker its 8 GB. Keep
# `--memory-limit`: without it, Dask gives a worker one core's share of the memory, and kills it
# each time that it loads COIL-100. On a machine with a GPU, start one worker.
#
# If a worker dies, its task goes to another. A result from a worker whose data differs is refused.
# Dask runs any code that reaches its port, so keep the scheduler on a network that you trust.
#
# ## How the outputs are checked
#
# `make test` reruns every chapter under nbval and compares its text, tables and sentences with
# the committed copy. Pixels are not compared, so the numbers behind a figure are checked or
# quoted beside it. The table of durations above is not compared either. Chapters print only digits
# that survive a change of processor.
