"""Changes of name that separate current profilers from older references, and the reverse."""

import re
from functools import lru_cache


def _to_former(successors: dict[str, str]) -> dict[str, str]:
    return {new: former for former, names in successors.items() for new in names.split()}


PHYLA = _to_former(
    {
        "acidobacteria": "acidobacteriota",
        "actinobacteria": "actinobacteriota actinomycetota",
        "aquificae": "aquificota",
        "armatimonadetes": "armatimonadota",
        "bacteroidetes": "bacteroidota",
        "chlamydiae": "chlamydiota",
        "chlorobi": "chlorobiota",
        "chloroflexi": "chloroflexota",
        "cloacimonetes": "cloacimonadota",
        "crenarchaeota": "thermoproteota",
        "cyanobacteria": "cyanobacteriota",
        "deferribacteres": "deferribacterota",
        "elusimicrobia": "elusimicrobiota",
        "euryarchaeota": "methanobacteriota",
        "fibrobacteres": "fibrobacterota",
        "firmicutes": "bacillota",
        "fusobacteria": "fusobacteriota",
        "gemmatimonadetes": "gemmatimonadota",
        "lentisphaerae": "lentisphaerota",
        "nitrospirae": "nitrospirota",
        "planctomycetes": "planctomycetota",
        "proteobacteria": "pseudomonadota",
        "spirochaetes": "spirochaetota",
        "synergistetes": "synergistota",
        "tenericutes": "mycoplasmatota",
        "thaumarchaeota": "nitrososphaerota",
        "thermotogae": "thermotogota",
        "verrucomicrobia": "verrucomicrobiota",
    }
)

# Genera that were split off another, whose species kept their epithets. A lineage would reveal most
# of these, but Bracken's tables have none.
GENERA = _to_former(
    {
        "actinomyces": "schaalia pauljensenia gleimia winkia",
        "atopobium": "fannyhessea lancefieldella",
        "bacillus": (
            "priestia heyndrickxia shouchella cytobacillus mesobacillus metabacillus neobacillus "
            "peribacillus"
        ),
        "bacteroides": "phocaeicola",
        "burkholderia": "caballeronia",
        "clostridium": "clostridioides enterocloster hungatella lacrimispora thomasclavelia",
        "eubacterium": "agathobacter anaerobutyricum holdemanella",
        "lactobacillus": "lacticaseibacillus lactiplantibacillus",
        "methanosaeta": "methanothrix",
        "mycobacterium": "mycobacteroides mycolicibacter mycolicibacterium",
        "mycoplasma": "mycoplasmoides mycoplasmopsis",
        "prevotella": "hoylesella leyella segatella xylanibacter",
        "propionibacterium": "cutibacterium",
        "pseudomonas": "stutzerimonas",
        "ruminococcus": "mediterraneibacter",
    }
)
# Other successors end in the name that they left, as Limosilactobacillus does.
SUCCESSOR = re.compile(
    r"(?!sporo)[a-z]+(lactobacillus|clostridium|burkholderia|mycoplasma|propionibacterium)"
)
# Genera that long took in species of many families, so that their name says little of a species.
CATCH_ALL = {"clostridium", "eubacterium", "ruminococcus"}
# Epithets that tell of a habitat or a place, which unrelated species of one family often share.
COMMON_EPITHET = re.compile(
    r"(faec|fec|homin|intestin|enteri|sterco|caec|col|or|vagin|mur|can|bov|su|equ|gallin|sol|terr"
    r"|marin|aquati|sedimin)(is|i|a|ae|us|um|alis|ale|arum|icus|ica|icum|ris|lis|cus|ca|cum)"
    r"|.*ens(is|e)"
)


@lru_cache(maxsize=2**16)
def former_genus(genus: str) -> str:
    match = SUCCESSOR.fullmatch(genus)
    return match[1] if match else GENERA.get(genus, genus)
