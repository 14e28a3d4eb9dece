channels:
  - https://packages.qiime2.org/qiime2/2026.7/qiime2/released
  - conda-forge
  - bioconda
dependencies:
  - rachis-qiime2
  - pip
  - pip:
      # This checkout. For the QIIME 2 Library, put q2-clawback@git+<repository URL> here.
      - ..
