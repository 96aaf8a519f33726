CODES: dict[str, int]
MOST_SCORE_STEPS: int
