"""The data sets that are known by name: finding, downloading and reading them."""
