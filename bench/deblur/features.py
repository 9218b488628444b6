"""The models' inputs, in the order of the enums in ops/deblur, and which of them each may use. A
model with more would fit the quirks of the few photos that it learns from."""

CELL = ["change", "misfit", "misfit_share", "slopes", "steepening", "rippling", "focusing"]
CELL += ["softening", "excess", "clipped", "inner"]

PSF = ["area", "side", "width", "elongation", "cohesion", "haze", "lopsidedness", "notch_match"]
PSF += ["notch_weight", "first_loss", "second_loss"]

RIVALS = [
    f"{lead}_{rival}" for rival in ("reversed", "turned", "bell") for lead in ("mean", "most")
]

SURVEY = [f"{end}_{octave}" for octave in (0, 1, 2, "lit") for end in ("softest", "sharpest")]
SURVEY += [f"texture_{octave}" for octave in range(3)] + [f"tile_{n}" for n in (10, 50, 90, 99)]
SURVEY += ["anisotropy", "steepness", "isotropy", "busy", "grain", "grain_fineness", "fineness"]
SURVEY += ["flat", "lit"]

AROUND = [f"around_{name}" for name in CELL]
TRUST = [*CELL, *AROUND, *(f"whole_{name}" for name in CELL), *PSF, *RIVALS]
WHOLE = [*CELL, *PSF, *RIVALS, *SURVEY]
BETTER = [*WHOLE, "trust"]

INPUTS = {"sharp": SURVEY, "gentle": WHOLE, "trust": TRUST, "better": BETTER}
USED = {
    "sharp": [name for name in SURVEY if name != "flat"],  # a shaken page may be pure white
    "gentle": WHOLE,
    "trust": [
        *CELL,
        *AROUND,
        *("whole_excess", "whole_focusing", "elongation", "cohesion", "haze", "notch_weight"),
        *("first_loss", "most_reversed", "most_turned", "most_bell"),
    ],
    "better": [
        *("change", "slopes", "steepening", "focusing", "softening", "excess", "inner"),
        "misfit_share",
        *PSF,
        *RIVALS,
        *("anisotropy", "isotropy"),
        *("softest_2", "softest_lit", "tile_50", "tile_99", "busy", "fineness", "trust"),
    ],
}

# Among all inputs, one kind of evidence can outvote another. So each of these must pass alone too.
VETOES = [[*PSF, "inner"], [*CELL, "trust"]]
