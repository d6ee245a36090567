"""An episode as steps: its records grouped, put in order and paired, with every hole marked."""
