"""The scores that the papers report, on their full test splits and their own features."""

from typing import Literal

Benchmark = Literal["stanford", "amazon"]
_NAMES = ("meteor", "cider", "bleu_1", "bleu_2", "bleu_3", "bleu_4")
_SCORES = {
    # Krause et al. 2017, table 2; Chatterjee and Schwing 2018, table 1
    "stanford": {
        "sentence-concat": (12.05, 6.82, 31.11, 15.10, 7.56, 3.98),
        "template": (14.31, 12.15, 37.47, 21.02, 12.30, 7.38),
        "densecap-concat": (12.66, 12.51, 33.18, 16.92, 8.54, 4.54),
        "image-flat": (12.82, 11.06, 34.04, 19.95, 12.20, 7.71),
        "regions-flat-scratch": (13.54, 11.14, 37.30, 21.70, 13.07, 8.07),
        "regions-flat-pretrained": (14.23, 12.13, 38.32, 22.90, 14.17, 8.97),
        "regions-hierarchical": (15.95, 13.52, 41.90, 24.11, 14.23, 8.69),
        "rtt-gan": (17.12, 16.87, 41.99, 24.86, 14.89, 9.03),
        "rtt-gan-plus": (18.39, 20.36, 42.06, 25.35, 14.92, 9.21),
        "coherent-nc": (16.89, 16.42, 42.03, 24.84, 14.47, 8.82),
        "coherent-ng": (17.26, 18.23, 42.05, 25.05, 14.59, 8.96),
        "coherent": (17.81, 19.95, 42.12, 25.18, 14.74, 9.05),
        "coherent-gan": (17.21, 18.05, 42.04, 24.96, 14.53, 8.95),
        "coherent-vae": (18.62, 20.93, 42.38, 25.52, 15.15, 9.43),
        "people": (19.22, 28.55, 42.88, 25.68, 15.55, 9.66),
    },
    # Chatterjee and Schwing 2018, table 2
    "amazon": {
        "image-flat": (10.97, 9.63, 40.31, 30.63, 25.32, 15.64),
        "regions-hierarchical": (14.23, 12.02, 45.74, 34.80, 27.54, 16.67),
        "rtt-gan": (16.29, 15.67, 45.93, 36.42, 28.28, 17.26),
        "coherent-nc": (15.86, 15.39, 45.85, 35.97, 27.96, 16.98),
        "coherent-ng": (16.04, 15.54, 45.88, 36.33, 28.15, 17.17),
        "coherent": (16.58, 16.05, 46.01, 36.86, 28.73, 17.45),
        "coherent-gan": (15.98, 15.43, 45.86, 36.25, 28.07, 17.06),
        "coherent-vae": (17.64, 17.17, 46.32, 37.45, 29.42, 18.01),
        "reviews": (17.64, 17.17, 46.32, 37.45, 29.42, 18.01),
    },
}


def published(benchmark: Benchmark) -> dict[str, dict[str, float]]:
    """By preset."""
    return {preset: dict(zip(_NAMES, scores, strict=True)) for preset, scores in _SCORES[benchmark].items()}
