import base64
import mimetypes
import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
RELATIVE_LINK = re.compile(r"(!?)\[([^\]]*)\]\((?!\w+:|#)([^)]+)\)")


def standalone(markdown):
    """A package's description is read without the repository, so images go inside it, and links
    to other files become their text."""

    def replacement(link):
        is_image, text, target = link.groups()
        if not is_image:
            return text
        content = base64.b64encode((HERE / target).read_bytes()).decode()
        return f"![{text}](data:{mimetypes.guess_type(target)[0]};base64,{content})"

    return RELATIVE_LINK.sub(replacement, markdown)


setup(
    name="q2-clawback",
    version=re.findall(r'__version__ = "(.+)"', (HERE / "q2_clawback/__init__.py").read_text())[0],
    description="Habitat-specific class weights and fast classification for QIIME 2",
    long_description=standalone((HERE / "README.md").read_text(encoding="utf-8")),
    long_description_content_type="text/markdown",
    license="BSD-3-Clause",
    python_requires=">=3.9",
    packages=find_packages(include=["q2_clawback*"]),
    package_data={"q2_clawback": ["citations.bib", "report/templates/*"]},
    # QIIME 2 itself comes from conda. Lower bounds alone leave its pins in place.
    install_requires=[
        "biom-format>=2.1.12",
        "charset-normalizer>=2",
        "h5py>=3",
        "jinja2>=3",
        "joblib>=1.1",
        "llvmlite>=0.42",
        "markupsafe>=2",
        "matplotlib>=3.6",
        "numba>=0.59",
        "numpy>=1.23",
        "pandas>=1.5",
        "platformdirs>=2",
        "psutil>=5",
        "redbiom>=0.3.9",
        "requests>=2.28",
        "scikit-bio>=0.5.7",
        "scikit-learn>=0.24",
        "scipy>=1.8",
        "tqdm>=4.60",
    ],
    entry_points={"qiime2.plugins": ["q2-clawback=q2_clawback.plugin_setup:plugin"]},
    zip_safe=False,
)
