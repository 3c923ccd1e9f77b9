format: jb-book
root: book/index
parts:
  - caption: Accuracy against robustness
    chapters:
      - file: book/tradeoffs/linear-risk
