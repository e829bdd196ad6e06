"""Taking a team's file: its arrival, the quota and the declarations."""
