{% set setup = load_setup_py_data(setup_file="../../setup.py", from_recipe_dir=True) %}

package:
  name: q2-clawback
  version: {{ setup.version }}

source:
  path: ../..

build:
  noarch: python
  script: {{ PYTHON }} -m pip install --no-deps --no-build-isolation .

requirements:
  host:
    - python {{ setup.python_requires }}
    - pip
    - setuptools >=64
  run:
    - python {{ setup.python_requires }}
    - qiime2 >=2022.11
    - q2-types >=2022.11
    - q2-feature-classifier >=2022.11
    {% for requirement in setup.install_requires %}
    - {{ requirement.replace(">=", " >=") }}
    {% endfor %}

test:
  requires:
    - q2cli
  imports:
    - q2_clawback.plugin_setup
  commands:
    - qiime clawback --help

about:
  summary: {{ setup.description }}
  license: BSD-3-Clause
  license_file: LICENSE
