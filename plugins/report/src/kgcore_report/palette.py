"""The colours: Okabe and Ito's, which stay apart under the common kinds of colour blindness."""

BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, YELLOW = GROUPS = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00"),
    *("#cc79a7", "#56b4e9", "#000000", "#c9b900"),
)
"""The yellow is darker than theirs, which is lost as a thin line on white."""
INK, GREY, PALE, FAINT, WHITE = "#1c2530", "#6b7480", "#c3c9d1", "#eef1f4", "#ffffff"
BETTER, WORSE = BLUE, VERMILION
CONTROL_ARM, TREATED_ARM = GREY, GREEN


def blend(start: str, end: str, share: float) -> str:
    ends = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in ends).hex()


def ranked(count: int) -> list[str]:
    """From better to worse, in shades that no numbered group has."""
    stops = (
        blend(BETTER, BLACK, 0.4),
        blend(BETTER, WHITE, 0.5),
        GREY,
        blend(WORSE, WHITE, 0.45),
        blend(WORSE, BLACK, 0.3),
    )
    places = (divmod(4 * rank / max(count - 1, 1), 1) for rank in range(count))
    return [blend(stops[int(stop)], stops[min(int(stop) + 1, 4)], share) for stop, share in places]
