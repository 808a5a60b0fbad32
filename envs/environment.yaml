# From the repository's root: conda env create -f envs/environment.yaml
name: replay-study
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - -r requirements.txt
      - -e ..
