channels:
  - https://packages.qiime2.org/qiime2/2025.10/amplicon/released
  - conda-forge
  - bioconda
dependencies:
  - qiime2-amplicon
  - pip
  - pip:
      # This checkout. For the QIIME 2 Library, put q2-clawback@git+<repository URL> here.
      - ..
