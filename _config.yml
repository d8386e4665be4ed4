title: Why neural networks generalize
author: The generalization-book contributors
copyright: "2026"
exclude_patterns: [".*", "_build"]
only_build_toc_files: true

execute:
  execute_notebooks: "off"  # papermill has run them, and nbval checks them

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  home_page_in_navbar: true
  use_multitoc_numbering: false

launch_buttons:
  binderhub_url: ""  # the build adds Binder and Colab if $PAPERLIB_REPOSITORY is set

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
    - booklib.build.sphinx_extension
  config:
    myst_heading_anchors: 2
    autodoc_typehints: none
    autodoc_member_order: bysource
    napoleon_use_ivar: true
    napoleon_attr_annotations: false
    nb_render_markdown_format: myst
    nb_code_prompt_show: Code
    nb_code_prompt_hide: Code
    html_static_path: [book/_static]
    html_css_files: [book.css, print.css]
    html_js_files: [book.js]
    html_theme_options:
      navbar_persistent: []
