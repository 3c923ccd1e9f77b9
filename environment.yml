# From a clone: conda env create -f environment.yml. Binder reads this file too.
name: marginbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - beautifulsoup4>=4.12
  - cvxpy>=1.6
  - filelock>=3.13
  - ipykernel>=6.29
  - jinja2>=3.1
  - jupyter-book>=1.0.4,<2
  - jupytext>=1.16
  - llvmlite>=0.45
  - matplotlib-base>=3.9
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - papermill>=2.6
  - pillow>=10.0
  - platformdirs>=4.0
  - psutil>=5.9
  - pyyaml>=6.0
  - scikit-learn>=1.8
  - scipy>=1.14
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - sphinx-mathjax-offline>=0.0.2
      - sphinx-proof>=0.4.1
      - -e .
