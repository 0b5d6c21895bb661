"""The `texgeo` command. Heavy imports wait until a command runs, so that it starts fast."""
