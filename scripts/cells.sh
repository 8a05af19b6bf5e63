# shellcheck shell=bash
# For the modules' tests, whose tables have no quoted cell.

# cells TABLE COLUMN: prints that column's cells on one line.
cells() {
  awk -F, -v name="$2" '
    NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; if (!column) exit 1; next }
    { printf "%s%s", (NR > 2 ? " " : ""), $column }
    END { print "" }' "$1"
}

# holds TABLE COLUMN CONDITION: the condition is awk's, on the cells $1, $2 and so on.
holds() {
  echo "$2: $(cells "$1" "$2")"
  cells "$1" "$2" | awk "{ exit !(NF && ($3)) }"
}
