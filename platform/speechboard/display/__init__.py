"""How results look, as tables, charts and reports. It needs no database, so the light client has it too."""
