"""What the tests of `import` share."""

SHEET = [["dé", "1:2", "1,5 to 1"], ["1–2", "NE", "-1/-2"], ["3+", "a, b", "X?"]]
GRID = [["dé", "1:2", "3:2"], ["1..2", "NE", "-1/-2"], ["3..", "a, b", "X?"]]
BOOK = """
    rulebook "Charts":
      sides a, b
    rule 1 "Charts":
      standin "Invented."
      table crt(die: Int, odds: Odds) -> Text:
        | die  | 1:2  | 3:1   |
        | 1, 2 | 1/1  | -1/-2 |
        | 3    | =1+1 | 'tis  |
        | 4..  | +1   | {x}   |
      enum Ground: light_woods, open
      table cost(ground: Ground) -> Number:
        | ground      | cost |
        | light_woods | 1.50 |
        | open        | +1   |
      table weather(die: d6) -> Ground inverted:
        | light_woods | open |
        | 1..4        | 5..6 |
    variant night "Night":
      rule 2 "Night":
        table dark(die: Int) -> Bool:
          | die | lost |
          | 1.. | true |
"""


def cells(grid):
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in grid.splitlines()]
