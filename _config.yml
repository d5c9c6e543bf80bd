title: Sequences and actions
author: the seqrec contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", ".*/**", _build, benchmarks, seqrec, tests]

execute:
  execute_notebooks: "off"  # papermill runs the chapters
  stderr_output: remove  # a library's warning would put this machine's paths in a report

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

html:
  home_page_in_navbar: true

repository:
  url: ""  # seqrec.book.extension takes it from the Pages workflow

sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, seqrec.book.extension]
  recursive_update: true
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_show_copyright: false
    html_static_path: [book/static]
    html_theme_options:
      navbar_persistent: []  # or the search box shows twice
    mathjax3_config:
      options: {enableMenu: false}
    myst_heading_anchors: 3
    napoleon_use_rtype: false
    nb_code_prompt_hide: Hide the code
    nb_code_prompt_show: Show the code
    nb_render_markdown_format: myst  # so that a computed sentence may hold links and maths
    nb_render_plugin: seqrec
    smartquotes: false  # they would rewrite ids
