title: Feature Importance, Worked Out
author: the fi_teach authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [.venv, _build, .pytest_cache, "**.ipynb_checkpoints"]

execute:
  execute_notebooks: cache  # which scripts/build.py fills, and empties when it is stale
  timeout: 300
  stderr_output: error

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions:
    - sphinx-mathjax-offline
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
  local_extensions:
    callouts: book/_ext
    code_lines: book/_ext
    core_route: book/_ext
    dark_figures: book/_ext
    edition: book/_ext
    findings_table: book/_ext
    lab_only: book/_ext
    offline: book/_ext
    section_search: book/_ext
    slides: book/_ext
    launch_buttons: book/_ext
  config:
    autodoc_typehints: none
    copybutton_prompt_text: '>>> |\.\.\. '
    copybutton_prompt_is_regexp: true
    core_route:
      - notebooks/01-gini
      - notebooks/02-splits
      - notebooks/03-node-importance
      - notebooks/04-forests
      - notebooks/05-cardinality
      - notebooks/06-random-column
      - notebooks/08-permutation
      - notebooks/14-shap
      - notebooks/12-your-model
    html_context: {default_mode: auto}
    html_static_path: [book/_static]
    html_css_files: [design.css, navigation.css, book.css, callouts.css, welcome.css, route.css, paper.css]
    html_js_files: [book.js]
    myst_heading_anchors: 3
    napoleon_use_ivar: true
    napoleon_use_rtype: false
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
    nb_render_markdown_format: myst
