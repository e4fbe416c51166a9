"""Find the cell at fault in a flagged row, and its likely right value.

`slips` and `units` list the ways a number goes wrong, and `profiles` says what a right one looks
like. `explanations` gives each way a likelihood on each of the `suspects`, `weighing` turns those
into probabilities, and `blame` makes a suggestion only where one repair clearly wins.
"""
