"""Changes of name that separate current profilers from older references, and the reverse."""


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

# Genera that were split off another, whose species kept their epithets.
GENERA = _to_former(
    {
        "actinomyces": "schaalia pauljensenia gleimia winkia",
        "atopobium": "fannyhessea lancefieldella",
        "bacillus": "priestia cytobacillus mesobacillus metabacillus neobacillus peribacillus",
        "bacteroides": "phocaeicola",
        "burkholderia": "paraburkholderia caballeronia",
        "clostridium": (
            "clostridioides enterocloster hungatella lacrimispora paraclostridium thomasclavelia "
            "erysipelatoclostridium"
        ),
        "eubacterium": "agathobacter anaerobutyricum holdemanella",
        "lactobacillus": (
            "amylolactobacillus apilactobacillus bombilactobacillus companilactobacillus "
            "fructilactobacillus lacticaseibacillus lactiplantibacillus latilactobacillus "
            "lentilactobacillus levilactobacillus ligilactobacillus limosilactobacillus "
            "liquorilactobacillus loigolactobacillus"
        ),
        "methanosaeta": "methanothrix",
        "mycobacterium": "mycobacteroides mycolicibacter mycolicibacterium",
        "mycoplasma": "mesomycoplasma metamycoplasma mycoplasmoides mycoplasmopsis",
        "prevotella": "hoylesella leyella segatella xylanibacter",
        "propionibacterium": "acidipropionibacterium cutibacterium",
        "pseudomonas": "stutzerimonas",
        "ruminococcus": "mediterraneibacter",
    }
)
