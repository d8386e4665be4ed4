format: jb-book
root: book/index
parts:
  - caption: The question
    chapters:
      - file: book/chapters/three_errors
  - caption: How hard is the data?
    chapters:
      - file: book/chapters/cover
      - file: book/chapters/table1
      - file: book/chapters/random_labels
      - file: book/chapters/dense_networks
      - file: book/chapters/law
      - file: book/chapters/new_tasks
      - file: book/chapters/representations
      - file: book/chapters/tools
      - file: book/chapters/sample_cover
  - caption: How smooth is the network?
    chapters:
      - file: book/chapters/label_sets
      - file: book/chapters/smoothness
      - file: book/chapters/bounds
      - file: book/chapters/training
      - file: book/chapters/stopping
      - file: book/chapters/network_size
      - file: book/chapters/data_size
      - file: book/chapters/usefulness
      - file: book/chapters/conjectures
  - caption: How large are the weights?
    chapters:
      - file: book/chapters/margins
      - file: book/chapters/machinery
      - file: book/chapters/networks
      - file: book/chapters/other_units
      - file: book/chapters/sharpness
      - file: book/chapters/weight_size
      - file: book/chapters/certificate
  - caption: What came later
    chapters:
      - file: book/chapters/pac_bayes
      - file: book/chapters/cover_certificate
      - file: book/chapters/picked_network
      - file: book/chapters/side_by_side
  - caption: Try it on your own
    chapters:
      - file: book/chapters/your_data
      - file: book/chapters/your_model
      - file: book/chapters/rerunning
  - caption: For a course
    chapters:
      - file: book/teaching
      - file: book/labs/cover
        sections:
          - file: book/labs/cover_solved
      - file: book/labs/smoothness
        sections:
          - file: book/labs/smoothness_solved
      - file: book/labs/margin_bound
        sections:
          - file: book/labs/margin_bound_solved
      - file: book/labs/certified_network
        sections:
          - file: book/labs/certified_network_solved
  - caption: The reproduction report
    chapters:
      - file: book/chapters/verdicts
      - file: book/errata
      - file: book/chapters/table_k3
      - file: book/chapters/appendix_e
      - file: book/chapters/validation
  - caption: Reference
    chapters:
      - file: book/notation
      - file: book/command
      - file: book/api
      - file: book/performance
      - file: book/contributing
      - file: book/bibliography
