"""How often does a study prefer a method to itself? python -m benchmarks.false_winners."""

import pmbelm

N_COPIES = 10

if __name__ == "__main__":
    copies = {f"seed {seed}": pmbelm.BELMMIL(random_state=seed) for seed in range(N_COPIES)}
    names = ["musk1", "musk2", "elephant", "fox", "tiger"]
    study = pmbelm.compare_estimators(copies, {name: pmbelm.datasets.fetch(name) for name in names})
    tables = {
        "One data set, all pairs": study.pairwise(across=False),
        "Across data sets": study.pairwise(against="seed 0").query("dataset == '(all)'"),
    }
    for title, table in tables.items():
        winners = table["verdict"].str.endswith("is better")
        print(f"{title}: {winners.sum()} winners in {len(table)} comparisons")
