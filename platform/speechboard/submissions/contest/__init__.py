"""What decides who wins: teams' choices, the reveal and voids."""
